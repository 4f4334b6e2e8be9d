"""Lay out a trace for `trace.svg`. Across, the plot runs from 0 to 100, in percent of its width."""

import itertools
from typing import NamedTuple, get_args

from iriskit.visualization.report.axis import Axis
from iriskit.visualization.report.measure import Measure
from iriskit.visualization.report.trace import Bin, Mark, Range, Trace

_FULL_WIDTH = 100
_NARROWEST_MARK = 0.25  # of that; a single frame among thousands still shows
_SHORTEST_SPAN = 1e-3  # seconds or frames; a single frame needs an axis too
_MARGIN_OF_SPREAD = 0.05  # the room above and below a line, as a share of its range
_MARGIN_OF_PEAK = 0.02  # or at least of its peak, so that a steady line does not look wild
_LEAST_SHARE_IN_MM = 0.5  # of the pupil's sizes; with fewer, pixels show more of the recording
# Pixels, from the top down.
_TITLE_HEIGHT = 34
_PUPIL_HEIGHT = 170
_OPENNESS_HEIGHT = 64
_LANE_HEIGHT = 36


class Quantity(NamedTuple):
    column: str
    title: str
    decimals: int
    is_share: bool = False  # whether its axis always runs from 0 to 1


_PUPIL_IN_MM = Quantity("pupil_diameter_mm", "pupil diameter (mm)", decimals=2)
_PUPIL_IN_PIXELS = Quantity("pupil_diameter", "pupil diameter (pixels)", decimals=1)
_OPENNESS = Quantity("openness", "openness", decimals=2, is_share=True)


class Panel(NamedTuple):
    quantity: Quantity
    y: Axis
    lines: dict[int, str]  # SVG path data, by the eye's number
    measures: dict[int, Measure]


class Lane(NamedTuple):
    """A strip that shows when an eye blinked, was closed, or was lost."""

    eye: int
    name: str
    top: int
    marks: dict[Mark, str]  # SVG path data, of height 1


class TracePlot:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        starts = [one.start for one in trace.bins]
        earliest = min(starts)
        span = max(starts) - earliest
        last_bin = span / max(len(starts) - 1, 1)  # taken to be as long as the others
        self.x = Axis(earliest, earliest + max(span + last_bin, _SHORTEST_SPAN), 0, _FULL_WIDTH)
        self.x_title = "time (s)" if trace.is_timed else "frame"
        self.bottom = 0  # of the lowest lane
        self._lefts = [self.x.position(start) for start in starts]
        self._eyes = sorted(trace.sides) or [0]
        self.panels = [self._add_panel(quantity) for quantity in self._quantities()]
        self.lanes = [self._add_lane(eye) for eye in self._eyes]
        is_in_mm = any(panel.quantity == _PUPIL_IN_MM for panel in self.panels)
        self.assumed_iris_mm = trace.assumed_iris_mm if is_in_mm else None

    def readings(self) -> dict[str, object]:
        """What `trace_values.js` shows under the pointer. Each list has an item for each bin."""
        bins = self.trace.bins
        eyes = []
        for lane in self.lanes:
            states = [_state(one, lane.eye) for one in bins]
            values = [self._values(panel.quantity, lane.eye) for panel in self.panels]
            eyes.append({"name": lane.name, "states": states, "values": values})
        return {
            "lefts": self._lefts,
            "frames": [one.frame for one in bins],
            "frameCount": self.trace.frames,
            "times": [round(one.start, 3) for one in bins] if self.trace.is_timed else None,
            "titles": [panel.quantity.title for panel in self.panels],
            "eyes": eyes,
        }

    def _values(self, quantity: Quantity, eye: int) -> list[str]:
        return [_range_text(extremes, quantity) for extremes in self._ranges(quantity, eye)]

    def _quantities(self) -> list[Quantity]:
        """Those that were measured."""
        is_in_mm = self._count(_PUPIL_IN_MM) >= _LEAST_SHARE_IN_MM * self._count(_PUPIL_IN_PIXELS)
        pupil = _PUPIL_IN_MM if is_in_mm else _PUPIL_IN_PIXELS
        return [quantity for quantity in (pupil, _OPENNESS) if self._count(quantity)]

    def _count(self, quantity: Quantity) -> int:
        return sum(measure.count for measure in self._measures(quantity).values())

    def _measures(self, quantity: Quantity) -> dict[int, Measure]:
        return {eye: self.trace.measures[quantity.column, eye] for eye in self._eyes}

    def _ranges(self, quantity: Quantity, eye: int) -> list[Range | None]:
        return [one.ranges.get((quantity.column, eye)) for one in self.trace.bins]

    def _add_panel(self, quantity: Quantity) -> Panel:
        top = self.bottom + _TITLE_HEIGHT
        self.bottom = top + (_OPENNESS_HEIGHT if quantity.is_share else _PUPIL_HEIGHT)
        measures = self._measures(quantity)
        low, high = (0, 1) if quantity.is_share else _with_margins(list(measures.values()))
        y = Axis(low, high, self.bottom, top)
        lines = {eye: _line_path(self._lefts, self._ranges(quantity, eye), y) for eye in self._eyes}
        return Panel(quantity, y, lines, measures)

    def _add_lane(self, eye: int) -> Lane:
        top = self.bottom
        self.bottom += _LANE_HEIGHT
        side = self.trace.sides.get(eye)
        name = f"eye {eye} ({side})" if side else f"eye {eye}"
        return Lane(eye, name, top, {mark: self._mark_path(mark, eye) for mark in get_args(Mark)})

    def _mark_path(self, mark: Mark, eye: int) -> str:
        """A box for each run of bins with the mark."""
        edges = [*self._lefts, _FULL_WIDTH]
        boxes = []
        first = 0
        for is_marked, run in itertools.groupby(one.has(mark, eye) for one in self.trace.bins):
            end = first + len(list(run))
            if is_marked:
                left = edges[first]
                right = max(edges[end], left + _NARROWEST_MARK)
                boxes.append(f"M{left:g} 0H{right:g}V1H{left:g}z")
            first = end
        return "".join(boxes)


def _state(one: Bin, eye: int) -> str:
    return ", ".join(mark for mark in get_args(Mark) if one.has(mark, eye))


def _range_text(extremes: Range | None, quantity: Quantity) -> str:
    if extremes is None:
        return ""
    low, high = (f"{value:.{quantity.decimals}f}" for value in extremes)
    return low if low == high else f"{low} to {high}"


def _with_margins(measures: list[Measure]) -> Range:
    lowest = min(measure.lowest for measure in measures)
    highest = max(measure.highest for measure in measures)
    margin = max(_MARGIN_OF_SPREAD * (highest - lowest), _MARGIN_OF_PEAK * highest)
    return lowest - margin, highest + margin


def _line_path(lefts: list[float], ranges: list[Range | None], y: Axis) -> str:
    """An upright stroke over each bin's range, joined to the last. A bin without one is a gap."""
    strokes = []
    command = "M"
    for left, extremes in zip(lefts, ranges, strict=True):
        if extremes is None:
            command = "M"
            continue
        low, high = extremes
        strokes.append(f"{command}{left} {y.position(low)}V{y.position(high)}")
        command = "L"
    return "".join(strokes)
