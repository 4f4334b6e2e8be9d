"""The plot of a video's measures over time, which takes the same memory for any length."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from iriskit.measurements.rows import Row
from iriskit.visualization.report.axis import Axis

_Range: TypeAlias = tuple[float, float]  # the lowest and the highest value

_MOST_BINS = 2000  # about two to a unit of the plot's width; then neighbours are merged
_MOST_EYES = 4  # `trace.svg` has so many colours
_SHORTEST_SPAN = 1e-3  # seconds or frames; a single frame needs an axis too
_MARGIN_OF_SPREAD = 0.05  # the room above and below a line, as a share of its range
_MARGIN_OF_PEAK = 0.02  # or at least of its peak, so that a steady line does not look wild
# The plot's edges, in the viewBox of `trace.svg`.
_LEFT = 56
_RIGHT = 984


class _Panel(NamedTuple):
    column: str
    title: str
    bottom: int  # in that viewBox
    top: int
    is_share: bool  # whether its axis always runs from 0 to 1


_PANELS = (
    _Panel("pupil_diameter_mm", "pupil diameter (mm)", bottom=190, top=28, is_share=False),
    _Panel("openness", "openness", bottom=300, top=226, is_share=True),
)


class PanelLayout(NamedTuple):
    title: str
    y: Axis
    lines: dict[int, str]  # SVG path data, by the eye's number


class TraceLayout(NamedTuple):
    x: Axis
    x_title: str
    assumed_iris_mm: float | None
    eyes: list[int]
    panels: list[PanelLayout]
    blinks: str  # SVG path data, of height 1


@dataclass
class _Bin:
    """Frames in a row, with the extremes of their measures."""

    start: float  # the time of its first frame, or else that frame's number
    ranges: dict[tuple[str, int], _Range] = field(default_factory=dict)  # by column and eye
    has_blink: bool = False

    def include(self, key: tuple[str, int], low: float, high: float) -> None:
        lowest, highest = self.ranges.get(key, (low, high))
        self.ranges[key] = min(low, lowest), max(high, highest)

    def merge(self, later: "_Bin") -> None:
        for key, (low, high) in later.ranges.items():
            self.include(key, low, high)
        self.has_blink |= later.has_blink


class Trace:
    """`add` each row of a video, beginning with `first`."""

    def __init__(self, first: Row) -> None:
        self.frames = 0
        self.frames_with_eye = 0
        self.blinks = 0
        self._is_timed = first.time_s is not None
        self._previous = first
        self._assumed_iris_mm: float | None = None
        self._bins: list[_Bin] = []
        self._frames_in_a_bin = 1
        self._last_with_eye = -1  # as `frames` then stood
        self._last_in_blink = -1

    def add(self, row: Row) -> None:
        if not self.frames or row.frame != self._previous.frame:
            self._add_frame(row)
        self._previous = row
        if row.status == "ok" and self._last_with_eye != self.frames:
            self._last_with_eye = self.frames
            self.frames_with_eye += 1
        if row.blink:
            if self._last_in_blink < self.frames - 1:
                self.blinks += 1
            self._last_in_blink = self.frames
        current = self._bins[-1]
        current.has_blink |= bool(row.blink)
        if row.eye is not None and row.eye < _MOST_EYES:
            for panel in _PANELS:
                value = getattr(row, panel.column)
                if value is not None:
                    current.include((panel.column, row.eye), value, value)
            self._assumed_iris_mm = row.assumed_iris_mm or self._assumed_iris_mm

    def layout(self) -> TraceLayout:
        starts = [one.start for one in self._bins]
        earliest = min(starts)
        latest = max(*starts, earliest + _SHORTEST_SPAN)
        x = Axis(earliest, latest, _LEFT, _RIGHT)
        lefts = [x.position(start) for start in starts]
        eyes = sorted({eye for one in self._bins for _, eye in one.ranges})
        return TraceLayout(
            x=x,
            x_title="time (s)" if self._is_timed else "frame",
            assumed_iris_mm=self._assumed_iris_mm,
            eyes=eyes,
            panels=[self._panel_layout(panel, eyes, lefts) for panel in _PANELS],
            blinks=self._blink_path(lefts),
        )

    def _add_frame(self, row: Row) -> None:
        last_bin_is_full = self.frames % self._frames_in_a_bin == 0
        if last_bin_is_full:
            if len(self._bins) == _MOST_BINS:
                self._merge_pairs()
            start = row.time_s if self._is_timed else row.frame
            self._bins.append(_Bin(self._bins[-1].start if start is None else start))
        self.frames += 1

    def _merge_pairs(self) -> None:
        for earlier, later in zip(self._bins[::2], self._bins[1::2], strict=True):
            earlier.merge(later)
        self._bins = self._bins[::2]
        self._frames_in_a_bin *= 2

    def _blink_path(self, lefts: list[float]) -> str:
        rights = [*lefts[1:], _RIGHT]
        boxes = []
        for one, left, right in zip(self._bins, lefts, rights, strict=True):
            if one.has_blink:
                boxes.append(f"M{left} 0H{max(right, left + 1)}V1H{left}z")
        return "".join(boxes)

    def _panel_layout(self, panel: _Panel, eyes: list[int], lefts: list[float]) -> PanelLayout:
        ranges = {eye: [one.ranges.get((panel.column, eye)) for one in self._bins] for eye in eyes}
        known = [extremes for of_eye in ranges.values() for extremes in of_eye if extremes]
        y = _y_axis(panel, known)
        lines = {eye: _line_path(lefts, ranges[eye], y) for eye in eyes}
        return PanelLayout(panel.title, y, lines)


def _y_axis(panel: _Panel, ranges: list[_Range]) -> Axis:
    if panel.is_share or not ranges:
        return Axis(0, 1, panel.bottom, panel.top)
    lowest = min(low for low, _ in ranges)
    highest = max(high for _, high in ranges)
    margin = max(_MARGIN_OF_SPREAD * (highest - lowest), _MARGIN_OF_PEAK * highest)
    return Axis(lowest - margin, highest + margin, panel.bottom, panel.top)


def _line_path(lefts: list[float], ranges: list[_Range | None], y: Axis) -> str:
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
