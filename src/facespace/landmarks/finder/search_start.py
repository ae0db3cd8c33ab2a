"""A first guess for things that are no faces: the mean shape, where the mean picture fits best."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from facespace.arrays import Array, Floats, Pixels, Points, Size
from facespace.imaging.resample import corners, warp_affine
from facespace.imaging.similarity import (
    apply,
    compose,
    fit_similarity,
    procrustes_mean,
)
from facespace.landmarks.covariance import turned_over
from facespace.landmarks.finder.features import SHAPE_SIDE, coarse_edges
from facespace.landmarks.finder.frame import frame_for

# Edges are taken at this share of the frame's size, and compared at half of that.
_SHRINK = 0.25
# Between the poses that are tried, and beyond those of the examples: log zoom, and radians.
_STEPS = np.array([0.1, 0.14])
_BEYOND = np.array([0.15, 0.15])
_CANDIDATES = 4
_NEIGHBORS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
# The thing may reach out of the photo by this share of its side.
_OVERHANG = 0.2
_MIRROR = np.array([[-1.0, 0, 0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class SearchStart:
    """The mean edges in the frame, and the poses to try.

    `poses` has a row for each way round that the examples show: 1 if mirrored, then the least and
    the greatest log zoom (for a photo whose longer side is 1), then the least and greatest turn.
    """

    template: Floats
    poses: Floats

    def place(self, pixels: Pixels) -> Floats:
        """The (2, 3) transform from an 8-bit photo to the frame."""
        longest = max(pixels.shape[:2])
        zoom = min(1.0, 1.2 * _SHRINK * np.exp(self.poses[:, 2].max()) / longest)
        shrinking = np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2]])
        height, width = np.ceil(np.multiply(pixels.shape[:2], zoom)).astype(int).tolist()
        small = warp_affine(pixels, shrinking, (width, height))
        small = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)

        def fit(pose: Floats) -> tuple[float, Floats]:
            return _best_shift(small, _linear(pose) / (longest * zoom), self.template, _SHRINK)

        half, coarse = cv2.pyrDown(small), cv2.pyrDown(self.template)

        def rough_fit(pose: Floats) -> float:
            return _best_shift(half, 2 * _linear(pose) / (longest * zoom), coarse, _SHRINK / 2)[0]

        poses = [
            np.array([flip, *pose])
            for flip, *limits in self.poses
            for pose in product(*map(_between, np.reshape(limits, (2, 2)), _STEPS))
        ]
        best = max(sorted(poses, key=rough_fit)[-_CANDIDATES:], key=lambda pose: fit(pose)[0])
        for share in 0.5, 0.3:
            around = [best + share * np.r_[0, _STEPS * way] for way in _NEIGHBORS]
            best = max(around, key=lambda pose: fit(pose)[0])
        return compose(fit(best)[1], shrinking)


def _best_shift(
    gray: Pixels, matrix: Floats, template: Array, shrink: float
) -> tuple[float, Floats]:
    """How well the template fits at best under this turn and zoom, and the whole transform."""
    view = shrink * matrix
    reached = apply(view, corners((gray.shape[1], gray.shape[0])))
    extent = np.ptp(reached, axis=0) + 2 * _OVERHANG * shrink * SHAPE_SIDE
    size = np.maximum(np.ceil(extent), 2 * np.array(template.shape[1::-1]) + 4)
    view[:, 2] += (size - 1) / 2 - reached.mean(axis=0)
    edges = coarse_edges(warp_affine(gray, view, (int(size[0]), int(size[1]))))
    scores = cv2.matchTemplate(edges.astype(np.float32), template, cv2.TM_CCOEFF_NORMED)
    scores = np.pad(np.nan_to_num(scores), 1, "edge")
    _, best, _, (x, y) = cv2.minMaxLoc(scores[1:-1, 1:-1])
    around = scores[y : y + 3, x : x + 3]
    view[:, 2] -= 2 * np.array([x + _peak(around[1]), y + _peak(around[:, 1])])
    return best, view / shrink


def frame_things(shapes: Points) -> tuple[Floats, Size]:
    """The (n, 2, 3) transforms from photos to a frame for the shapes, and its size."""
    flips = [_MIRROR if flip else np.eye(2, 3) for flip in turned_over(shapes)]
    alike = np.array(list(map(apply, flips, shapes)))
    mean = procrustes_mean(alike)
    matrix, size = frame_for(mean)
    onto = [fit_similarity(shape, apply(matrix, mean)) for shape in alike]
    return np.array(list(map(compose, onto, flips))), size


def edges_in_frame(pixels: Pixels, matrix: Floats, size: Size) -> Pixels:
    """One example's part of the template."""
    small = round(size[0] * _SHRINK), round(size[1] * _SHRINK)
    return coarse_edges(warp_affine(pixels, _SHRINK * matrix, small))


def learn_search_start(
    edges: Sequence[Pixels], matrices: Floats, longest: Sequence[int]
) -> SearchStart:
    """From each example's `edges_in_frame`, its transform to the frame and its longer side."""
    flipped = np.linalg.det(matrices[:, :, :2]) < 0
    factors = (matrices[:, 1, 1] - 1j * matrices[:, 0, 1]) * longest
    poses = []
    for flip in np.unique(flipped):
        zooms, own = np.log(abs(factors)), factors[flipped == flip]
        usual = np.angle((own / abs(own)).sum())
        turns = usual + np.angle(own * np.exp(-1j * usual))
        limits = [[zooms.min(), zooms.max()], [turns.min(), turns.max()]]
        poses.append([flip, *(limits + _BEYOND[:, None] * (-1, 1)).ravel()])
    return SearchStart(np.mean(edges, axis=0, dtype=np.float32), np.array(poses))


def _linear(pose: Floats) -> Floats:
    flip, zoom, turn = pose
    cos, sin = np.exp(zoom) * np.cos(turn), np.exp(zoom) * np.sin(turn)
    return np.array([[cos, -sin, 0], [sin, cos, 0]]) * (-1 if flip else 1, 1, 1)


def _between(limits: Floats, step: float) -> Floats:
    return np.linspace(limits[0], limits[1], int(np.ptp(limits) / step) + 2)


def _peak(values: Array) -> float:
    """Where the parabola through three values peaks, from the middle one, which is the highest."""
    bend = values[0] - 2 * values[1] + values[2]
    return float((values[0] - values[2]) / (2 * bend)) if bend < 0 else 0.0
