"""Similarity transforms (shift, rotation, scale) between shapes, and the Procrustes mean.

A transform is a (2, 3) matrix [A | t] that sends the point p to A p + t. With points written as
complex numbers it is z -> a z + t, so the least-squares fit is a regression with no reflection.
"""

import numpy as np

from facespace.arrays import Array, Floats, Points
from facespace.errors import FacespaceError

_MOST_ROUNDS = 100


def fit_similarity(source: Points, target: Points) -> Floats:
    """The (2, 3) matrix that brings `source` nearest to `target`. Missing points are ignored."""
    factor, shift = _regress(_as_complex(source), _as_complex(target))
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


def apply(matrix: Floats, points: Points) -> Points:
    """The (..., 2) points under the transform."""
    points = np.asarray(points, np.float64)
    return points[..., :1] * matrix[:, 0] + points[..., 1:] * matrix[:, 1] + matrix[:, 2]


def invert(matrix: Floats) -> Floats:
    """The transform that undoes `matrix`."""
    linear = np.linalg.inv(matrix[:, :2])
    return np.column_stack([linear, -linear @ matrix[:, 2]])


def align_shapes(shapes: Points, target: Points) -> Points:
    """Each of the (..., p, 2) shapes under its own best similarity onto `target`."""
    source = _as_complex(shapes)
    factors, shifts = _regress(source, _as_complex(target))
    return _as_points(factors[..., None] * source + shifts[..., None])


def procrustes_mean(shapes: Points) -> Points:
    """The generalized Procrustes mean of (n, p, 2) shapes, in their average position, size and
    rotation. A point that no shape has stays missing, and shapes with no points are ignored.
    """
    faces = _as_complex(shapes)
    faces = faces[np.isfinite(faces).any(axis=1)]
    if not len(faces):
        raise FacespaceError("No face has landmarks to average; give them with --landmarks.")
    mean = faces[np.isfinite(faces).sum(axis=1).argmax()]
    for _ in range(_MOST_ROUNDS):
        factors, shifts = _regress(faces, mean)
        previous, mean = mean, _mean_of_present(factors[:, None] * faces + shifts[:, None], 0)
        mean = mean - _mean_of_present(mean, 0)
        mean = mean / np.sqrt(np.nansum(abs(mean) ** 2))
        if np.allclose(mean, previous, rtol=0, atol=1e-12, equal_nan=True):
            break
    factors, shifts = _regress(mean, faces)
    rotation = np.exp(1j * np.angle((factors / abs(factors)).sum()))
    return _as_points(abs(factors).mean() * rotation * mean + shifts.mean())


def _regress(source: Array, target: Array) -> tuple[Array, Array]:
    """Least-squares (a, t) of target = a source + t along the last axis."""
    present = np.isfinite(source) & np.isfinite(target)
    source, target = np.where(present, source, np.nan), np.where(present, target, np.nan)
    source_center, target_center = _mean_of_present(source, -1), _mean_of_present(target, -1)
    source, target = source - source_center[..., None], target - target_center[..., None]
    covariance = np.nansum(source.conj() * target, axis=-1)
    if not covariance.all():
        raise FacespaceError(
            "A face needs at least two distinct landmarks to be aligned; check its landmark file."
        )
    factor = covariance / np.nansum((source.conj() * source).real, axis=-1)
    return factor, target_center - factor * source_center


def _mean_of_present(values: Array, axis: int) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis)


def _as_complex(points: Points) -> Array:
    points = np.asarray(points, np.float64)
    return points[..., 0] + 1j * points[..., 1]


def _as_points(values: Array) -> Points:
    return np.stack([values.real, values.imag], axis=-1)
