"""How many principal axes to keep: those asked for, as far as they stand above rounding."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.linear.center import Center
from facespace.linear.eigenpairs import rank_of
from facespace.linear.rows import Rows


@dataclass(frozen=True)
class AxisLimit:
    """At most `most` axes; with a `share`, only the fewest that hold that much of the variance."""

    most: int
    share: float | None = None

    def count(self, values: Floats, total: float) -> int:
        """The number to keep, given leading eigenvalues that may be too few to hold the share."""
        if self.share is None:
            return self.most
        return min(components_for(values, total, self.share), self.most)


def components_for(variances: Floats, total: float, share: float) -> int:
    """The fewest leading axes that hold this share of the total variance, or all there are."""
    if share >= 1:
        return len(variances)
    # A share that some axes hold exactly must not be missed by rounding.
    reached = np.cumsum(variances) >= share * total * (1 - 1e-12)
    return int(reached.argmax()) + 1 if reached.any() else len(variances)


def check_request(components: int | None, variance: float | None) -> None:
    """Refuse a count or share that makes no sense."""
    if components is not None and variance is not None:
        raise FacespaceError("Give a number of components or a share of the variance, not both.")
    if components is not None and not (isinstance(components, Integral) and components > 0):
        raise FacespaceError(
            f"The number of components must be a whole number of at least 1, not {components!r}."
        )
    if variance is not None and not (isinstance(variance, Real) and 0 < variance <= 1):
        raise FacespaceError(
            f"The share of variance must be above 0 and at most 1, such as 0.95, not {variance}."
        )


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
