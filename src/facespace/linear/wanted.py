"""How many principal axes to keep."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError


@dataclass(frozen=True)
class Wanted:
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
