"""Smooth fields over an image, held as values at evenly spaced nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facespace.arrays import Floats


@dataclass(frozen=True)
class Lattice:
    """Nodes every `spacing` pixels, from pixel (0, 0) to just beyond a (height, width) image."""

    image_shape: tuple[int, int]
    spacing: int

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.image_shape
        return (height - 1) // self.spacing + 2, (width - 1) // self.spacing + 2

    @cached_property
    def weights(self) -> tuple[Floats, Floats]:
        """Each node row's weight in each pixel row, and the same for columns."""
        down, across = (
            np.maximum(1 - abs(np.arange(pixels) / self.spacing - np.arange(nodes)[:, None]), 0)
            for pixels, nodes in zip(self.image_shape, self.shape, strict=True)
        )
        return down.astype(np.float32), across.astype(np.float32)

    def interpolate(self, nodes: Floats) -> Floats:
        """Bilinear float32 (..., height, width) from (..., rows, columns).

        The arithmetic is elementwise, so every machine gives the same bits.
        """
        height, width = self.image_shape
        wide = self._stretch_rows(nodes.astype(np.float32).swapaxes(-1, -2), width)
        return self._stretch_rows(wide.swapaxes(-1, -2), height)

    def gather(self, pixels: Floats) -> Floats:
        """The transpose of `interpolate`: each node's weighted sum of the pixels around it."""
        down, across = self.weights
        return down @ pixels @ across.T

    def _stretch_rows(self, rows: Floats, count: int) -> Floats:
        rows = np.ascontiguousarray(rows)[..., None, :]
        shares = (np.arange(self.spacing) / self.spacing).astype(np.float32)[:, None]
        between = np.diff(rows, axis=-3) * shares
        between += rows[..., :-1, :, :]
        return between.reshape(*rows.shape[:-3], -1, rows.shape[-1])[..., :count, :]
