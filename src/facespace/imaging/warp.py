"""Piecewise affine warps. Each output pixel is mapped backward once; the edge is replicated."""

import numpy as np

from facespace.arrays import Floats, Pixels, Points
from facespace.errors import FacespaceError
from facespace.imaging import similarity
from facespace.imaging.mesh import Mesh, build_mesh
from facespace.imaging.scanlines import Runs, scan

# Coordinates for this many pixels stay in the processor's cache.
_BAND_PIXELS = 1 << 16


def warp(image: Pixels, source_points: Points, target_points: Points) -> Pixels:
    """The image with what lies at `source_points` moved to `target_points`."""
    source, target = np.asarray(source_points, float), np.asarray(target_points, float)
    height, width = image.shape[:2]
    if source.shape != target.shape:
        raise FacespaceError("The source and target points differ in number.")
    mesh = build_mesh(similarity.procrustes_mean(np.stack([source, target])), (width, height))
    return Warper(mesh).between(image, source, target)


class Warper:
    """Warps on one mesh, into images of the mesh's size. Safe to share between threads."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh

    def to_mean(self, image: Pixels, points: Points) -> Pixels:
        """The image with its landmarks moved to the mean shape."""
        return self.between(image, points, self.mesh.mean_shape)

    def from_mean(self, image: Pixels, points: Points) -> Pixels:
        """An image in the mean shape, with its landmarks moved to `points`."""
        return self.between(image, self.mesh.mean_shape, points)

    def between(self, image: Pixels, source: Points, target: Points) -> Pixels:
        """The image with its landmarks moved from `source` to `target`."""
        import cv2

        runs = self._runs(source, target)
        width, height = self.mesh.size
        pixels = np.ascontiguousarray(image, np.uint8 if image.dtype == np.uint8 else np.float32)
        warped = np.empty((height, width, *image.shape[2:]), pixels.dtype)
        step = max(_BAND_PIXELS // width, 1)
        for top in range(0, height, step):
            x, y = runs.coordinates(top, min(top + step, height))
            cv2.remap(
                pixels, x, y, cv2.INTER_LINEAR, warped[top : top + step], cv2.BORDER_REPLICATE
            )
        return warped.astype(image.dtype, copy=False)

    def _runs(self, source: Points, target: Points) -> Runs:
        mesh = self.mesh
        vertices, origins = mesh.vertices(target), mesh.vertices(source)
        count = len(mesh.mean_shape)
        base: Floats = similarity.fit_similarity(vertices[count:], origins[count:]).round(12)
        shifts = origins - similarity.apply(base, vertices)
        return scan(vertices, mesh.triangles, shifts, base, mesh.size)
