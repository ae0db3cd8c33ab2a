"""Image arithmetic that gives the same bits on every machine.

The decoder's probabilities depend on pixels it has already made, so one differing bit would ruin
the rest of a file. IEEE 754 fixes the result of one addition, multiplication, division or square
root. It does not fix the order of a sum, or `exp` and `log`, or what a library fuses. So whatever
the decoder runs uses only those four operations, one NumPy call each, and sums of whole numbers.

Pictures are float32 (planes, height, width). Offsets are (2, height, width), x then y.
"""

import numpy as np

from facespace.arrays import Array, Floats

_ONE = 127 << 23  # The bits of float32 1.0.


def log_index(values: Floats, bits: int) -> Array:
    """About log2(values) * 2**bits, rounded down, read from the float's own bits."""
    return (np.asarray(values, np.float32).view(np.int32) - _ONE) >> (23 - bits)


def from_log_index(indices: Array | int, bits: int) -> Floats:
    """The least float32 that has this `log_index`."""
    return np.asarray((np.asarray(indices, np.int32) << (23 - bits)) + _ONE).view(np.float32)


def combination(weights: Floats, axes: Floats) -> Floats:
    """`weights @ axes`, added up in order."""
    total = np.zeros(axes.shape[1:], np.float32)
    for index in np.flatnonzero(weights):
        total += np.float32(weights[index]) * axes[index]
    return total


def plane_sum(picture: Floats) -> Floats:
    """The sum over the first axis, added up in order."""
    return sum(picture[1:], picture[0])


def _padded(picture: Floats) -> Floats:
    """With the edge repeated once on each side; several times as fast as `np.pad`."""
    rows = np.concatenate([picture[..., :1, :], picture, picture[..., -1:, :]], axis=-2)
    return np.concatenate([rows[..., :1], rows, rows[..., -1:]], axis=-1)


def blur(picture: Floats) -> Floats:
    """Smoothed with weights 1, 2, 1 each way."""
    padded = _padded(picture)
    for _ in range(2):
        padded = padded[..., 1:, :] + padded[..., :-1, :]
        padded = padded[..., 1:] + padded[..., :-1]
    padded *= np.float32(1 / 16)
    return padded


def slopes(picture: Floats) -> Floats:
    """The change per pixel along x and along y, stacked on a new first axis."""
    padded = _padded(picture)
    both = np.empty((2, *picture.shape), np.float32)
    np.subtract(padded[..., 1:-1, 2:], padded[..., 1:-1, :-2], out=both[0])
    np.subtract(padded[..., 2:, 1:-1], padded[..., :-2, 1:-1], out=both[1])
    both *= np.float32(0.5)
    return both


def positions(offsets: Floats) -> tuple[Floats, Floats]:
    """Each pixel's x and y plus its offset."""
    height, width = offsets.shape[1:]
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    return offsets[0] + x, offsets[1] + y


def resample(picture: Floats, offsets: Floats) -> Floats:
    """Each pixel read bilinearly from where its offset points; the edge is replicated."""
    count, height, width = picture.shape
    x, y = positions(offsets)
    x, y = x.clip(0, width - 1), y.clip(0, height - 1)
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    stride = width + 2
    corner = top.astype(np.intp) * stride + left.astype(np.intp) + (stride + 1)
    flat = _padded(picture).reshape(count, -1)
    upper, right, lower, far = (
        flat.take(corner + shift, axis=1, mode="clip") for shift in (0, 1, stride, stride + 1)
    )
    upper += (right - upper) * x
    lower += (far - lower) * x
    upper += (lower - upper) * y
    return upper


def inverse(offsets: Floats, rounds: int = 4) -> Floats:
    """The offsets that undo these, by fixed-point iteration."""
    undone = -offsets
    for _ in range(rounds):
        undone = -resample(offsets, undone)
    return undone
