"""The one triangulation that all faces of a set are warped on."""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats, Indices, Points
from facespace.errors import FacespaceError
from facespace.imaging import similarity

_BORDER_STEPS = 4
# The border's distance from the landmarks, in units of their extent: room for hair to follow.
_MOST_MARGIN = 0.6
_LEAST_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles over a mean shape and a ring of border points, for images of (width, height).

    `triangles` index the landmarks followed by the border, and all turn the same way. The border
    follows each face's position, size and rotation, so hair and shoulders move but keep their form.
    """

    mean_shape: Points
    border: Points
    triangles: Indices
    size: tuple[int, int]

    def pose(self, points: Points) -> Floats:
        """The similarity that brings the mean shape nearest to a face's landmarks."""
        if np.shape(points) != self.mean_shape.shape:
            raise FacespaceError(
                f"The mesh takes {len(self.mean_shape)} (x, y) landmarks, not an array of shape "
                f"{np.shape(points)}; give every face the same landmark scheme."
            )
        if not np.isfinite(points).all():
            raise FacespaceError("A landmark is missing; fill it in before warping.")
        return similarity.fit_similarity(self.mean_shape, points)

    def vertices(self, points: Points) -> Points:
        """A face's landmarks followed by its border points."""
        return np.concatenate([points, similarity.apply(self.pose(points), self.border)])

    def folded_share(self, points: Points) -> float:
        """The area of the triangles that these landmarks turn over, as a share of the face's."""
        areas = signed_areas(self.vertices(points), self.triangles)
        inner = (self.triangles < len(points)).all(axis=1)
        return float(-areas[areas < 0].sum() / max(abs(areas[inner]).sum(), 1.0))

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        """The mesh as named arrays, for a model file."""
        return {
            f"{prefix}mean_shape": self.mean_shape,
            f"{prefix}border": self.border,
            f"{prefix}triangles": self.triangles,
            f"{prefix}size": np.array(self.size),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], prefix: str) -> "Mesh":
        """The mesh that `to_arrays` stored."""
        width, height = arrays[f"{prefix}size"].tolist()
        parts = (arrays[prefix + name] for name in ("mean_shape", "border", "triangles"))
        mean_shape, border, triangles = parts
        return cls(mean_shape, border, triangles, (width, height))


def build_mesh(mean_shape: Points, size: tuple[int, int], *, within_frame: bool = True) -> Mesh:
    """The Delaunay mesh of a (p, 2) shape and its border. Of coincident points, one is used.

    With `within_frame`, the border of a tight crop is drawn in to the edge of the image.
    """
    from scipy.spatial import Delaunay

    mean_shape = np.array(mean_shape, np.float64)
    low, high = mean_shape.min(axis=0), mean_shape.max(axis=0)
    extent = (high - low).max()
    if not 0 < extent < np.inf:
        raise FacespaceError(
            "A mesh needs at least two distinct landmarks and no missing one; check the landmarks."
        )
    room = np.array([low + 0.5, np.subtract(size, 0.5) - high]) if within_frame else [np.inf] * 2
    before, after = np.clip(room, _LEAST_MARGIN * extent, _MOST_MARGIN * extent)
    grid = np.indices((_BORDER_STEPS + 1,) * 2).reshape(2, -1).T / _BORDER_STEPS
    ring = grid[(grid % 1 == 0).any(axis=1)]
    border = low - before + ring * (high + after - low + before)
    # SciPy gives every plane triangle a positive signed area.
    triangles = Delaunay(np.concatenate([mean_shape, border]) - low).simplices
    return Mesh(mean_shape, border, triangles.astype(np.int64), (int(size[0]), int(size[1])))


def signed_areas(vertices: Points, triangles: Indices) -> Floats:
    """Each triangle's area; negative where it is turned over."""
    first, second, third = vertices[triangles.T]
    u, v = second - first, third - first
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2
