"""Whether someone's mean, eigenfaces, eigenvalues or scores are those of a decomposition.

Each comparison gives None if they are not, and else the faults in how they are presented. Signs,
n against n - 1, pixels from 0 to 1, and rotation among equal eigenvalues are no faults.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.linear.products import gram_eigen

SMALLEST_FIRST = "Smallest eigenvalues first: sort from the largest eigenvalue down."
UNSORTED = "Not sorted by eigenvalue, or some are left out: sort from the largest eigenvalue down."
NOT_NORMALIZED = "Eigenfaces not normalized: divide each one by its length."
NOT_DIVIDED = "Eigenvalues of the scatter matrix: divide by n or n - 1 to get variances."
NOT_SQUARED = "Singular values in place of eigenvalues: square them, and divide by n - 1."
ROUNDED = "8-bit overflow or rounding: the mean has whole numbers only. Keep it in floating point."

# Eigenvalues this close count as equal, and results computed in float32 are well within it.
_TOLERANCE = 2e-3
_FLOOR = 1e-6
_PIXEL_SCALES = (1.0, 255.0)


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The principal axes of `offsets(rows[fitted])`, where `offsets` subtracts `mean`."""

    rows: Array
    fitted: Indices
    mean: Floats
    offsets: Callable[[Array], Array]
    fitted_as: "Decomposition | None" = field(default=None, kw_only=True)

    def projecting(self, offsets: Callable[[Array], Array]) -> "Decomposition":
        """The same axes, with faces projected on them in another way."""
        return replace(self, offsets=offsets, fitted_as=self)

    @cached_property
    def eigen(self) -> tuple[Floats, Floats]:
        """The nonzero eigenvalues (r,) of the scatter matrix, and its eigenvectors (r, d)."""
        if self.fitted_as is not None:
            return self.fitted_as.eigen
        data = self.offsets(self.rows[self.fitted]).astype(np.float64)
        if len(data) > data.shape[1]:
            values, vectors = gram_eigen(data.T @ data)
            return values, vectors.T
        values, vectors = gram_eigen(data @ data.T)
        return values, ((vectors / np.sqrt(values)).T @ data).astype(np.float32)

    @cached_property
    def scores(self) -> Floats:
        """Those of all rows, (n, r)."""
        return self.offsets(self.rows) @ self.eigen[1].T.astype(np.float64)

    def equals(self, values: Floats) -> Array:
        """Which eigenvalues equal each of k values, (k, r)."""
        own = self.eigen[0]
        return np.abs(own - values[:, None]) <= _TOLERANCE * own + _FLOOR * own[0]


def compare_mean(rows: Floats, result: Decomposition) -> list[str] | None:
    gaps = [np.abs(scale * rows[0] - result.mean).max() for scale in _PIXEL_SCALES]
    if min(gaps) < 0.01:
        return []
    return [ROUNDED] if gaps[0] < 1 and not (rows % 1).any() else None


def compare_eigenvalues(values: Floats, result: Decomposition) -> list[str] | None:
    own, count = result.eigen[0], len(result.fitted)
    padded = np.pad(own, (0, max(len(values), 1)))
    descending = np.sort(values)[::-1]
    orders = [([], values, padded), ([SMALLEST_FIRST], values[::-1], padded)]
    # The first few of an ascending list, which may begin with the zero that centering leaves.
    orders += [
        ([SMALLEST_FIRST], values, np.pad(own[::-1], (zeros, len(values)))) for zeros in (0, 1)
    ]
    orders.append(([UNSORTED], descending, padded))
    for faults, given, expected in orders:
        for scale in _PIXEL_SCALES:
            forms = [
                ([], given * (count - 1)),
                ([], given * count),
                ([NOT_DIVIDED], given),
                ([NOT_SQUARED], given**2),
            ]
            for more, scatter in forms:
                if np.allclose(scatter * scale**2, expected[: len(given)], 2e-4, _FLOOR * own[0]):
                    return faults + more
    return [SMALLEST_FIRST] if np.abs(values).max() * count * 255**2 < _FLOOR * own[0] else None


def compare_eigenfaces(axes: Floats, result: Decomposition) -> list[str] | None:
    values, vectors = result.eigen
    lengths = np.linalg.norm(axes, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mixtures = (axes / lengths[:, None]).astype(vectors.dtype) @ vectors.T
    verdict = _compare_mixtures(mixtures, lengths, result)
    # Axes in which the faces do not vary at all come first in an ascending list.
    unrelated = verdict is None and np.square(mixtures).sum(axis=1).max() < _FLOOR
    return [SMALLEST_FIRST] if unrelated and len(values) < axes.shape[1] else verdict


def compare_scores(given: tuple[Indices, Floats], result: Decomposition) -> list[str] | None:
    faces, scores = given
    own = result.scores[faces]
    if not np.isfinite(scores).all():
        return None
    if np.abs(scores).max() * max(_PIXEL_SCALES) < _FLOOR * np.abs(own).max():
        return [SMALLEST_FIRST] if scores.any() else None
    # Each column must be a mixture of the axes that are equal to the one it is most like.
    likeness = np.abs(scores.T @ own) / np.maximum(np.linalg.norm(own, axis=0), 1e-300)
    mixtures = np.zeros((scores.shape[1], own.shape[1]))
    for mixture, column, equal in zip(
        mixtures, scores.T, result.equals(result.eigen[0][likeness.argmax(axis=1)]), strict=True
    ):
        weights = np.linalg.lstsq(own[:, equal], column)[0]
        if np.linalg.norm(own[:, equal] @ weights - column) <= 0.02 * np.linalg.norm(column):
            mixture[equal] = weights
    lengths = np.linalg.norm(mixtures, axis=1)
    mixtures /= np.maximum(lengths, 1e-300)[:, None]
    verdicts = (_compare_mixtures(mixtures, lengths * scale, result) for scale in _PIXEL_SCALES)
    return min((each for each in verdicts if each is not None), key=len, default=None)


def _compare_mixtures(mixtures: Floats, lengths: Floats, result: Decomposition) -> list[str] | None:
    """Judge k axes, given as unit mixtures (k, r) of the eigenvectors and as their lengths."""
    values = result.eigen[0]
    shares = np.nan_to_num(np.square(mixtures))
    variances = shares @ values
    genuine = (shares * result.equals(variances)).sum(axis=1) > 0.99
    # Past the rank, or for the eigenvalue 0 that centering leaves, any vector at all may stand.
    count = min(len(mixtures), len(values))
    places = np.flatnonzero(genuine)
    leading = genuine[:count].all() and result.equals(variances[:count]).diagonal().all()
    places = places[:count] if leading else places
    overlaps = mixtures[places] @ mixtures[places].T - np.eye(len(places))
    if len(places) < max(count - 1, 1) or np.abs(overlaps).max() > 0.02:
        return None
    faults = [NOT_NORMALIZED] * bool(np.abs(lengths[places] - 1).max() > _TOLERANCE)
    if leading:
        return faults
    rising = np.diff(variances[places]) >= -_TOLERANCE * variances[places[1:]]
    if rising.all() and len(places) >= count - (places[0] == 1):
        return [SMALLEST_FIRST, *faults]
    return [UNSORTED, *faults] if len(places) >= count else None
