"""sRGB values as linear light, as luminance and in CIELAB."""

import numpy as np

from facespace.arrays import Floats, Pixels

# From linear sRGB to X, Y and Z (IEC 61966-2-1). Their white is D65.
_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]], np.float32
)
LUMINANCE_WEIGHTS = _TO_XYZ[1]


def to_linear(values: Pixels) -> Floats:
    """Light from 0 to 1, for values from 0 to 255."""
    if values.dtype == np.uint8:
        return to_linear(np.arange(256))[values]
    unit = values.astype(np.float32) / 255
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Floats) -> Floats:
    """The inverse of `to_linear`."""
    return 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def to_lab(colors: Pixels) -> Floats:
    """L*, a* and b* of (..., 3) sRGB colors."""
    shares = to_linear(colors) @ (_TO_XYZ.T / _TO_XYZ.sum(axis=1))
    roots = np.where(shares > (6 / 29) ** 3, np.cbrt(shares), shares * 841 / 108 + 4 / 29)
    return roots @ [[0, 500, 0], [116, -500, 200], [0, 0, -200]] - (16, 0, 0)
