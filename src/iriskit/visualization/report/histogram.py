"""A histogram that takes in any number of values without keeping them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from iriskit.visualization.report.axis import Axis, round_step

_MOST_BARS = 30  # about; each is then wide enough to point at
_LOWEST_PEAK = 3  # the count that the axis reaches at least, so that its ticks are whole numbers
# The plot's edges, in the viewBox that `report.html` gives a histogram.
_LEFT = 48
_RIGHT = 288
_BOTTOM = 112
_TOP = 8


class Bar(NamedTuple):
    left: float
    right: float
    top: float
    values: int  # how many
    lowest_value: float


class HistogramLayout(NamedTuple):
    title: str
    x: Axis
    y: Axis
    bars: list[Bar]
    bar_width: float  # in the values' unit


@dataclass
class Histogram:
    title: str
    resolution: float  # values are counted in steps of this
    counts: Counter[int] = field(default_factory=Counter)  # by step

    def add(self, value: float) -> None:
        self.counts[math.floor(value / self.resolution)] += 1

    def layout(self) -> HistogramLayout:
        steps = max(self.counts) - min(self.counts) + 1
        steps_in_a_bar = int(round_step(max(steps / _MOST_BARS, 1)))
        bar_counts: Counter[int] = Counter()
        for step, count in self.counts.items():
            bar_counts[step // steps_in_a_bar] += count

        bar_width = steps_in_a_bar * self.resolution
        x = Axis(min(bar_counts) * bar_width, (max(bar_counts) + 1) * bar_width, _LEFT, _RIGHT)
        y = Axis(0, max(*bar_counts.values(), _LOWEST_PEAK), _BOTTOM, _TOP)
        bars = []
        for index, count in sorted(bar_counts.items()):
            low = index * bar_width
            high = (index + 1) * bar_width
            top = min(y.position(count), _BOTTOM - 1)  # a single value among millions still shows
            bars.append(Bar(x.position(low), x.position(high), top, count, low))
        return HistogramLayout(self.title, x, y, bars, bar_width)
