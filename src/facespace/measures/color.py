"""Measures of a face's pixels, taken as sRGB."""

import numpy as np

from facespace.arrays import Array, to_uint8
from facespace.errors import FacespaceError
from facespace.formats.images import with_color
from facespace.imaging.color import to_lab
from facespace.landmarks.masks import SHRINK
from facespace.landmarks.regions import Region
from facespace.landmarks.scheme import Scheme
from facespace.stimuli.gray_levels import histogram, mean_and_contrast
from facespace.stimuli.luminance import mean_luminance
from facespace.stimuli.results import Recipe

SKIN_COLUMNS = ("skin_L", "skin_a", "skin_b")
# The skin starts this far inside the outline, as a share of the face's size, to keep hair out.
_SKIN_SHRINK = 0.06
_MOST_SKIN_PIXELS = 50_000


def features_of(scheme: Scheme) -> Region | None:
    """The parts of a face that are not skin, if the scheme marks them."""
    try:
        return Region.named("eyes,brows,mouth", False, scheme)
    except FacespaceError:
        return None


def color_measures(face: Recipe, scheme: Scheme) -> dict[str, float]:
    """Skin color where the scheme allows it, and the luminance and gray levels of the face."""
    image, region = to_uint8(face.read()), Region.named("face", False, scheme)

    def within(part: Region, shrink: float) -> Array:
        return part.mask(face.points, face.size, shrink=shrink, feather=0) > 0

    pixels = image[within(region, SHRINK)]
    if not len(pixels):
        raise FacespaceError(
            f"The landmarks of {face.name} lie outside its image. Check that they belong to it."
        )
    measures = {}
    features = features_of(scheme)
    if features and len(skin := image[within(region, _SKIN_SHRINK) & ~within(features, 0)]):
        skin = with_color(skin[None, :: len(skin) // _MOST_SKIN_PIXELS + 1], True)
        lab = to_lab(skin[0])
        means = lab.mean(axis=0, dtype=np.float64)[: 3 if image.ndim == 3 else 1].tolist()
        measures = dict(zip(SKIN_COLUMNS, means, strict=False))
    mean, contrast = mean_and_contrast(histogram(with_color(pixels[None], False)))
    luminance = mean_luminance(pixels[None], np.ones((1, len(pixels)), np.float32))
    return measures | {"luminance": luminance, "gray_mean": mean, "contrast": contrast}
