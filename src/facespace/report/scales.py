"""A chart's axis: its range, its ticks and where a value falls on it."""

import math
from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats
from facespace.report.document import Axis, Values

MOST_STEPS = 6
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True)
class Scale:
    """Runs from `low` to `high`, in powers of ten on a log axis. `whole` keeps ticks integral."""

    axis: Axis
    low: float
    high: float
    whole: bool

    def share(self, values: Values) -> Floats:
        """How far along the axis each value lies, from 0 to 1. NaN where it has no place."""
        return (_position(self.axis, values) - self.low) / (self.high - self.low)

    def spanning(self, length: float) -> "Scale":
        """The same scale with this length, about the same middle."""
        middle = (self.low + self.high) / 2
        return Scale(self.axis, middle - length / 2, middle + length / 2, self.whole)

    def ticks(self) -> list[tuple[float, str]]:
        """Round values within the range, each with its text."""
        if self.axis.log:
            return self._log_ticks()
        step = _round_step((self.high - self.low) / MOST_STEPS)
        step = max(step, 1) if self.whole and not self.axis.percent else step
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [(i * step, self._text(i * step)) for i in range(first, last + 1)]

    def _log_ticks(self) -> list[tuple[float, str]]:
        decades = self.high - self.low
        powers = range(math.floor(self.low), math.ceil(self.high) + 1, math.ceil(decades / 7))
        leads = (1,) if decades > 2.6 else (1, 2, 5) if decades > 0.8 else range(1, 10)
        values = [lead * 10.0**power for power in powers for lead in leads]
        return [(v, self._text(v)) for v in values if -1e-9 <= self.share([v])[0] <= 1 + 1e-9]

    def _text(self, value: float) -> str:
        if self.axis.percent:
            return f"{value * 100:.6g}%".replace("-", MINUS)
        if value == 0 or 1e-3 <= abs(value) < 1e5:
            return f"{value:,.6g}".replace("-", MINUS)
        digits, power = f"{value:.4e}".split("e")
        lead = f"{float(digits):g}\N{MULTIPLICATION SIGN}".replace("-", MINUS)
        return f"{lead if float(digits) != 1 else ''}10{str(int(power)).translate(SUPERSCRIPTS)}"


def fit_scale(axis: Axis, values: Array, margin: float = 0.04) -> Scale:
    """A scale that holds the values, with a margin at each end that the axis leaves open."""
    positions = _position(axis, values)
    positions = positions[np.isfinite(positions)]
    least, most = (positions.min(), positions.max()) if len(positions) else (0.0, 1.0)
    low = least if axis.low is None else _position(axis, [axis.low])[0]
    high = most if axis.high is None else _position(axis, [axis.high])[0]
    if high - low <= 1e-9 * abs(high):
        reach = 0.5 if axis.log else abs(high) / 10 or 1
        low, high = (low - reach if axis.low is None else low), max(low, high) + reach
    room = (high - low) * margin
    low, high = low - room * (axis.low is None), high + room * (axis.high is None)
    return Scale(axis, float(low), float(high), bool(np.all(positions == np.round(positions))))


def _position(axis: Axis, values: Values) -> Floats:
    numbers = np.asarray(values, float)
    return np.log10(np.where(numbers > 0, numbers, np.nan)) if axis.log else numbers


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least * (1 - 1e-9))
