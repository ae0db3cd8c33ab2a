"""Piecewise affine warps.

Every tool gets the same 8-bit image and landmarks, and samples bilinearly. The 256x256 face is from
UCLA (87 points) and the 1350x1350 one from London (189 points). "OpenCV per triangle" is the usual
loop, which warps each triangle's box and blends it in through a mask. "Tuned" is the fastest form
of that loop we could write: `cv2.copyTo` in place of the blend, and masks kept for a fixed shape.
Ratios are to the fastest peer. `fs.warp` also builds a mesh for each new shape, which the peers are
spared. menpo sits out the large size, where its triangle search makes arrays of over 5 GB each.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from menpo.image import Image as MenpoImage
from menpo.shape import PointCloud, TriMesh
from menpo.transform import PiecewiseAffine
from PIL import Image
from scipy.spatial import Delaunay
from skimage.transform import PiecewiseAffineTransform
from skimage.transform import warp as skimage_warp

from benchmarks.harness import Row, data, duration, race, seconds
from facespace.arrays import Array, Pixels, Points
from facespace.imaging.mesh import build_mesh
from facespace.imaging.resample import corners
from facespace.imaging.similarity import procrustes_mean
from facespace.imaging.warp import Warper, warp
from facespace.landmarks.formats.files import parse_landmarks

Box = tuple[slice, slice]
Patch = tuple[Array, Array, Box, Array]
MENPO_MOST_PIXELS = 256 * 256


def run() -> Iterator[Row]:
    ucla, london = data("ucla_cs276a"), data("london/neutral_front")
    yield from _compare("256x256 gray", ucla.glob("face/*.bmp"), ucla.glob("landmark_87/*.dat"))
    yield from _compare("1350x1350 color", london.glob("*.jpg"), london.glob("*.tem"))


def _compare(title: str, photos: Iterator[Path], files: Iterator[Path]) -> Iterator[Row]:
    photo = Image.open(min(photos))
    image = np.asarray(photo if photo.mode == "RGB" else photo.convert("L"))
    entries = [parse_landmarks(file.read_bytes(), file.name)[0] for file in sorted(files)]
    shapes = np.array([entry.resolve(None).points for entry in entries])
    source, mean, targets = shapes[0], procrustes_mean(shapes), cycle(shapes[1:6])
    warper = Warper(build_mesh(mean, photo.size))
    peers = _Peers(image, mean, photo.size)

    fixed = _time(peers.to_fixed(source, mean))
    ours = seconds(lambda: warper.to_mean(image, source))
    yield race(f"To the mean shape, {title}", ours, fixed, 5)
    ours = seconds(lambda: warp(image, source, mean))
    yield race(f"The same through `fs.warp`, {title}", ours, fixed, 5)
    if np.prod(photo.size) > MENPO_MOST_PIXELS:
        yield _floor(title, image, warper.coordinates(source, mean))
    free = _time(peers.to_any(source, targets))
    ours = seconds(lambda: warper.between(image, source, next(targets)))
    yield race(f"To any shape, {title}", ours, free, 2)
    ours = seconds(lambda: warp(image, source, next(targets)))
    yield race(f"The same through `fs.warp`, {title}", ours, free, 2)


def _floor(title: str, image: Pixels, coordinates: Array) -> Row:
    """What sampling costs, with the map from pixel to pixel given."""
    x, y = coordinates
    took = seconds(lambda: cv2.remap(image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
    return Row(f"Sampling alone, {title}", "", f"`cv2.remap` {duration(took)}")


def _time(works: dict[str, Callable[[], object]]) -> dict[str, float]:
    return {name: seconds(work, 0.5) for name, work in works.items()}


class _Peers:
    """The other tools. They need a mesh that covers the frame, so its border is pinned there."""

    def __init__(self, image: Pixels, mean: Points, size: tuple[int, int]) -> None:
        self.image, self.size = image, size
        self.menpo_image = MenpoImage(np.moveaxis(np.atleast_3d(image), 2, 0))
        frame = corners(size)
        self.border = np.vstack([frame, (frame + np.roll(frame, 1, axis=0)) / 2])
        self.triangles = Delaunay(self._vertices(mean)).simplices

    def to_fixed(self, source: Points, target: Points) -> dict[str, Callable[[], object]]:
        works: dict[str, Callable[[], object]] = {
            "OpenCV per triangle": partial(self._recipe, source, target),
            "the same, tuned": partial(self._tuned, source, self._patches(target)),
            "scikit-image": partial(self._skimage, source, target),
        }
        if np.prod(self.size) <= MENPO_MOST_PIXELS:
            works["menpo, cached"] = partial(self._menpo, source, self._menpo_transform(target))
            works["menpo, cached"]()  # Fills its cache.
        return works

    def to_any(self, source: Points, targets: Iterator[Points]) -> dict[str, Callable[[], object]]:
        return {
            "OpenCV per triangle": lambda: self._recipe(source, next(targets)),
            "the same, tuned": lambda: self._tuned(source, self._patches(next(targets))),
            "scikit-image": lambda: self._skimage(source, next(targets)),
        }

    def _vertices(self, points: Points) -> Points:
        return np.vstack([points, self.border])

    def _patches(self, target: Points) -> list[Patch]:
        patches = []
        vertices = self._vertices(target).clip(0, np.subtract(self.size, 1)).astype(np.float32)
        for indices, triangle in zip(self.triangles, vertices[self.triangles], strict=True):
            x, y, width, height = cv2.boundingRect(triangle)
            local = triangle - np.float32((x, y))
            mask = np.zeros((height, width), np.uint8)
            cv2.fillConvexPoly(mask, local.astype(np.int32), 1)
            patches.append((indices, local, np.s_[y : y + height, x : x + width], mask))
        return patches

    def _recipe(self, source: Points, target: Points) -> Pixels:
        warped = np.zeros_like(self.image)
        for patch, box, mask in self._warped_patches(source, self._patches(target)):
            mask = cv2.merge([mask] * 3) if patch.ndim == 3 else mask
            warped[box] = warped[box] * (1 - mask) + patch * mask
        return warped

    def _tuned(self, source: Points, patches: list[Patch]) -> Pixels:
        warped = np.zeros_like(self.image)
        for patch, box, mask in self._warped_patches(source, patches):
            cv2.copyTo(patch, mask, warped[box])
        return warped

    def _warped_patches(
        self, source: Points, patches: list[Patch]
    ) -> Iterator[tuple[Pixels, Box, Array]]:
        vertices = self._vertices(source).astype(np.float32)
        flags, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        for indices, local, box, mask in patches:
            matrix = cv2.getAffineTransform(local, vertices[indices])
            yield cv2.warpAffine(self.image, matrix, mask.shape[::-1], None, flags, edge), box, mask

    def _menpo_transform(self, target: Points) -> PiecewiseAffine:
        vertices = self._vertices(target)[:, ::-1]
        return PiecewiseAffine(TriMesh(vertices, self.triangles), PointCloud(vertices))

    def _menpo(self, source: Points, transform: PiecewiseAffine) -> object:
        transform.set_target(PointCloud(self._vertices(source)[:, ::-1]))
        return self.menpo_image.warp_to_shape(self.size[::-1], transform, warp_landmarks=False)

    def _skimage(self, source: Points, target: Points) -> object:
        pairs = self._vertices(target), self._vertices(source)
        transform = PiecewiseAffineTransform.from_estimate(*pairs)
        return skimage_warp(self.image, transform, mode="edge", preserve_range=True)
