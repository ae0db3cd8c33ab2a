"""Relative luminance, which is measured and changed in linear light."""

import numpy as np

from facespace.arrays import Floats, Pixels

_SRGB_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], np.float32)
_MOST_ROUNDS = 50
_TOLERANCE = 1e-4


def mean_luminance(image: Pixels, weights: Floats) -> float:
    """The weighted mean luminance of an sRGB image once it is clipped: 0 for black, 1 for white."""
    inside = weights > 0
    return _mean(_to_linear(image[inside].clip(0, 255)), weights[inside])


def with_luminance(image: Pixels, weights: Floats, target: float) -> Floats:
    """The image under one gain in linear light, which keeps its hue.

    Highlights that clip take back part of a gain, so it is found by iteration.
    """
    inside = weights > 0
    light, counted = _to_linear(image[inside].clip(0)), weights[inside]
    gain = 1.0
    for _ in range(_MOST_ROUNDS):
        reached = _mean(np.minimum(light * gain, 1), counted)
        if reached == 0 or abs(reached / target - 1) < _TOLERANCE:
            break
        gain = min(gain * target / reached, 1e6)
    result = image.astype(np.float32)
    result[inside] = _to_srgb(light * gain)
    return result


def _mean(light: Floats, weights: Floats) -> float:
    luminance = light @ _SRGB_WEIGHTS if light.ndim == 2 else light
    return float((luminance * weights).sum() / weights.sum())


def _to_linear(values: Pixels) -> Floats:
    unit = values.astype(np.float32) / 255
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def _to_srgb(light: Floats) -> Floats:
    return 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
