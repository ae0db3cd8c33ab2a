"""The CDF 9/7 wavelet, by lifting, scaled so that it is nearly orthonormal. Bit-exact."""

from collections.abc import Callable
from functools import cache

import numpy as np

from facespace.arrays import Floats

_LIFTS = np.array([-1.586134342, -0.052980118, 0.882911075, 0.443506852], np.float32)
_SCALE = np.float32(1.149604398)
_SMALLEST_SPLIT = 8


def analyze(
    picture: Floats, quarter: Callable[[Floats], list[Floats]] | None = None
) -> list[Floats]:
    """Tiers of (planes, bands, rows, columns): the coarse picture, then ever finer details.

    A tier of details has three bands. Where a side is odd, the shorter ones end in zeros.
    `quarter` may stand in for the exact split into a coarse picture and those bands.
    """
    tiers = []
    while min(picture.shape[1:]) >= _SMALLEST_SPLIT:
        picture, *details = (quarter or _quarter)(picture)
        tier = np.zeros((len(picture), 3, *picture.shape[1:]), np.float32)
        for index, band in enumerate(details):
            tier[:, index, : band.shape[1], : band.shape[2]] = band
        tiers.append(tier)
    return [picture[:, None], *reversed(tiers)]


def quick_quarter(picture: Floats) -> list[Floats]:
    """The same split by filtering, for the encoder's search, where the last bit does not matter."""
    import cv2

    planes, taps = np.ascontiguousarray(picture, np.float32), _filter_taps()
    return [
        np.array([cv2.sepFilter2D(plane, -1, taps[x], taps[y])[y::2, x::2] for plane in planes])
        for y in (0, 1)
        for x in (0, 1)
    ]


@cache
def _filter_taps() -> tuple[Floats, Floats]:
    """The low-pass and high-pass filters that the lifting steps add up to."""
    low, high = (half[0, :, 4] for half in _split(np.eye(20, dtype=np.float32)[None]))
    # OpenCV is quicker with filters that are symmetric to the last bit.
    return (low[4:13] + low[12:3:-1]) / 2, (high[6:13] + high[12:5:-1]) / 2


def _quarter(picture: Floats) -> list[Floats]:
    return [band for half in _split(picture) for band in _split(half)]


def synthesize(tiers: list[Floats], shape: tuple[int, ...]) -> Floats:
    """The picture of this shape that `analyze` made these tiers from."""
    picture = tiers[0][:, 0]
    for halvings, tier in zip(reversed(range(len(tiers) - 1)), tiers[1:], strict=True):
        rows, columns = (-(-side >> halvings) // 2 for side in shape[1:])
        low = _merge(picture, tier[:, 0, :, :columns])
        picture = _merge(low, _merge(tier[:, 1, :rows], tier[:, 2, :rows, :columns]))
    return picture


def _split(picture: Floats) -> tuple[Floats, Floats]:
    """The low and high halves down the rows, transposed so that the next split is across."""
    even, odd = picture[:, ::2].copy(), picture[:, 1::2].copy()
    for index, weight in enumerate(_LIFTS):
        _lift(even, odd, index, weight)
    return (even * _SCALE).swapaxes(1, 2), (odd / _SCALE).swapaxes(1, 2)


def _merge(low: Floats, high: Floats) -> Floats:
    even = np.divide(low.swapaxes(1, 2), _SCALE, order="C")
    odd = np.multiply(high.swapaxes(1, 2), _SCALE, order="C")
    for index in reversed(range(len(_LIFTS))):
        _lift(even, odd, index, -_LIFTS[index])
    picture = np.empty((len(even), even.shape[1] + odd.shape[1], even.shape[2]), np.float32)
    picture[:, ::2], picture[:, 1::2] = even, odd
    return picture


def _lift(even: Floats, odd: Floats, index: int, weight: np.float32) -> None:
    if index % 2:
        changed, around = even, np.concatenate([odd[:, :1], odd, odd[:, -1:]], axis=1)
    else:
        changed, around = odd, np.concatenate([even, even[:, -1:]], axis=1)
    count = changed.shape[1]
    changed += weight * (around[:, :count] + around[:, 1 : count + 1])
