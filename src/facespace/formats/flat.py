"""Fold a matrix of flattened faces back into images."""

from math import isqrt
from typing import Literal

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError

Order = Literal["C", "F"]
_SHORTEST_SIDE = 2
# Neighboring pixels of a picture differ by less than this share of what distant ones do.
_SMOOTH = 0.8


def unflatten(
    matrix: Array, name: str, order: Order, size: tuple[int, int] | None, count: int | None = None
) -> Array:
    """(faces, height, width) from faces in rows or in columns.

    `order` is "F" where each face runs down its columns, as in MATLAB. `count` is the number of
    faces, if a vector of labels tells it.
    """
    layouts = [matrix, matrix.T]
    layouts = [rows for rows in layouts if len(rows) == count] or layouts
    fitting = [rows for rows in layouts if size and rows.shape[1] == size[0] * size[1]]
    if size and fitting:
        run, across = size if order == "C" else size[::-1]
        rows = min(fitting, key=lambda rows: _roughness(rows, run))
        if _roughness(rows, across) < _SMOOTH * _roughness(rows, run):
            raise FacespaceError(
                f"{name}: at {size[0]}x{size[1]} the faces come out scrambled. "
                f"The width comes first: give --size {size[1]}x{size[0]}."
            )
    else:
        rows = _square_layout(layouts, name, order)
        run = across = isqrt(rows.shape[1])
    faces = rows.reshape(len(rows), across, run)
    return faces if order == "C" else faces.transpose(0, 2, 1)


def _roughness(rows: Array, lag: int) -> float:
    """How much values `lag` apart differ, as a share of how much any two do."""
    sample = rows[:: max(1, len(rows) // 64), :100_000].astype(np.float64)
    if lag >= sample.shape[1]:
        return np.inf
    shuffled = sample[:, np.random.default_rng(0).permutation(sample.shape[1])]
    usual = np.abs(sample - shuffled).mean()
    return float(np.abs(sample[:, lag:] - sample[:, :-lag]).mean() / usual) if usual else 1.0


def _best_run(rows: Array) -> tuple[float, int]:
    """The roughness and length of the line of pixels that makes the best picture."""
    length = rows.shape[1]
    runs = [run for run in range(isqrt(length // 4) + 1, 2 * isqrt(length) + 1) if not length % run]
    scored = [(max(_roughness(rows, 1), _roughness(rows, run)), run) for run in runs]
    return min(scored, default=(np.inf, 0))


def _square_layout(layouts: list[Array], name: str, order: Order) -> Array:
    # 400 faces in columns could pass for 20x20 pixels, so a square length alone is no proof.
    roughness, run, likely = min(((*_best_run(rows), rows) for rows in layouts), key=lambda t: t[0])
    squares = [
        (_roughness(rows, side), rows)
        for rows in sorted(layouts, key=len)
        if (side := isqrt(rows.shape[1])) >= _SHORTEST_SIDE and side * side == rows.shape[1]
    ]
    for square_roughness, rows in squares:
        if roughness >= _SMOOTH or (rows is likely and _SMOOTH * square_roughness <= roughness):
            return rows
    hint = "--size WIDTHxHEIGHT"
    if roughness < _SMOOTH:
        sides = (run, likely.shape[1] // run)
        hint = "--size {}x{}, it seems".format(*(sides if order == "C" else sides[::-1]))
    raise FacespaceError(
        f"{name} holds flattened faces of {likely.shape[1]:,} values that are not square, "
        f"so their size is unknown. Give it: {hint}."
    )
