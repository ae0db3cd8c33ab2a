"""Contact sheets on which a misplaced landmark shows."""

from pathlib import Path

import numpy as np

from facespace.arrays import Pixels, Points, to_uint8
from facespace.formats.images import encode_png
from facespace.formats.outputs import Outputs
from facespace.imaging.drawing import as_rgb, draw_points
from facespace.imaging.montage import montage
from facespace.imaging.resample import scaled_points, warp_affine

_SIDE = 220
_LETTERS = 30
_COLUMNS = 8
_PER_SHEET = 48


def marked_thumbnail(pixels: Pixels, scale: float, points: Points | None) -> Pixels:
    """A square around the points, with them drawn on. `pixels` is the photo at `scale`."""
    spanning: Points = np.array([(0, 0), pixels.shape[1::-1]]) - 0.5
    if points is not None and np.isfinite(points).any():
        spanning = points = scaled_points(points, scale)
    low, high = np.nanmin(spanning, axis=0), np.nanmax(spanning, axis=0)
    zoom = _SIDE / max(1.3 * (high - low).max(), 16)
    shift = (_SIDE - 1 - zoom * (low + high)) / 2
    matrix = np.column_stack([zoom * np.eye(2), shift])
    square = to_uint8(warp_affine(pixels, matrix, (_SIDE, _SIDE)))
    return as_rgb(square) if points is None else draw_points(square, points * zoom + shift)


class ContactSheets:
    """Writes thumbnails a sheet at a time, in a folder that is never read as faces."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._thumbnails: list[Pixels] = []
        self._captions: list[str] = []
        self._pages: list[Path] = []

    def add(self, thumbnail: Pixels, caption: str) -> None:
        self._thumbnails.append(thumbnail)
        # Names differ at their ends.
        self._captions.append(caption if len(caption) <= _LETTERS else f"...{caption[-_LETTERS:]}")
        if len(self._captions) == _PER_SHEET:
            self.finish()

    def finish(self) -> list[Path]:
        """Write what is waiting, and return every sheet so far."""
        if self._captions:
            columns = min(_COLUMNS, len(self._captions))
            sheet = montage(self._thumbnails, columns=columns, captions=self._captions)
            name = f"_sheets/contact-sheet-{len(self._pages) + 1}.png"
            self._pages.append(self._outputs.write(name, encode_png(sheet)))
            self._thumbnails, self._captions = [], []
        return self._pages
