"""A Gaussian model of a scheme's shapes, which says where a point belongs given the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facespace.arrays import Floats, Indices, Points, evenly_spaced
from facespace.imaging.similarity import (
    align_shapes,
    apply,
    fit_similarity,
    invert,
    procrustes_mean,
)
from facespace.landmarks.covariance import local_covariance, point_distances
from facespace.landmarks.missing import complete_shape
from facespace.landmarks.scheme import scheme_of, webmorph_scheme

_MOST_EXAMPLES = 200
# In units of a shape's size, the root mean square distance of its points from their center. For a
# face that is about the distance between the pupils.
_NOISE = 0.006
_SMOOTH_DEVIATION, _SMOOTH_REACH = 0.05, 0.4
# The smooth changes that any shape can make count as this many examples.
_SMOOTH_WEIGHT = 2
# A point this many times farther from the mean than usual is taken for a slip.
_SLIP = 4.0
_BEYOND_EXPRESSION = 0.25
_SAME_SHAPE = 0.008


@dataclass(frozen=True, eq=False)
class Examples:
    """An upright mean shape of size 1, and the (n, p, 2) changes from it of example shapes.

    `owners` holds the position of each example among the given shapes, or -1 for a bundled one.
    """

    mean: Points
    changes: Points
    owners: Indices
    twins: Indices | None

    @classmethod
    def of(cls, shapes: Points) -> "Examples":
        """From (n, p, 2) shapes with three points or more, and London's if they have its scheme."""
        owners = evenly_spaced(len(shapes), _MOST_EXAMPLES)
        scheme = scheme_of(shapes)
        mean = np.array(scheme.mean_shape)
        if np.isnan(mean).any():
            mean = procrustes_mean(shapes)
        mean = np.nan_to_num(mean - np.nanmean(mean, axis=0))
        mean /= np.sqrt((mean**2).sum(axis=1).mean())
        aligned = np.array([apply(pose_of(shape, mean), shape) for shape in shapes[owners]])
        if scheme is webmorph_scheme():
            london = _london(mean)
            # London's own files must not be judged by copies of themselves.
            gaps = abs(np.nan_to_num(align_shapes(aligned, mean))[:, None, ::8] - london[:, ::8])
            apart = np.median(gaps, axis=(2, 3))
            london = london[np.min(apart, axis=0) > _SAME_SHAPE]
            aligned = np.concatenate([aligned, london])
            owners = np.pad(owners, (0, len(london)), constant_values=-1)
        aligned = np.where(np.isnan(aligned), mean, aligned)
        mean = np.median(aligned, axis=0)
        lengths = np.linalg.norm(aligned - mean, axis=2, keepdims=True)
        slips = lengths > np.maximum(_SLIP * np.median(lengths, axis=0), _BEYOND_EXPRESSION)
        return cls(mean, np.where(slips, 0, aligned - mean), owners, scheme.listed_twins)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A mean shape of size 1, and the (2p, 2p) covariance of shapes that are aligned on it."""

    mean: Points
    covariance: Floats

    @classmethod
    def of(cls, shapes: Points) -> "ShapeModel":
        """From one or more (n, p, 2) shapes, in which points may be missing."""
        return cls.fit(Examples.of(shapes[are_shapes(shapes)]))

    @classmethod
    def fit(cls, examples: Examples, chosen: Indices | slice = slice(None)) -> "ShapeModel":
        mean, changes = examples.mean, examples.changes[chosen]
        distances = point_distances(mean)
        share = _SMOOTH_WEIGHT / (_SMOOTH_WEIGHT + len(changes))
        smooth = share * _SMOOTH_DEVIATION**2 * np.exp(-distances / _SMOOTH_REACH)
        covariance = (1 - share) * local_covariance(changes, mean, examples.twins)
        for axis in 0, 1:
            covariance[axis::2, axis::2] += smooth + _NOISE**2 * np.eye(len(mean))
        return cls(mean, covariance)

    @cached_property
    def _precision(self) -> Floats:
        """The inverse covariance, with position, size and rotation left free."""
        turned = self.mean[:, ::-1] * (-1, 1)
        poses = np.vstack([self.mean.ravel(), turned.ravel(), np.tile(np.eye(2), len(self.mean))])
        return np.linalg.inv(self.covariance + poses.T @ poses)

    @cached_property
    def _own_precisions(self) -> Floats:
        """The (p, 2, 2) inverse covariance of each point, given all the others."""
        each = np.arange(len(self.mean))
        return self._precision.reshape(len(each), 2, len(each), 2)[each, :, each]

    @cached_property
    def _to_surprises(self) -> Floats:
        rows = self._precision.reshape(len(self.mean), 2, -1)
        return (np.linalg.inv(self._own_precisions) @ rows).reshape(self.mean.size, -1).T

    def surprises(self, changes: Points) -> Points:
        """How far each point of (n, p, 2) changes is from where the other points put it."""
        return (changes.reshape(-1, self.mean.size) @ self._to_surprises).reshape(changes.shape)

    def deviations(self, surprises: Points) -> Floats:
        """One shape's (p, 2) surprises in deviations. The largest explains most of the others."""
        return np.sqrt(np.einsum("pi,pij,pj->p", surprises, self._own_precisions, surprises))

    def expected(self, change: Points, unknown: Indices) -> Points:
        """A (p, 2) change from the mean, with the `unknown` points where the others put them."""
        filled, rows = change.copy(), _rows(unknown)
        filled[unknown] = 0
        pull = self._precision[rows] @ filled.ravel()
        filled[unknown] = -np.linalg.solve(self._precision[np.ix_(rows, rows)], pull).reshape(-1, 2)
        return filled

    def follow(self, before: Points, after: Points, fixed: Indices | list[int]) -> Points:
        """The points once the `fixed` ones have moved from `before` to `after`.

        The others move as they usually do with those, near ones most. Missing ones are placed.
        """
        placed = ~np.isnan(after[:, 0])
        fixed = np.intersect1d(fixed, np.flatnonzero(placed)).astype(int)
        points = np.array(after, np.float64)
        moved = fixed[~np.isnan(before[fixed, 0])]
        if len(moved) and are_shapes(before[None])[0]:
            linear = pose_of(before, self.mean) * (1, 1, 0)
            rows, moves = _rows(moved), apply(linear, (after - before)[moved]).ravel()
            pulls = np.linalg.solve(self.covariance[np.ix_(rows, rows)], moves)
            points += apply(invert(linear), (self.covariance[:, rows] @ pulls).reshape(-1, 2))
            points[fixed] = after[fixed]
        if placed.all() or len(np.unique(points[placed], axis=0)) < 2:
            return points
        return complete_shape(points, self.mean, np.linalg.cholesky(self.covariance).T)


def are_shapes(shapes: Points) -> Indices:
    """Which of (n, p, 2) shapes have three points, not all in one place."""
    spread = (np.fmax.reduce(shapes, axis=1) > np.fmin.reduce(shapes, axis=1)).any(axis=1)
    return spread & (np.isfinite(shapes[..., 0]).sum(axis=1) >= 3)


def pose_of(shape: Points, mean: Points) -> Floats:
    """The similarity from a shape onto the mean, which a few stray points do not disturb."""
    near = shape
    for _ in range(2):
        away = np.linalg.norm(apply(fit_similarity(near, mean), shape) - mean, axis=1)
        usual = np.sort(away)[np.isfinite(away).sum() // 2]
        near = np.where((away > _SLIP * usual + _NOISE)[:, None], np.nan, shape)
    return fit_similarity(near if are_shapes(near[None])[0] else shape, mean)


def _london(mean: Points) -> Points:
    from facespace.landmarks.finder.model import LandmarkModel

    head = LandmarkModel.head()
    return align_shapes(head.mean.points + head.shapes, mean)


def _rows(points: Indices) -> Indices:
    """The rows of these points' x and y in a covariance."""
    return (2 * np.asarray(points)[:, None] + (0, 1)).ravel()
