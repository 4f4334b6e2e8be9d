"""Histograms that take in any number of values without keeping them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from iriskit.measurements.rows import Row
from iriskit.visualization.report.axis import Axis, round_step

_MOST_BARS = 30  # about; each is then wide enough to point at
_LOWEST_PEAK = 3  # the count that the axis reaches at least, so that its ticks are whole numbers
_FULLY_OPEN = 0.999  # an openness of exactly 1 is counted as this, or it would get a bar beyond 1
# The plot's edges, in the viewBox that `summary.html` gives a histogram.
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
    total: int  # how many values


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
        return HistogramLayout(self.title, x, y, bars, bar_width, self.counts.total())


class EyeHistograms:
    """Those of the eyes in stills. Each counts in steps much finer than its usual bars."""

    def __init__(self, mm_per_pixel: object) -> None:
        # With a measured scale, the step is a tenth of a pixel, whatever size the animal has.
        step_mm = mm_per_pixel / 10 if isinstance(mm_per_pixel, float | int) else 0.02
        self._confidence = Histogram("confidence", resolution=0.002)
        self._iris_radius = Histogram("iris radius (pixels)", resolution=0.5)
        self._pupil_mm = Histogram("pupil diameter (mm)", resolution=step_mm)
        self._pupil_pixels = Histogram("pupil diameter (pixels)", resolution=0.5)
        self._openness = Histogram("openness", resolution=0.01)

    def add(self, row: Row) -> None:
        if row.confidence is not None:
            self._confidence.add(row.confidence)
        if row.limbus is not None:
            self._iris_radius.add(row.limbus.radius)
        if row.pupil_diameter_mm is not None:
            self._pupil_mm.add(row.pupil_diameter_mm)
        if row.pupil_diameter is not None:
            self._pupil_pixels.add(row.pupil_diameter)
        if row.openness is not None:
            self._openness.add(min(row.openness, _FULLY_OPEN))

    def layouts(self) -> list[HistogramLayout]:
        pupil = self._pupil_mm if self._pupil_mm.counts else self._pupil_pixels
        in_order = self._confidence, self._iris_radius, pupil, self._openness
        return [histogram.layout() for histogram in in_order if histogram.counts]
