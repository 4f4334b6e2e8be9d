"""`Trace`: a video's rows as arrays, and any stretch of them at the width of a screen."""

import math
from array import array
from operator import itemgetter
from typing import Any

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.measurements.cells import number_of
from iriskit.review.catalogue import Catalogue, Entry

_NUMBERS = ("frame", "eye", "time_s", "pupil_diameter", "pupil_diameter_mm", "blink", "confidence")
_LEAST_SCALED = 0.5  # of the sizes need millimetres, as in the report
_MOST_EYES = 4  # that are drawn, as in the report


class Trace:
    def __init__(self, catalogue: Catalogue, video: Entry, frame_count: int) -> None:
        self.frame_count = frame_count
        if not set(_NUMBERS) <= set(catalogue.columns):
            raise catalogue.unusable()
        pick = itemgetter(*map(catalogue.columns.index, _NUMBERS))
        status = catalogue.columns.index("status")
        numbers = array("d")
        offsets = array("q")
        self.is_damaged = False
        for byte_range in video.ranges:
            for start, stop, cells in catalogue.rows(*byte_range):
                if len(cells) < len(catalogue.columns):
                    raise catalogue.unusable()
                numbers.extend(_floats(pick(cells)))
                offsets.extend((start, stop))
                self.is_damaged |= cells[status] == "unreadable"
        table = np.array(numbers).reshape(-1, len(_NUMBERS))
        order = np.argsort(table[:, 0], kind="stable")
        order = order[(table[order, 0] >= 0) & (table[order, 0] < frame_count)]
        self._columns = dict(zip(_NUMBERS, table[order].T, strict=True))
        self._frames = self._columns["frame"].astype(int)
        self._offsets = np.array(offsets).reshape(-1, 2)[order]
        # Rows that somebody deleted may have been those that told of damage.
        self.is_damaged |= len(np.unique(self._frames)) < frame_count

        scaled = np.sum(self._columns["pupil_diameter_mm"] > 0)
        has_scale = scaled > _LEAST_SCALED * np.sum(self._columns["pupil_diameter"] > 0)
        self._unit = "mm" if has_scale else "px"
        self._times = self._by_frame("time_s")
        eyes = self._columns["eye"]
        known = np.unique(eyes[eyes >= 0])[:_MOST_EYES]
        size = "pupil_diameter_mm" if has_scale else "pupil_diameter"
        self._sizes = [self._by_frame(size, eye) for eye in known]
        self._blinks = [self._by_frame("blink", eye) == 1 for eye in known]
        self._confidence = np.full(frame_count, math.nan)
        np.fmin.at(self._confidence, self._frames, self._columns["confidence"])

    def ranges_of(self, frame: int) -> list[tuple[int, int]]:
        """Where the frame's rows lie in the table."""
        first, stop = np.searchsorted(self._frames, [frame, frame + 1])
        return [(start, end) for start, end in self._offsets[first:stop].tolist()]

    def stretch(self, first: int, last: int, most_bins: int) -> dict[str, Any]:
        """These frames in bins, each with its extremes, so that no spike or blink is lost."""
        count = last + 1 - first
        bins = min(most_bins, count)
        starts = np.arange(bins) * count // bins
        shown = slice(first, last + 1)
        eyes = []
        for sizes, blinks in zip(self._sizes, self._blinks, strict=True):
            is_gap = np.isnan(sizes[shown]) & ~blinks[shown]
            eyes.append(
                {
                    "low": _plain(np.fmin.reduceat(sizes[shown], starts)),
                    "high": _plain(np.fmax.reduceat(sizes[shown], starts)),
                    "blink": np.logical_or.reduceat(blinks[shown], starts).tolist(),
                    "gap": np.logical_or.reduceat(is_gap, starts).tolist(),
                }
            )
        return {
            "first": first,
            "last": last,
            "frames": (first + starts).tolist(),
            "times": _plain(self._times[first + starts]),
            "unit": self._unit,
            "eyes": eyes,
        }

    def least_sure(self, decided: list[int]) -> int | None:
        """The frame with the least sure eye, but for these."""
        confidence = self._confidence.copy()
        confidence[[frame for frame in decided if frame < self.frame_count]] = math.nan
        return None if np.isnan(confidence).all() else int(np.nanargmin(confidence))

    def _by_frame(self, column: str, eye: float | None = None) -> Floats:
        rows = slice(None) if eye is None else self._columns["eye"] == eye
        values = np.full(self.frame_count, math.nan)
        values[self._frames[rows]] = self._columns[column][rows]
        return values


def _floats(cells: tuple[str, ...]) -> list[float]:
    try:
        return [float(cell) if cell else math.nan for cell in cells]
    except ValueError:  # as a spreadsheet saves them, which is slower to read
        return [math.nan if (number := number_of(cell)) is None else number for cell in cells]


def _plain(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.round(4).tolist()]
