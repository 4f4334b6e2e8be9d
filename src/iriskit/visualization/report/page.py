"""`Report`: it takes in every row, keeps a bounded part of them, and writes one page."""

import base64
import functools
import hashlib
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from iriskit.masks import COLOURS
from iriskit.measurements.rows import Row, Status
from iriskit.visualization.report.cards import CardPicker
from iriskit.visualization.report.histogram import Histogram, HistogramLayout
from iriskit.visualization.report.thumbnails import CARD
from iriskit.visualization.report.trace import Trace

if TYPE_CHECKING:
    from jinja2 import Environment

# These bound the size of the page.
_MOST_FAILURES = 500  # files listed for each status
_MOST_TRACES = 24  # videos
_LONGEST_TEXT = 300  # characters of a file's name or a message
_KEPT_START = 60  # of those; the rest are from its end, where a path has the file's own name

_FULLY_OPEN = 0.999  # an openness of exactly 1 is counted as this, or it would get a bar beyond 1


@dataclass
class Totals:
    rows: int = 0
    eyes: int = 0
    videos: int = 0
    frames: int = 0
    blinks: int = 0


class _Failure(NamedTuple):
    file: str
    reason: str


class Report:
    """`add` each row of a file, and then call `end_file`."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        self.files: Counter[Status] = Counter()
        self.totals = Totals()
        self._settings = settings
        self._cards = CardPicker()
        self._histograms = _Histograms(settings.get("mm_per_pixel"))
        self._failures: dict[Status, list[_Failure]] = {"unreadable": [], "no_eye": []}
        self._traces: list[tuple[str, Trace]] = []  # each with its file
        self._current_trace: Trace | None = None
        self._last_message: str | None = None

    def add(self, row: Row) -> None:
        self.totals.rows += 1
        self._last_message = row.message
        if row.frame is not None:
            self._current_trace = self._current_trace or Trace(row)
            self._current_trace.add(row)
        if row.status == "ok":
            self.totals.eyes += 1
            self._histograms.add(row)
        if row.thumbnail:
            self._cards.offer(self.totals.rows, row)

    def end_file(self, file: str, status: Status) -> str | None:
        """Returns the plot of a video's trace, as SVG."""
        self.files[status] += 1
        if status != "ok" and len(self._failures[status]) < _MOST_FAILURES:
            self._failures[status].append(_Failure(file, _reason(self._last_message, file)))
        trace = self._current_trace
        if trace is None:
            return None
        self._current_trace = None
        self.totals.videos += 1
        self.totals.frames += trace.frames
        self.totals.blinks += trace.blinks
        if len(self._traces) < _MOST_TRACES:
            self._traces.append((file, trace))
        return _environment().get_template("trace.svg").render(plot=trace.layout())

    def html(self) -> str:
        environment = _environment()
        cards = self._cards.cards()
        script = environment.get_template("report.js").render()
        script_hash = hashlib.sha256(script.encode()).digest()  # the page may run no other script
        return environment.get_template("report.html").render(
            files=self.files,
            totals=self.totals,
            settings=self._settings,
            histograms=self._histograms.layouts(),
            failures=self._failures,
            traces=self._traces,
            cards=cards,
            groups=Counter(card.group for card in cards),
            colours=COLOURS,
            size=CARD,
            script=script,
            script_hash=base64.b64encode(script_hash).decode(),
        )


class _Histograms:
    """Those of the measured eyes. Each counts in steps much finer than its usual bars."""

    def __init__(self, mm_per_pixel: object) -> None:
        # With a measured scale, the step is a tenth of a pixel, whatever size the animal has.
        step_mm = mm_per_pixel / 10 if isinstance(mm_per_pixel, float | int) else 0.02
        self._confidence = Histogram("confidence", resolution=0.002)
        self._iris_radius = Histogram("iris radius (pixels)", resolution=0.5)
        self._pupil_diameter = Histogram("pupil diameter (mm)", resolution=step_mm)
        self._openness = Histogram("openness", resolution=0.01)

    def add(self, row: Row) -> None:
        if row.confidence is not None:
            self._confidence.add(row.confidence)
        if row.limbus is not None:
            self._iris_radius.add(row.limbus.radius)
        if row.pupil_diameter_mm is not None:
            self._pupil_diameter.add(row.pupil_diameter_mm)
        if row.openness is not None:
            self._openness.add(min(row.openness, _FULLY_OPEN))

    def layouts(self) -> list[HistogramLayout]:
        in_order = self._confidence, self._iris_radius, self._pupil_diameter, self._openness
        return [histogram.layout() for histogram in in_order if histogram.counts]


def _reason(message: str | None, file: str) -> str:
    """Why a file failed, for a table that names the file beside it."""
    if not message:
        return "No frame shows an open eye."
    reason = message.replace(file, "this file", 1)
    return reason[:1].upper() + reason[1:]


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    kept_end = _LONGEST_TEXT - _KEPT_START - 1
    return f"{text[:_KEPT_START]}…{text[-kept_end:]}"


@functools.cache
def _environment() -> "Environment":
    import jinja2  # only a run that writes a report needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("iriskit.visualization.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "degrees": math.degrees, "short": _shortened}
    return environment
