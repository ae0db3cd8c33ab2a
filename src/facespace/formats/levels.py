"""Which values stand for black and white, in arrays and in images of more than 8 bits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facespace.arrays import Array, Pixels

_USUAL_WHITES = (1.0, 255.0, 65535.0)
# Resampling overshoots a little.
_OVERSHOOT = 0.1


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and white. `measured` ones came from the data's range."""

    black: float = 0.0
    white: float = 255.0
    measured: bool = False

    def __str__(self) -> str:
        return f"values from {self.black:.5g} to {self.white:.5g} taken as black to white"

    def scaled(self, values: Array) -> Pixels:
        """The values as floats on the scale of 0 to 255."""
        shifted = values.astype(np.float64, order="C") - self.black
        return (shifted * (255 / (self.white - self.black))).astype(np.float32)


class ValueRange(NamedTuple):
    """The lowest and the highest value of a set of images."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "ValueRange":
        return cls(float(values.min()), float(values.max()))

    @classmethod
    def spanning(cls, ranges: Iterable["ValueRange"]) -> "ValueRange":
        return cls.of(np.array(list(ranges)))

    def levels(self) -> Levels:
        """A usual scale, if the values reach a quarter of it. Any other range is stretched."""
        for white in _USUAL_WHITES:
            if self._fits(Levels(0.0, white)) and self.high >= white / 4:
                return Levels(0.0, white)
        if self.high == self.low:
            return Levels()
        return Levels(min(self.low, 0.0), self.high, measured=True)

    def levels_for_model(self, fitted: Levels | None) -> Levels:
        """The scale for a model, whose own faces had the levels `fitted` if not 0 to 1 or 255.

        Dark faces must stay dark, so the values are stretched only if no scale can be theirs.
        """
        if fitted:
            span = fitted.white - fitted.black
            near = fitted.black - span <= self.low and self.high <= fitted.white + span
            if near and (self.high - self.low > span / 50 or self.levels().measured):
                return fitted
        usual = (Levels(0.0, white) for white in _USUAL_WHITES[:2])
        return next(filter(self._fits, usual), self.levels())

    def _fits(self, levels: Levels) -> bool:
        margin = _OVERSHOOT * levels.white
        return -min(margin, 0.4 * self.high) <= self.low and self.high <= levels.white + margin
