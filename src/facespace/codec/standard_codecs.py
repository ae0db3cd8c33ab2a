"""Standard image formats at their best for a byte budget, to compare the codec with."""

import io
import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from PIL import Image

from facespace.arrays import Pixels, to_uint8
from facespace.imaging.resample import scaled_size

_OPTIONS: dict[str, dict[str, Any]] = {"WebP": {"method": 6}, "JPEG": {"optimize": True}}
FORMATS = tuple(_OPTIONS)
SCALES = (1, 0.85, 0.75, 0.625, 0.5, 0.4375, 0.375, 0.3125, 0.25, 0.1875, 0.125, 0.09, 0.0625, 0.03)


def psnr(original: Pixels, decoded: Pixels) -> float:
    """The peak signal-to-noise ratio in dB. An exact copy counts as one pixel off by one level."""
    error = np.square(np.subtract(original, decoded, dtype=np.float64)).sum()
    return 10 * math.log10(255**2 * original.size / max(error, 1))


def tuned(
    image: Pixels, format: str, sizes: Sequence[int], scales: Sequence[float] = SCALES
) -> list[Pixels | None]:
    """For each size, the best decoded picture over downscales and qualities; None if none fits.

    A smaller picture is enlarged again for free, as if the receiver knew the original size.
    """
    original = Image.fromarray(to_uint8(image))
    found: list[list[Pixels]] = [[] for _ in sizes]
    for scale in scales:
        small = original.resize(scaled_size(original.size, scale), Image.Resampling.LANCZOS)
        encoded = cache(partial(_encode, small, format))
        for pictures, size in zip(found, sizes, strict=True):
            if len(encoded(0)) <= size:
                quality = bisect_right(range(101), size, 1, key=lambda q: len(encoded(q))) - 1
                decoded = Image.open(io.BytesIO(encoded(quality))).convert(original.mode)
                pictures.append(np.asarray(decoded.resize(original.size, Image.Resampling.LANCZOS)))
    return [max(pictures, key=partial(psnr, image), default=None) for pictures in found]


def _encode(picture: Image.Image, format: str, quality: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, quality=quality, **_OPTIONS[format])
    return file.getvalue()
