"""What an appearance model knows of skin tone: where else it shows, and which tones are real.

A face's tone is the mean color around its middle, which is linear in its appearance scores.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from facespace.arrays import Array, Floats, Pixels, Points, evenly_spaced
from facespace.landmarks.masks import downward, face_mask, face_outline, face_size, ramp
from facespace.landmarks.skin import DARK, skin_matte
from facespace.linear.subspace import Subspace
from facespace.parallel import map_threads

_MOST_TONES, _MOST_REGRESSED, _MOST_MATTES = 256, 128, 16
# The Gaussian that weighs the tone, in shares of the landmarks' spread: its deviation, and how far
# below their center it lies, to keep clear of a fringe.
_REACH, _LOWER = 0.45, 0.2
# What is expected before the photos are seen: how far a pixel's slope on the tone strays from plain
# proportion, and the pixel's scatter in gray levels, which counts for this many photos.
_SLOPE_DEVIATION, _SCATTER, _SCATTER_PHOTOS = 0.3, 20, 4
# A random tone is a real one, moved up to this share of the way to another.
_MOST_MIXING = 0.25
# How closely hair follows the tone, where 1 is as skin does.
_HAIR_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class SkinTone:
    """`weights` (height, width) give a shape-free image's tone, and `tones` (n, channels) are
    those of training faces less their mean. `gains` (height, width, channels) say how much each
    pixel that the mask keeps out of the axes follows the tone; without a mask there are none.
    """

    weights: Floats
    tones: Floats
    gains: Floats

    @classmethod
    def fit(cls, shape_free: Pixels, mean_shape: Points, mask: Floats | None) -> "SkinTone":
        spread = np.sqrt(mean_shape.var(axis=0).sum())
        x, y = mean_shape.mean(axis=0) + _LOWER * spread * downward(mean_shape)
        rows, columns = np.indices(shape_free.shape[1:3])
        squares = ((columns - x) ** 2 + (rows - y) ** 2) / (_REACH * spread) ** 2
        weights = np.exp((squares.min() - squares) / 2) * (1 if mask is None else mask**4 + 1e-12)
        weights = (weights / weights.sum()).astype(np.float32)
        tones = np.concatenate([_tones(x[None], weights) for x in _some(shape_free, _MOST_TONES)])
        gains: Floats = np.zeros(0, np.float32)
        if mask is not None:
            gains = (1 - mask[..., None]) * _skin_slopes(shape_free, mean_shape, weights)
        return cls(weights, tones - tones.mean(axis=0), gains)

    def spread(self, rows: Floats, origin: Floats | None = None) -> Floats:
        """Shape-free images as (n, values), changed in place so that all skin has the face's tone.

        `origin` is the mean face. Leave it out for differences from the mean, such as axes.
        """
        if self.gains.size:
            changes = _tones(rows, self.weights)
            if origin is not None:
                changes -= _tones(origin[None].astype(rows.dtype), self.weights)
            gains = self.gains.reshape(len(self.gains), -1)
            for row, change in zip(rows, changes, strict=True):
                row += (gains * np.tile(change, self.gains.shape[1])).ravel()
        return rows

    def with_real_tones(self, scores: Floats, appearance: Subspace, seed: int) -> Floats:
        """Random appearance scores (n, k), changed so that each face has a tone like a real one.

        Normal scores also give tones that nobody has, such as green or brighter than white.
        """
        per_axis = _tones(appearance.basis, self.weights).astype(np.float64)
        covariance = self.tones.T @ self.tones.astype(np.float64) / (len(self.tones) - 1)
        explained = (per_axis.T * appearance.variances) @ per_axis
        # The regression of the scores on the tone. A sample of the tones may vary less than all do.
        if np.trace(covariance - explained) < 0:
            covariance = explained
        slopes = np.linalg.pinv(covariance, 1e-4) @ (per_axis.T * appearance.variances)
        first, second, mixing = np.random.default_rng([seed, 1]).random((len(scores), 3)).T
        tones, others = (
            self.tones[(each * len(self.tones)).astype(int)] for each in (first, second)
        )
        tones = tones + _MOST_MIXING * mixing[:, None] * (others - tones)
        # Marks and shadows are as faint on dark skin as the skin is dark.
        usual = abs(_tones(appearance.mean[None], self.weights).mean()) + DARK
        contrast = (1 + tones.mean(axis=1, keepdims=True) / usual).clip(0, 1)
        return tones @ slopes + contrast * (scores - scores @ per_axis @ slopes)

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> "SkinTone":
        return cls(*(arrays[prefix + name] for name in ("weights", "tones", "gains")))


def _skin_slopes(shape_free: Pixels, mean_shape: Points, weights: Floats) -> Floats:
    """Each pixel's slope on the face's tone, as far as the pixel is skin.

    It is a regression, drawn toward plain proportion where the photos say little. So a model of
    three photos, or of pale people alone, also gives a dark face a dark neck.
    """
    import cv2

    def smoothed(values: Floats) -> Floats:
        return np.atleast_3d(cv2.GaussianBlur(values, (0, 0), max(weights.shape) / 200))

    marked = _some(shape_free, _MOST_MATTES)
    mattes = map_threads(lambda image: skin_matte(image, mean_shape), marked)
    cover = smoothed(reduce(add, mattes) / len(marked))

    sample = _some(shape_free, _MOST_REGRESSED)
    tones = np.concatenate([_tones(image[None], weights) for image in sample])
    usual, changes = tones.mean(axis=0), tones - tones.mean(axis=0)
    total, squares, products = np.zeros((3, len(weights), sample[0][0].size), np.float32)
    for image, change in zip(sample, changes, strict=True):
        values = image.reshape(total.shape).astype(np.float32)
        total += values
        squares += values**2
        products += values * np.tile(change, weights.shape[1])
    total, squares, products = (x.reshape(*weights.shape, -1) for x in (total, squares, products))

    proportion = (total / len(sample) + DARK) / (abs(usual) + DARK)
    variation = (changes**2).sum(axis=0) + 1e-6
    unexplained = (squares - total**2 / len(sample) - products**2 / variation).clip(0)
    scatter = (unexplained + _SCATTER_PHOTOS * _SCATTER**2) / (len(sample) + _SCATTER_PHOTOS)
    trust = variation / (variation + scatter / _SLOPE_DEVIATION**2)
    correction = smoothed(trust * (products / variation - cover * proportion))
    skin = cover * (proportion + correction.clip(-proportion / 2, proportion / 2))
    # Hair that is darker than the mean face would be lighter than a dark one, and look gray.
    hair = ramp(proportion.mean(axis=2, keepdims=True), 1, 0.7) * _scalp(mean_shape, weights)
    return skin + _HAIR_SHARE * (1 - cover) * hair * proportion


def _scalp(mean_shape: Points, weights: Floats) -> Floats:
    """Where hair is expected: near the face, and above its middle."""
    raised = mean_shape - 0.15 * face_size(face_outline(mean_shape)) * downward(mean_shape)
    return face_mask(raised, weights.shape[::-1], shrink=-0.1, feather=0.12)[..., None]


def _some(images: Pixels, most: int) -> list[Pixels]:
    return [images[index] for index in evenly_spaced(len(images), most)]


def _tones(images: Pixels, weights: Floats) -> Floats:
    """The (n, channels) tones of n images, flat or not."""
    channels = int(np.prod(images.shape[1:])) // weights.size
    return weights.ravel() @ images.reshape(len(images), weights.size, channels)
