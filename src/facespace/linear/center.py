"""The mean and total scatter of rows, measured so that a large offset costs no precision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear import tiles
from facespace.linear.rows import Rows

# Less this, 8-bit pixels have products that float32 sums exactly.
MID_GRAY = np.array(128, np.float32)


@dataclass(frozen=True, eq=False)
class Center:
    """The mean is `origin + offset`. `scatter` sums the squared distances from it."""

    origin: Floats
    offset: Floats
    scatter: float

    @classmethod
    def of(cls, rows: Rows) -> "Center":
        """Measure in one pass, and refuse values that are not finite."""
        eight_bit = rows.dtype == np.uint8
        origin = MID_GRAY if eight_bit else rows.row(0).astype(np.float64)
        totals = rows.sum(lambda block, _: tiles.moments(block, origin, origin.dtype), "Averaging")
        if not np.isfinite(totals).all():
            raise FacespaceError(_not_finite(rows))
        offset = totals[:-1] / len(rows)
        return cls(origin, offset, float(totals[-1] - len(rows) * np.square(offset).sum()))

    @property
    def mean(self) -> Floats:
        return self.origin + self.offset

    def shift(self, rows: Rows, dtype: DTypeLike) -> Floats:
        """The mean, rounded to the precision in which it is taken from these rows."""
        return self.mean.astype(np.result_type(rows.dtype, dtype))

    def remainder(self, shift: Array) -> Floats:
        """The mean of the rows less `shift`."""
        return (self.origin.astype(np.float64) - shift) + self.offset


def _not_finite(rows: Rows) -> str:
    finite = rows.stack(lambda block, _: np.asarray(np.isfinite(block).all(axis=1)))
    if finite.all():
        return "The values are too large to square. Scale them down."
    return (
        f"NaN or infinite values in {np.count_nonzero(~finite)} of the {len(rows)} faces, first "
        f"at index {finite.argmin()}. Remove those faces, or fill in the values."
    )
