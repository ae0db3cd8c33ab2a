"""How the points of a scheme vary together, estimated from few examples."""

import numpy as np

from facespace.arrays import Array, Floats, Indices, Points
from facespace.imaging.similarity import misfit

# Points this share of the shape's side apart keep 1/e of the covariance that the examples show.
_REACH = 0.4
_TWIN_SHARE = 0.4


def mirrored(changes: Points, twins: Indices | None) -> Points:
    """The (n, p, 2) changes of a shape, followed by their mirror images if it has twins."""
    return changes if twins is None else np.concatenate([changes, changes[:, twins] * (-1, 1)])


def is_other_way_round(shape: Points, usual: Points) -> bool:
    """Whether a shape's mirror image is clearly more like the usual one than it is itself."""
    return misfit(shape * (-1, 1), usual) < 0.7 * misfit(shape, usual)


def turned_over(shapes: Points) -> Array:
    """Which of (n, p, 2) shapes are the other way round than most."""
    usual = shapes[np.isfinite(shapes).sum(axis=(1, 2)).argmax()]
    flipped = np.array([is_other_way_round(shape, usual) for shape in shapes])
    return flipped ^ (flipped.mean() > 0.5)


def point_distances(shape: Points) -> Floats:
    """The (p, p) distances between a shape's points."""
    return np.hypot(*(values[:, None] - values for values in shape.T))


def local_covariance(changes: Points, mean: Points, twins: Indices | None) -> Floats:
    """The (2p, 2p) covariance of (n, p, 2) changes of an upright shape, from few examples.

    Among far points a small sample shows mostly chance, so their covariance is tapered off.
    """
    rows = mirrored(changes, twins).reshape(-1, mean.size)
    distances = point_distances(mean) / np.ptp(mean, axis=0).max()
    taper = np.exp(-distances / _REACH)
    if twins is not None:
        # Averaged over both sides, the taper stays positive definite for an uneven shape.
        across = (taper + taper[twins] + taper[:, twins] + taper[twins][:, twins]) / 4
        taper = (1 - 2 * _TWIN_SHARE) * taper + 2 * _TWIN_SHARE * across
    return rows.T @ rows / len(rows) * taper.repeat(2, axis=0).repeat(2, axis=1)
