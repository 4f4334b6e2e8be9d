"""Histograms and traces that take in any number of rows in the same memory, laid out for SVG."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from iriskit.measurements.rows import Row

_BARS = 30
_BINS = 1000  # a trace has at most twice as many
_MOST_EYES = 4
PANELS = {"pupil_diameter_mm": "pupil diameter (mm)", "openness": "openness"}
_ROWS = (190, 28), (300, 226)  # the bottom and top of each


@dataclass(frozen=True)
class Axis:
    """A range of values, on a range of the picture's coordinates."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, count: int) -> list[tuple[float, str]]:
        step = round_step((self.high - self.low) / count)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self(number * step), f"{number * step:.14g}") for number in steps]


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10 and so on, at any power of ten, that is no smaller."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


@dataclass
class Histogram:
    title: str
    grain: float  # values are counted in steps of this
    counts: Counter[int] = field(default_factory=Counter)

    def add(self, value: float) -> None:
        self.counts[math.floor(value / self.grain)] += 1

    def layout(self) -> dict[str, Any]:
        width = int(round_step(max((max(self.counts) - min(self.counts) + 1) / _BARS, 1)))
        bars: Counter[int] = Counter()
        for step, count in self.counts.items():
            bars[step // width] += count
        size = width * self.grain
        x = Axis(min(bars) * size, (max(bars) + 1) * size, 48, 288)
        y = Axis(0, max(*bars.values(), 3), 112, 8)
        shapes = [
            (x(bar * size), x((bar + 1) * size), min(y(count), 111), count, bar * size)
            for bar, count in sorted(bars.items())
        ]
        return {"title": self.title, "x": x, "y": y, "bars": shapes, "size": size}


@dataclass
class _Bin:
    place: float  # the time of its first frame, or else its number
    ranges: dict[tuple[str, int], tuple[float, float]] = field(default_factory=dict)
    blink: bool = False

    def widen(self, ranges: Iterable[tuple[tuple[str, int], tuple[float, float]]]) -> None:
        for key, (low, high) in ranges:
            before = self.ranges.get(key, (low, high))
            self.ranges[key] = min(low, before[0]), max(high, before[1])


class Trace:
    """A video's measures over time. Neighbouring frames are merged, and keep their extremes."""

    def __init__(self, first: Row) -> None:
        self._column = "frame" if first["time_s"] is None else "time_s"
        self._bins: list[_Bin] = []
        self._size, self._last, self._assumed = 1, first, None
        self.frames = self.seen = self.blinks = 0

    def add(self, row: Row) -> None:
        if not self.frames or row["frame"] != self._last["frame"]:
            if len(self._bins) == 2 * _BINS and self.frames % self._size == 0:
                self._halve()
            if self.frames % self._size == 0:
                place = row[self._column]
                self._bins.append(_Bin(self._bins[-1].place if place is None else place))
            self.frames, self.seen = self.frames + 1, self.seen + (row["status"] == "ok")
            self.blinks += row["blink"] > self._last["blink"]
        self._last, current = row, self._bins[-1]
        current.blink |= bool(row["blink"])
        if row["status"] == "ok" and row["eye"] < _MOST_EYES:
            current.widen(((name, row["eye"]), (row[name], row[name])) for name in PANELS)
            self._assumed = row["assumed_iris_mm"]

    def _halve(self) -> None:
        for first, second in zip(self._bins[::2], self._bins[1::2], strict=True):
            first.widen(second.ranges.items())
            first.blink |= second.blink
        self._bins, self._size = self._bins[::2], 2 * self._size

    def layout(self) -> dict[str, Any]:
        places = [part.place for part in self._bins]
        x = Axis(min(places), max(*places, min(places) + 1e-3), 56, 984)
        edges = [*map(x, places), x.end]
        return {
            "x": x,
            "unit": "frame" if self._column == "frame" else "time (s)",
            "assumed": self._assumed,
            "eyes": sorted({eye for part in self._bins for _, eye in part.ranges}),
            "panels": [
                self._panel(name, edges, *at) for name, at in zip(PANELS, _ROWS, strict=True)
            ],
            "blinks": "".join(
                f"M{left} 0H{max(right, left + 1)}V1H{left}z"
                for part, left, right in zip(self._bins, edges, edges[1:], strict=False)
                if part.blink
            ),
        }

    def _panel(self, name: str, edges: list[float], bottom: int, top: int) -> dict[str, Any]:
        found = [
            (key[1], ends) for b in self._bins for key, ends in b.ranges.items() if key[0] == name
        ]
        values = [value for _, ends in found for value in ends]
        if name == "openness" or not values:
            y = Axis(0, 1, bottom, top)
        else:
            margin = max(0.05 * (max(values) - min(values)), 0.02 * max(values))
            y = Axis(min(values) - margin, max(values) + margin, bottom, top)
        lines = {}
        for eye in sorted({eye for eye, _ in found}):
            steps, is_joined = [], False
            for part, left in zip(self._bins, edges, strict=False):
                if ends := part.ranges.get((name, eye)):
                    steps.append(f"{'L' if is_joined else 'M'}{left} {y(ends[0])}V{y(ends[1])}")
                is_joined = ends is not None  # a frame without the eye is a gap in the line
            lines[eye] = "".join(steps)
        return {"title": PANELS[name], "y": y, "lines": lines}
