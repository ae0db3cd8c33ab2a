"""What the good landmarks of a project have in common: a typical face, a mean, a shape model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from facespace.arrays import Points, evenly_spaced
from facespace.imaging import similarity
from facespace.imaging.mesh import build_mesh
from facespace.landmarks.formats.record import Landmarks
from facespace.landmarks.scheme import scheme_of
from facespace.landmarks.shape_model import ShapeModel
from facespace.studio.corrections import points_to_json
from facespace.studio.item import Item

_MOST_SHAPES = 200
# The live warp is drawn by the page at every move of a point, so it is small.
_WARP_SIZE = (192, 240)
_WARP_MARGIN = 0.06


def marked_alike(items: Sequence[Item]) -> list[Item]:
    """The items that have points, and as many as most have. Added photos may bring others."""
    marked = [item for item in items if item.has_points]
    counts = [len(_points(item)) for item in marked]
    usual = np.bincount(counts).argmax() if counts else 0
    return [item for item, count in zip(marked, counts, strict=True) if count == usual]


def examples_among(items: Sequence[Item]) -> list[Item]:
    """The items to learn the scheme from: whole, and not doubtful."""
    marked = marked_alike(items)
    marked = [item for item in marked if item.doubt is None] or marked
    marked = [marked[index] for index in evenly_spaced(len(marked), _MOST_SHAPES)]
    return [item for item in marked if np.isfinite(_points(item)).all()] or marked


def _points(item: Item) -> Points:
    assert item.photo.landmarks is not None
    return item.photo.landmarks.points


class Reference:
    """Made from at least one example."""

    def __init__(self, examples: Sequence[Item]) -> None:
        shapes = self._shapes = np.array([_points(item) for item in examples])
        self.mean = similarity.procrustes_mean(shapes)
        aligned = similarity.align_shapes(shapes, self.mean)
        distances = np.nanmean((aligned - self.mean) ** 2, axis=(1, 2))
        # Points that a person has seen are a better guide than any that were found.
        found = [item.status == "found" for item in examples]
        self._typical = examples[np.lexsort((distances, found))[0]]
        self._photo = self._typical.photo
        assert self._photo.landmarks is not None
        self.landmarks = self._photo.landmarks
        self.lines = self.landmarks.lines or scheme_of(self.mean).lines

    @property
    def blank(self) -> Landmarks:
        """Landmarks of this scheme with every point still to be placed."""
        return self.landmarks.moved(np.full_like(self.mean, np.nan))

    @cached_property
    def shape_model(self) -> ShapeModel:
        return ShapeModel.of(self._shapes)

    def completed(self, points: Points) -> Points:
        """The points with each missing one where the shape model expects it."""
        if points.shape != self.mean.shape:
            return points
        return self.shape_model.follow(points, points, np.flatnonzero(np.isfinite(points[:, 0])))

    @cached_property
    def described(self) -> dict[str, Any]:
        return {
            "id": self._typical.id,
            "points": points_to_json(self.landmarks.points),
            "lines": self.lines,
            "size": self._photo.size,
            "mesh": self._mesh(),
        }

    def _mesh(self) -> dict[str, Any] | None:
        """The mean shape in the frame of the live warp, if it is whole and encloses something."""
        if not np.isfinite(self.mean).all() or np.linalg.matrix_rank(self.mean - self.mean[0]) < 2:
            return None
        low, high = self.mean.min(axis=0), self.mean.max(axis=0)
        scale = (np.divide(_WARP_SIZE, high - low)).min() * (1 - 2 * _WARP_MARGIN)
        points = (self.mean - (low + high) / 2) * scale + np.divide(_WARP_SIZE, 2)
        mesh = build_mesh(points, _WARP_SIZE)
        return {
            "size": _WARP_SIZE,
            "points": points.round(2).tolist(),
            "border": mesh.border.round(2).tolist(),
            "triangles": mesh.triangles.tolist(),
        }
