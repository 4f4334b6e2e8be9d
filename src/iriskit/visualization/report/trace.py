"""A video's measures over time, which take the same memory for any length."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from iriskit.eye import Side
from iriskit.measurements.rows import Row
from iriskit.visualization.report.measure import Measure

Series: TypeAlias = tuple[str, int]  # a column of `results.csv`, and an eye's number
Range: TypeAlias = tuple[float, float]  # the lowest and the highest value
Mark: TypeAlias = Literal["blink", "closed", "lost"]  # `closed` is a closure that is no blink

_COLUMNS = ("pupil_diameter_mm", "pupil_diameter", "openness")
_MOST_BINS = 1500  # about one to a pixel of the plot's width; then neighbours are merged
_MOST_EYES = 4  # `trace.svg` has so many colours


@dataclass
class Bin:
    """Frames in a row, with the extremes of their measures."""

    frame: int  # the number of the first
    start: float  # its time, or else its number
    ranges: dict[Series, Range] = field(default_factory=dict)
    # Each with the eye's number, or with None where the frame's row names no eye.
    marks: set[tuple[Mark, int | None]] = field(default_factory=set)

    def include(self, series: Series, low: float, high: float) -> None:
        lowest, highest = self.ranges.get(series, (low, high))
        self.ranges[series] = min(low, lowest), max(high, highest)

    def has(self, mark: Mark, eye: int) -> bool:
        return (mark, eye) in self.marks or (mark, None) in self.marks

    def merge(self, later: "Bin") -> None:
        for series, (low, high) in later.ranges.items():
            self.include(series, low, high)
        self.marks |= later.marks


class Trace:
    """`add` each row of a video, beginning with `first`."""

    def __init__(self, first: Row) -> None:
        self.frames = 0
        self.frames_with_eye = 0
        self.blinks = 0  # one of both eyes together counts once
        self.is_timed = first.time_s is not None
        self.assumed_iris_mm: float | None = None
        self.sides: dict[int, Side | None] = {}  # by the eye's number
        self.measures: defaultdict[Series, Measure] = defaultdict(Measure)
        self.bins: list[Bin] = []
        self.frames_in_a_bin = 1
        self._frame: int | None = None
        self._frame_has_eye = False
        self._frame_has_blink = False
        self._previous_frame_has_blink = False

    def add(self, row: Row) -> None:
        if row.frame != self._frame:
            self._add_frame(row)
        self._count(row)
        if row.eye is not None and row.eye >= _MOST_EYES:
            return
        if mark := _mark_of(row):
            self.bins[-1].marks.add((mark, row.eye))
        if row.eye is not None:
            self._add_measures(row, row.eye)

    def _add_frame(self, row: Row) -> None:
        assert row.frame is not None
        last_bin_is_full = self.frames % self.frames_in_a_bin == 0
        if last_bin_is_full:
            if len(self.bins) == _MOST_BINS:
                self._merge_pairs()
            start = row.time_s if self.is_timed else row.frame
            self.bins.append(Bin(row.frame, self.bins[-1].start if start is None else start))
        self.frames += 1
        self._frame = row.frame
        self._previous_frame_has_blink = self._frame_has_blink
        self._frame_has_blink = False
        self._frame_has_eye = False

    def _count(self, row: Row) -> None:
        if row.status == "ok" and not self._frame_has_eye:
            self._frame_has_eye = True
            self.frames_with_eye += 1
        if row.blink and not self._frame_has_blink:
            self._frame_has_blink = True
            if not self._previous_frame_has_blink:
                self.blinks += 1

    def _add_measures(self, row: Row, eye: int) -> None:
        self.sides[eye] = row.side or self.sides.get(eye)
        self.assumed_iris_mm = row.assumed_iris_mm or self.assumed_iris_mm
        for column in _COLUMNS:
            value = getattr(row, column)
            if value is not None:
                self.bins[-1].include((column, eye), value, value)
                self.measures[column, eye].add(value)

    def _merge_pairs(self) -> None:
        for earlier, later in zip(self.bins[::2], self.bins[1::2], strict=True):
            earlier.merge(later)
        self.bins = self.bins[::2]
        self.frames_in_a_bin *= 2


def _mark_of(row: Row) -> Mark | None:
    if row.blink:
        return "blink"
    if row.state == "closed":
        return "closed"
    return None if row.status == "ok" else "lost"
