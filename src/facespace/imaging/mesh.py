"""The one triangulation that all faces of a set are warped on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facespace.arrays import Array, Floats, Indices, Points, Size
from facespace.errors import FacespaceError
from facespace.imaging import similarity

_BORDER_POINTS = 16
# The border's distance from the landmarks, in units of their extent: room for hair to follow.
_MOST_MARGIN = 0.6
_LEAST_MARGIN = 0.05
# Enough to keep the hull's edges, save those of slivers, which would fold at the least move.
_HULL_LIFT = 0.4


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles over a mean shape and a ring of border points, for images of (width, height).

    `triangles` index the landmarks followed by the border, and all turn the same way. The border
    follows each face's position, size and rotation, so hair and shoulders move but keep their form,
    unless it is `pinned` to the frame.
    """

    mean_shape: Points
    border: Points
    triangles: Indices
    size: Size
    pinned: bool = False

    @cached_property
    def edges(self) -> tuple[Indices, Indices]:
        """Each edge's two vertices, and the triangles that run along it and against it.

        Both are (2, edges). Triangles count from 1 here, and 0 is the outside.
        """
        tails, heads = self.triangles.ravel(), self.triangles[:, (1, 2, 0)].ravel()
        count = len(self.mean_shape) + len(self.border)
        keys = np.minimum(tails, heads) * count + np.maximum(tails, heads)
        unique, edge = np.unique(keys, return_inverse=True)
        sides = np.zeros((2, len(unique)), np.intp)
        sides[(tails > heads).astype(np.intp), edge] = np.arange(len(keys)) // 3 + 1
        return np.array(np.divmod(unique, count)), sides

    @property
    def inner_triangles(self) -> Indices:
        """The triangles that touch no border point."""
        return self.triangles[self.triangles.max(axis=1) < len(self.mean_shape)]

    def pose(self, points: Points) -> Floats:
        """The similarity that moves the border for a face with these landmarks."""
        if np.shape(points) != self.mean_shape.shape:
            raise FacespaceError(
                f"The mesh takes {len(self.mean_shape)} (x, y) landmarks, not an array of shape "
                f"{np.shape(points)}; give every face the same landmark scheme."
            )
        if not np.isfinite(points).all():
            raise FacespaceError("A landmark is missing; fill it in before warping.")
        return np.eye(2, 3) if self.pinned else similarity.fit_similarity(self.mean_shape, points)

    def vertices(self, points: Points) -> Points:
        """A face's landmarks followed by its border points."""
        return np.concatenate([points, similarity.apply(self.pose(points), self.border)])

    def folded_share(self, points: Points) -> float:
        """The area of the triangles that these landmarks turn over, as a share of the face's."""
        areas = signed_areas(self.vertices(points), self.triangles)
        face = abs(signed_areas(points, self.inner_triangles)).sum()
        return float(abs(areas[areas < 0].sum()) / max(float(face), 1.0))

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        """The mesh as named arrays, for a model file."""
        return {
            f"{prefix}mean_shape": self.mean_shape,
            f"{prefix}border": self.border,
            f"{prefix}triangles": self.triangles,
            f"{prefix}size": np.array(self.size),
            f"{prefix}pinned": np.array([self.pinned]),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], prefix: str) -> "Mesh":
        """The mesh that `to_arrays` stored."""
        width, height = arrays[f"{prefix}size"].tolist()
        parts = (arrays[prefix + name] for name in ("mean_shape", "border", "triangles"))
        mean_shape, border, triangles = parts
        return cls(mean_shape, border, triangles, (width, height), arrays[f"{prefix}pinned"].item())


def build_mesh(mean_shape: Points, size: Size, *, follow: bool = False) -> Mesh:
    """The Delaunay mesh of a (p, 2) shape and its border. Of coincident points, one is used.

    The border of a tight crop is drawn in to the frame and pinned there, so that a warp to the mean
    and back neither loses pixels nor invents them. With `follow`, it always follows the face.
    """
    low, high, extent = _bounds(mean_shape)
    room = np.array([low + 0.5, np.subtract(size, 0.5) - high])
    before, after = np.clip(room, _LEAST_MARGIN * extent, _MOST_MARGIN * extent)
    grid = np.indices((_BORDER_POINTS // 4 + 1,) * 2).reshape(2, -1).T / (_BORDER_POINTS // 4)
    ring = grid[(grid % 1 == 0).any(axis=1)]
    mesh = _triangulate(mean_shape, low - before + ring * (high + after - low + before), size, 0)
    return replace(mesh, pinned=not follow and bool(room.max() <= _MOST_MARGIN * extent))


def build_hull_mesh(shape: Points, size: Size, triangles: Indices | None = None) -> Mesh:
    """A mesh whose border keeps out of the points' convex hull, wherever the frame lies.

    `triangles` may be those of the same shape at another place and size.
    """
    low, high, extent = _bounds(shape)
    angles = np.arange(_BORDER_POINTS) * (2 * np.pi / _BORDER_POINTS)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    border = (low + high) / 2 + (0.5 + _MOST_MARGIN) * extent * ring
    if triangles is not None:
        return Mesh(shape, border, triangles, size)
    return _triangulate(shape, border, size, _HULL_LIFT)


def _bounds(shape: Points) -> tuple[Floats, Floats, float]:
    low, high = np.min(shape, axis=0), np.max(shape, axis=0)
    extent = float((high - low).max())
    if not 0 < extent < np.inf:
        raise FacespaceError(
            "A mesh needs at least two distinct landmarks and no missing one; check the landmarks."
        )
    return low, high, extent


def _triangulate(shape: Points, border: Points, size: Size, lift: float) -> Mesh:
    """Delaunay triangles are the underside of the points' hull on a paraboloid. Lifting the border
    above it makes the border yield to triangles among the landmarks.
    """
    from scipy.spatial import ConvexHull

    vertices = np.concatenate([shape, border])
    plane = (vertices - border.mean(axis=0)) / np.ptp(border, axis=0).max()
    heights = (plane**2).sum(axis=1)
    heights[len(shape) :] += lift
    hull = ConvexHull(np.column_stack([plane, heights]))
    triangles = hull.simplices[hull.equations[:, 2] < -1e-9].astype(np.int64)
    turned = signed_areas(plane, triangles) < 0
    triangles[turned] = triangles[turned, ::-1]
    return Mesh(vertices[: len(shape)], border, triangles, (int(size[0]), int(size[1])))


def signed_areas(vertices: Points, triangles: Indices) -> Floats:
    """Each triangle's area; negative where it is turned over."""
    first, second, third = vertices[triangles.T]
    u, v = second - first, third - first
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2
