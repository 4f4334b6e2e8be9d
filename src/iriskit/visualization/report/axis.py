"""The axis of a chart that is drawn in SVG."""

import math
from dataclasses import dataclass

_ROUNDING_ERROR = 1e-9  # of a step; a tick at the very end of an axis must not be lost to it


@dataclass(frozen=True)
class Axis:
    """The values from `low` to `high`, on the picture's coordinates from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def position(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 2)

    def ticks(self, count: int) -> list[tuple[float, str]]:
        """The positions and labels of round values, at most `count` steps apart in all."""
        step = round_step((self.high - self.low) / count)
        first = math.ceil(self.low / step - _ROUNDING_ERROR)
        last = math.floor(self.high / step + _ROUNDING_ERROR)
        values = [multiple * step for multiple in range(first, last + 1)]
        return [(self.position(value), f"{value:.14g}") for value in values]


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10 and so on, at any power of ten, that is no smaller."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
