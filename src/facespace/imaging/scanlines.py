"""A piecewise affine map as runs of pixels, so that no step loops over triangles in Python.

Along one row of one triangle, the map is a straight line in x. Each triangle is cut into such
spans, and the spans are summed with the sign of their triangle. Where the mesh does not fold, one
span covers each pixel. In a fold, the layers add up to f1 - f2 + f3, which meets its neighbors at
both creases: the fold is squeezed into place instead of leaving a torn edge.
"""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats, Indices, Points


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs that tile an image in reading order. Pixel x of a run maps to offset + slope * x."""

    starts: Indices  # (runs + 1,) flat pixel indices; every row begins a run
    slopes: Array  # (2, runs) float32, for the source's x and y
    offsets: Array  # (2, runs) float32
    width: int

    def coordinates(self, top: int, bottom: int) -> Array:
        """The (2, rows, width) source coordinates of the rows from `top` up to `bottom`."""
        first, last = self.starts.searchsorted([top * self.width, bottom * self.width])
        lengths = self.starts[first + 1 : last + 1] - self.starts[first:last]
        shape = (2, bottom - top, self.width)
        coordinates = self.slopes[:, first:last].repeat(lengths, axis=1).reshape(shape)
        coordinates *= np.arange(self.width, dtype=np.float32)
        coordinates += self.offsets[:, first:last].repeat(lengths, axis=1).reshape(shape)
        return coordinates


def scan(
    vertices: Points, triangles: Indices, shifts: Points, base: Floats, size: tuple[int, int]
) -> Runs:
    """The map p -> base(p) + shift(p), with the vertices' `shifts` spread over the triangles."""
    width, height = size
    begin, end, lines = _spans(vertices, triangles, shifts, size)
    row_lines = np.zeros((4, height))
    events = np.concatenate([np.arange(height) * width, begin, end])
    order = events.argsort(kind="stable")
    events = np.append(events[order], width * height)
    sums = np.concatenate([row_lines, lines, -lines], axis=1).take(order, axis=1).cumsum(axis=1)
    kept = np.flatnonzero(events[1:] > events[:-1])
    starts, sums = events[kept], sums.take(kept, axis=1)
    slopes = sums[:2] + base[:, :1]
    offsets = sums[2:] + (base[:, 1:2] * (starts // width) + base[:, 2:])
    starts = np.append(starts, width * height)
    return Runs(starts, slopes.astype(np.float32), offsets.astype(np.float32), width)


def _spans(
    vertices: Points, triangles: Indices, shifts: Points, size: tuple[int, int]
) -> tuple[Indices, Indices, Floats]:
    """Where each span begins and ends, and its (4, spans) slopes and offsets.

    A span of a folded triangle ends before it begins, which gives it its negative sign.
    """
    width, height = size
    rows, rising, falling = _crossings(np.column_stack([vertices, shifts]), triangles, height)
    begin = np.ceil(rising[0]).clip(0, width)
    end = np.ceil(falling[0]).clip(0, width)
    kept = np.flatnonzero(begin != end)
    begin, end, rows = begin[kept], end[kept], rows[kept]
    rising, falling = rising.take(kept, axis=1), falling.take(kept, axis=1)
    slopes = (falling[1:] - rising[1:]) / (falling[0] - rising[0])
    left = np.minimum(begin, end)
    values = rising[1:] + slopes * (left - rising[0])
    # A sliver's slope can be huge, and would swamp the sums. One pixel needs no slope.
    slopes *= abs(end - begin) > 1
    lines = np.concatenate([slopes, values - slopes * left])
    return rows * width + begin.astype(np.intp), rows * width + end.astype(np.intp), lines


def _crossings(table: Floats, triangles: Indices, height: int) -> tuple[Indices, Floats, Floats]:
    """Each row of each triangle, and (x, shift x, shift y) where its two edges cross that row.

    `table` holds (x, y, shift x, shift y) per vertex. A row that meets a triangle crosses one edge
    that rises and one that falls. Both triangles at an edge compute it from its upper end, with
    the same rounding, so no pixel falls between them.
    """
    tails, heads = table[triangles.ravel()], table[np.roll(triangles, -1, axis=1).ravel()]
    rises = heads[:, 1:2] < tails[:, 1:2]
    upper, lower = np.where(rises, heads, tails), np.where(rises, tails, heads)
    first = np.ceil(upper[:, 1]).clip(0, height).astype(np.intp)
    counts = np.ceil(lower[:, 1]).clip(0, height).astype(np.intp) - first
    # Sorted by triangle and then by row, the rising and the falling crossings pair up.
    order = np.lexsort((first, np.arange(len(first)) // 3, ~rises[:, 0]))
    order = order[counts[order] > 0]
    upper, lower, first, counts = upper[order].T, lower[order].T, first[order], counts[order]
    rows = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
    along = (rows - upper[1].repeat(counts)) / (lower[1] - upper[1]).repeat(counts)
    carried = [0, 2, 3]
    crossings = (lower - upper)[carried].repeat(counts, axis=1)
    crossings *= along
    crossings += upper[carried].repeat(counts, axis=1)
    half = len(rows) // 2
    return rows[:half], crossings[:, :half], crossings[:, half:]
