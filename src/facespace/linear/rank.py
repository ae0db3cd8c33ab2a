"""Which principal axes are real, and which only rounding."""

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.linear.center import Center
from facespace.linear.ritz import rank_of
from facespace.linear.rows import Rows

ALL_THE_SAME = "The faces are all the same. Give at least two that differ."


def rank_above_rounding(values: Floats, rows: Rows, center: Center | None) -> int:
    """How many eigenvalues stand above our rounding and, given `center`, that of stored floats."""
    rank = rank_of(values, min(rows.shape))
    if not rank:
        raise FacespaceError(ALL_THE_SAME)
    if center is None or rows.dtype not in (np.float32, np.float64):
        return rank
    mean_square = np.square(center.mean).mean() + center.scatter / np.prod(rows.shape)
    # The largest eigenvalue that independent rounding errors give, with a margin.
    noise = (0.4 * float(np.finfo(rows.dtype).eps) * np.sqrt(rows.shape).sum()) ** 2 * mean_square
    return max(1, int(np.count_nonzero(values[:rank] > noise)))
