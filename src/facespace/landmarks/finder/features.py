"""What a finder sees around a point: edges in eight directions, and color, at four scales.

Everything is 8-bit and in planes of four channels, which OpenCV filters and samples fastest.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from facespace.arrays import Array, Indices, Pixels, Points, to_uint8

# The longer side of the mean shape in a finder's frame, in pixels.
SHAPE_SIDE = 340
LEVELS = 4
# A point is described by a coarse grid and a fine one, with this many cells a side.
_GRIDS = (3, 4)
_CELL = 2.5
_DIRECTIONS = np.arange(8) * np.pi / 4
_CHANNELS = len(_DIRECTIONS) + 4
WIDTH = _CHANNELS * sum(side**2 for side in _GRIDS)

# Added to the brightness, so that noise in deep shadow counts as neither edge nor color.
_DARK = 20
_LOGS = np.log(np.arange(256, dtype=np.float32) + _DARK)
# A gradient is looked up in a table that has this many entries to either side of zero.
_TABLE_REACH = 64


def describe(crop: Pixels) -> list[list[Pixels]]:
    """The planes of an 8-bit gray or RGB crop at each level. A level has half the size of the last.

    Edges are relative to the contrast around them, and colors to the middle of the crop.
    """
    planes = _edges(crop)
    colors = _colors(cv2.pyrDown(crop))
    levels = [[*(cv2.GaussianBlur(plane, (5, 5), 1.1) for plane in planes), cv2.pyrUp(colors)]]
    planes = [*map(cv2.pyrDown, planes), colors]
    for _ in range(1, LEVELS):
        levels.append([cv2.GaussianBlur(plane, (3, 3), 0.8) for plane in planes])
        planes = list(map(cv2.pyrDown, planes))
    return levels


def coarse_edges(image: Pixels) -> Pixels:
    """Edges in four directions at half the size, whichever side is the brighter."""
    one_way, other_way = _edges(image)
    return cv2.pyrDown(cv2.add(one_way, other_way))


def edges_at(image: Pixels, points: Points) -> Pixels:
    """The (p, 128) edges on a grid around each of (p, 2) points. A missing point has none."""
    planes = [cv2.GaussianBlur(plane, (5, 5), 1.3) for plane in _edges(to_uint8(image))]
    # The fine grid alone: the level of the coarse one is left empty.
    edges = sample([planes, []], (1, 0), np.nan_to_num(points)[:, None])[:, 0]
    return edges * ~np.isnan(points[:, :1])


def sample(
    described: list[list[Pixels]], levels: Sequence[int], points: Points, turns: Array | None = None
) -> Pixels:
    """The (p, k, WIDTH) features at (p, k, 2) points. `turns` are k complex factors of the grid."""
    places = np.ascontiguousarray(points, np.float32).view(np.complex64)
    parts = []
    for level, side in zip(levels, _GRIDS, strict=True):
        steps = _CELL * (np.arange(side) - (side - 1) / 2)
        grid = (steps + 1j * steps[:, None]).ravel() * (1 if turns is None else turns[:, None])
        cells = places * np.float32(0.5**level) + grid.astype(np.complex64)
        pairs = cells.view(np.float32).reshape(len(points), -1, 2)
        for plane in described[level]:
            values = cv2.remap(plane, pairs, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            parts.append(values.reshape(*points.shape[:2], -1))
    return np.concatenate(parts, axis=2)


def mirror_order() -> Indices:
    """The order that turns a point's features into those of the mirror image."""
    channels = np.r_[(4 - np.arange(8)) % 8, 8:_CHANNELS]
    order, first = [], 0
    for side in _GRIDS:
        numbers = first + np.arange(_CHANNELS * side**2).reshape(-1, side, side, 4)
        mirrored = numbers.transpose(0, 3, 1, 2).reshape(_CHANNELS, side, side)[channels, :, ::-1]
        order.append(mirrored.reshape(-1, 4, side, side).transpose(0, 2, 3, 1).ravel())
        first += numbers.size
    return np.concatenate(order)


def _edges(crop: Pixels) -> list[Pixels]:
    gray = crop if crop.ndim == 2 else cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    logs = cv2.LUT(gray, _LOGS)
    across, down = cv2.Sobel(logs, -1, 1, 0), cv2.Sobel(logs, -1, 0, 1)
    strength = cv2.magnitude(across, down)
    coarse = cv2.resize(strength, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    contrast = cv2.GaussianBlur(coarse, (0, 0), 2.5) + 0.3 * _middle(coarse, 2).mean() + 1e-2
    # Strong edges level off, so that no pixel outweighs its neighbors.
    strength += cv2.resize(3 * contrast, gray.shape[::-1])
    for slope in across, down:
        np.divide(slope, strength, out=slope)
        slope += 1
        slope *= _TABLE_REACH
    return [cv2.remap(table, across, down, cv2.INTER_NEAREST) for table in _direction_tables()]


@cache
def _direction_tables() -> list[Pixels]:
    """For each gradient (down, across), how much of it each direction gets."""
    down, across = np.indices((2 * _TABLE_REACH + 1,) * 2)[..., None] / _TABLE_REACH - 1
    along = across * np.cos(_DIRECTIONS) + down * np.sin(_DIRECTIONS)
    shares = to_uint8(400 * (along - 0.7 * np.hypot(across, down)) / 0.3)
    return [shares[..., :4].copy(), shares[..., 4:].copy()]


def _colors(crop: Pixels) -> Pixels:
    """Brightness, two hues, and how like the middle's color a pixel is. On a face that is skin."""
    rgb = crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)
    brightness, *hues = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    weight = 10 / (brightness + np.float32(_DARK))
    parts = [cv2.LUT(brightness, _LOGS), *((hue - np.float32(128)) * weight for hue in hues)]
    parts = [part - np.median(_middle(part, 4)[::2, ::2]) for part in parts]
    likeness = 255 * np.exp(-2 * (parts[0] ** 2 + parts[1] ** 2 + parts[2] ** 2))
    parts = [128 + 127 * part / (1 + abs(part)) for part in parts]
    return cv2.merge([cv2.convertScaleAbs(part) for part in (*parts, likeness)])


def _middle(plane: Array, share: int) -> Array:
    """The middle of a plane, with 1 / `share` of its width and height."""
    top, left = (length * (share - 1) // (2 * share) for length in plane.shape)
    return plane[top : len(plane) - top, left : plane.shape[1] - left]
