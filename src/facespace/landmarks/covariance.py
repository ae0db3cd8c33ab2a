"""How the points of a scheme vary together, estimated from few examples."""

import numpy as np

from facespace.arrays import Floats, Indices, Points

# Points this share of the shape's side apart keep 1/e of the covariance that the examples show.
_REACH = 0.4
_TWIN_SHARE = 0.4


def mirrored(changes: Points, twins: Indices | None) -> Points:
    """The (n, p, 2) changes of a shape, followed by their mirror images if it has twins."""
    return changes if twins is None else np.concatenate([changes, changes[:, twins] * (-1, 1)])


def local_covariance(changes: Points, mean: Points, twins: Indices | None) -> Floats:
    """The (2p, 2p) covariance of (n, p, 2) changes of an upright shape, from few examples.

    Among far points a small sample shows mostly chance, so their covariance is tapered off.
    """
    rows = mirrored(changes, twins).reshape(-1, mean.size)
    distances = np.linalg.norm(mean[:, None] - mean, axis=2) / np.ptp(mean, axis=0).max()
    taper = np.exp(-distances / _REACH)
    if twins is not None:
        # Averaged over both sides, the taper stays positive definite for an uneven shape.
        across = (taper + taper[twins] + taper[:, twins] + taper[twins][:, twins]) / 4
        taper = (1 - 2 * _TWIN_SHARE) * taper + 2 * _TWIN_SHARE * across
    return rows.T @ rows / len(rows) * np.kron(taper, np.ones((2, 2)))
