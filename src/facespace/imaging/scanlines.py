"""A piecewise affine map as runs of pixels, so that no step loops over triangles in Python.

Going along a row, the map changes only where the row crosses an edge of the mesh, and there by the
difference between the edge's two triangles. A running sum of those differences gives the map of
every run. Where the mesh folds, its layers add up to f1 - f2 + f3, which meets its neighbors at
both creases: the fold is squeezed into place instead of leaving a torn edge.
"""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats, Indices, Points
from facespace.imaging.mesh import Mesh

# In square pixels. A triangle far thinner than its root gets no slope across its width.
_RIDGE = 1e-7


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs that tile an image in reading order. Pixel x of a run maps to offset + slope * x."""

    first_of_row: Indices  # (height + 1,): every row begins a run
    lengths: Indices
    slopes: Array  # (2, runs) float32, for the source's x and y
    offsets: Array  # (2, runs) float32
    columns: Array  # (width,) float32: 0, 1, 2, ...

    def coordinates(self, top: int, bottom: int) -> Array:
        """The (2, rows, width) source coordinates of the rows from `top` up to `bottom`."""
        band = slice(self.first_of_row[top], self.first_of_row[bottom])
        lengths, shape = self.lengths[band], (2, bottom - top, -1)
        coordinates = self.slopes[:, band].repeat(lengths, axis=1).reshape(shape)
        coordinates *= self.columns
        coordinates += self.offsets[:, band].repeat(lengths, axis=1).reshape(shape)
        return coordinates


class Raster:
    """A mesh laid over the pixels with its vertices at given places. It serves any source shape."""

    def __init__(self, mesh: Mesh, vertices: Points) -> None:
        width, height = mesh.size
        self._mesh = mesh
        self._corners = np.ascontiguousarray(mesh.triangles.T)
        self._weights, folds = _affine_weights(vertices.T.take(self._corners, axis=1))
        self._sides, starts, self._crossed = _crossings(mesh, vertices)
        self._lengths = np.diff(starts, append=width * height)
        self._first_of_row = starts.searchsorted(np.arange(height + 1) * width)
        self._columns = np.arange(width, dtype=np.float32)
        self._rows = (starts // width).astype(np.float32)
        # Without folds one triangle covers each run, and its number is all that must be summed.
        self._covering = None if folds else self._sum_along(np.arange(len(mesh.triangles) + 1))

    def runs(self, base: Floats, shifts: Points) -> Runs:
        """The map p -> base(p) + shift(p), with the vertices' `shifts` spread over the triangles.

        Outside the mesh there is no shift.
        """
        maps = np.zeros((3, 2, len(self._mesh.triangles) + 1))
        corner_shifts = shifts.T.take(self._corners, axis=1)
        np.einsum("kct,dct->kdt", self._weights, corner_shifts, out=maps[..., 1:])
        if self._covering is None:
            per_run = (self._sum_along(maps) + base.T[..., None]).astype(np.float32)
        else:
            table = (maps + base.T[..., None]).astype(np.float32)
            # Between two crossings at one pixel lies an empty run, whose sum names no triangle.
            per_run = table.take(self._covering, axis=2, mode="clip")
        slopes, offsets, constants = per_run
        offsets *= self._rows
        offsets += constants
        return Runs(self._first_of_row, self._lengths, slopes, offsets, self._columns)

    def _sum_along(self, values: Array) -> Array:
        """Each run's signed sum of the values of its triangles; entry 0 is for the outside."""
        entered, left = self._sides
        steps = values.take(entered, axis=-1) - values.take(left, axis=-1)
        sums = steps.take(self._crossed, axis=-1)
        return sums.cumsum(axis=-1, out=sums)


def _affine_weights(corners: Floats) -> tuple[Floats, bool]:
    """Weights that turn values at (2, 3, t) corners into (a, b, c) of a x + b y + c, as (3, 3, t),
    and whether any triangle folds. It is a ridge regression, so flat triangles stay finite.
    """
    center = corners.sum(axis=1, keepdims=True) / 3
    centered = corners - center
    dx, dy = corners[:, (2, 0, 1)] - corners[:, (1, 2, 0)]
    doubled_area = dx[0] * dy[1] - dy[0] * dx[1]
    spread = (centered**2).sum(axis=(0, 1))
    weights = np.empty((3, *dx.shape))
    weights[0], weights[1] = -dy, dx
    weights[:2] = doubled_area * weights[:2] + 3 * _RIDGE * centered
    weights[:2] /= doubled_area**2 + 3 * _RIDGE * (spread + _RIDGE)
    weights[2] = 1 / 3 - (weights[:2] * center).sum(axis=0)
    return weights, bool(doubled_area.min() <= _RIDGE)


def _crossings(mesh: Mesh, vertices: Points) -> tuple[Indices, Indices, Indices]:
    """The triangles entered and left at each edge when going right, as (2, edges + 1), and then
    in reading order the first pixel after each crossing, and its edge. Edge 0 starts a row.
    """
    width, height = mesh.size
    ends, sides = mesh.edges
    (x0, x1), (y0, y1) = vertices.T.take(ends, axis=1)
    first, last = np.ceil([np.minimum(y0, y1), np.maximum(y0, y1)]).clip(0, height).astype(np.intp)
    counts = last - first
    rows = np.arange(counts.sum()) + (last - counts.cumsum()).repeat(counts)
    slopes = (x1 - x0) / np.where(counts, y1 - y0, 1)
    x = (rows - y0.repeat(counts)) * slopes.repeat(counts) + x0.repeat(counts)
    pixels = rows * width + np.ceil(x).clip(0, width).astype(np.intp)
    # One sort of plain integers, with the edge in the low bits, is faster than an argsort.
    bits = len(counts).bit_length()
    edges = np.arange(1, len(counts) + 1).repeat(counts)
    keys = np.concatenate([np.arange(height) * width << bits, pixels << bits | edges])
    keys.sort()
    rightward = np.zeros((2, len(counts) + 1), np.intp)
    rightward[:, 1:] = np.where(y1 < y0, sides, sides[::-1])
    return rightward, keys >> bits, keys & ((1 << bits) - 1)
