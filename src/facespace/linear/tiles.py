"""Products of one block of rows less a shift, converted tile by tile so that no copy of it is made.

A shift is anything that broadcasts to the block. It is subtracted before any rounding.
"""

from itertools import combinations_with_replacement, pairwise, product
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from facespace.arrays import Array, Floats
from facespace.parallel import spread

Tile: TypeAlias = tuple[slice, slice]

# 1024 products of integers up to 128 sum to at most 2**24, so float32 holds every partial sum.
EXACT_TERMS = 1024
TILE_SIDE = 1024
# A smaller tile is not worth handing to a thread.
SMALLEST_TILE = 2**18


def project(block: Array, shift: Array, axes: Floats) -> Floats:
    """`(block - shift) @ axes.T` as float64, multiplied in the precision of `axes`."""
    if block.size <= SMALLEST_TILE:
        return (_shifted(block, shift, axes.dtype) @ axes.T).astype(np.float64)
    shifts = np.broadcast_to(shift, block.shape)
    scores = np.zeros((len(block), len(axes)))
    spread(
        lambda tile: _shifted(block[tile], shifts[tile], axes.dtype) @ axes[:, tile[1]].T,
        _tiles(block),
        lambda tile, part: _add(scores[tile[0]], part),
    )
    return scores


def combine(weights: Floats, block: Array, shift: Array) -> Floats:
    """`weights @ (block - shift)`, in the precision of `weights`."""
    shifts = np.broadcast_to(shift, block.shape)
    rows = np.empty((len(weights), block.shape[1]), weights.dtype)

    def fill(columns: slice) -> None:
        for span in _spans(len(block), TILE_SIDE):
            tile = _shifted(block[span, columns], shifts[span, columns], weights.dtype)
            if span.start:
                rows[:, columns] += weights[:, span] @ tile
            else:
                np.matmul(weights[:, span], tile, out=rows[:, columns])

    spread(fill, _spans(block.shape[1], _tile_width(block)), lambda *_: None)
    return rows


def moments(block: Array, shift: Array, dtype: DTypeLike) -> Floats:
    """The column sums of `block - shift`, followed by the sum of all its squares."""
    shifts = np.broadcast_to(shift, block.shape)
    totals = np.zeros(block.shape[1] + 1)

    def measure(tile: Tile) -> tuple[Floats, float]:
        with np.errstate(invalid="ignore", over="ignore"):
            values = _shifted(block[tile], shifts[tile], dtype)
            return np.ones(len(values), dtype) @ values, np.vecdot(values, values).sum(dtype=float)

    def record(tile: Tile, part: tuple[Floats, float]) -> None:
        totals[tile[1]] += part[0]
        totals[-1] += part[1]

    with np.errstate(invalid="ignore", over="ignore"):
        spread(measure, _tiles(block), record)
    return totals


def cross(block: Array, shift: Array, dtype: DTypeLike) -> Floats:
    """`(block - shift).T @ (block - shift)`, multiplied in `dtype` and summed in float64.

    Only the upper triangle is sure to be filled, until `mirror` is called.
    """
    shifts = np.broadcast_to(shift, block.shape)
    result = np.zeros((block.shape[1], block.shape[1]))

    def multiply(job: tuple[Tile, slice]) -> Floats:
        (left, right), span = job
        first = _shifted(block[span, left], shifts[span, left], dtype)
        # Given one array twice, NumPy computes only half of the symmetric product.
        second = (
            first if left == right else _shifted(block[span, right], shifts[span, right], dtype)
        )
        # It then copies that half down the columns, which is slow at a stride of a power of two.
        room = np.empty((first.shape[1], second.shape[1] // 32 * 32 + 48), dtype)
        return np.matmul(first.T, second, out=room[:, : second.shape[1]])

    pairs = combinations_with_replacement(_spans(len(result), TILE_SIDE), 2)
    jobs = list(product(pairs, _spans(len(block), EXACT_TERMS)))
    spread(multiply, jobs, lambda job, part: _add(result[job[0]], part), heavy=len(result) > 256)
    return result


def mirror(matrix: Floats) -> Floats:
    """Complete a sum of results of `cross`, in place."""
    for left, right in combinations_with_replacement(_spans(len(matrix), TILE_SIDE), 2):
        if left != right:
            matrix[right, left] = matrix[left, right].T
    return matrix


def _shifted(values: Array, shift: Array, dtype: DTypeLike) -> Floats:
    if values.dtype == dtype:
        return values - shift
    # Quicker than a subtraction that converts as it goes.
    shifted = values.astype(np.promote_types(values.dtype, dtype))
    shifted -= shift
    return shifted.astype(dtype, copy=False)


def _add(target: Floats, part: Floats) -> None:
    target += part


def _tiles(block: Array) -> list[Tile]:
    height = max(TILE_SIDE, SMALLEST_TILE // max(block.shape[1], 256) * 2)
    return list(product(_spans(len(block), height), _spans(block.shape[1], _tile_width(block))))


def _tile_width(block: Array) -> int:
    return max(TILE_SIDE, SMALLEST_TILE // len(block))


def _spans(length: int, most: int) -> list[slice]:
    """Slices of about equal length, up to `most`; one, or an even number to share out."""
    count = -(-length // most)
    count += count % 2 if count > 1 else 0
    return [slice(a * length // count, b * length // count) for a, b in pairwise(range(count + 1))]
