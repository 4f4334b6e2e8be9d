"""`Report`: it takes in every row, keeps a bounded part of them, and writes one page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from iriskit.masks import COLOURS
from iriskit.measurements.rows import Row, Status
from iriskit.visualization.report.cards import CardPicker
from iriskit.visualization.report.file_index import FileIndex, FileSummary
from iriskit.visualization.report.folders import Folders
from iriskit.visualization.report.histogram import EyeHistograms
from iriskit.visualization.report.rendering import render, scripts
from iriskit.visualization.report.thumbnails import CARD
from iriskit.visualization.report.trace import Trace
from iriskit.visualization.report.trace_plot import TracePlot

# These bound the size of the page.
_MOST_FAILURES = 500  # files listed for each status
_MOST_TRACES = 24  # videos
# Compressed. Failures have an index of their own, so that the other files cannot crowd them out.
_FAILED_INDEX_BYTES = 1_500_000
_SEGMENTED_INDEX_BYTES = 4_500_000  # enough for 100,000 files that are named by their SHA-256


@dataclass
class Totals:
    rows: int = 0
    eyes: int = 0  # in stills
    shut: int = 0  # stills whose only eyes are shut
    videos: int = 0
    frames: int = 0
    blinks: int = 0


class Report:
    """`add` each row of a file, and then call `end_file`."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        self.files: Counter[Status] = Counter()
        self.totals = Totals()
        self._settings = settings
        self._cards = CardPicker()
        self._histograms = EyeHistograms(settings.get("mm_per_pixel"))
        self._folders = Folders()
        self._failed_index = FileIndex(_FAILED_INDEX_BYTES)
        self._segmented_index = FileIndex(_SEGMENTED_INDEX_BYTES)
        self._failures: dict[Status, list[FileSummary]] = {"unreadable": [], "no_eye": []}
        self._plots: list[tuple[str, TracePlot]] = []  # each with its file
        self._current_file = FileSummary()
        self._current_trace: Trace | None = None

    def add(self, row: Row) -> None:
        self.totals.rows += 1
        self._current_file.add(row)
        if row.frame is not None:
            self._current_trace = self._current_trace or Trace(row)
            self._current_trace.add(row)
        elif row.status == "ok":
            self.totals.eyes += 1
            self._histograms.add(row)
            self._folders.add_eye(row)
        if row.thumbnail:
            self._cards.offer(self.totals.rows, row)

    def end_file(self, file: str, status: Status) -> str | None:
        """Returns the plot of a video's trace, as SVG."""
        self.files[status] += 1
        self._folders.end_file(file, status)
        self._list_file(file, status)
        trace = self._current_trace
        self._current_trace = None
        return self._end_video(file, trace) if trace else None

    def html(self) -> str:
        return render(
            "report.html",
            files=self.files,
            totals=self.totals,
            settings=self._settings,
            histograms=self._histograms.layouts(),
            folders=self._folders.table(),
            folders_are_merged=self._folders.most_parts is not None,
            failures=self._failures,
            plots=self._plots,
            indexes=[self._failed_index, self._segmented_index],
            cards=self._cards.cards(),
            colours=COLOURS,
            size=CARD,
            scripts=scripts(),
        )

    def _list_file(self, file: str, status: Status) -> None:
        summary = self._current_file
        self._current_file = FileSummary()
        summary.file = file
        summary.status = status
        if status == "ok":
            self._segmented_index.add(summary)
            return
        self._failed_index.add(summary)
        if summary.is_shut:
            self.totals.shut += 1
        if len(self._failures[status]) < _MOST_FAILURES:
            self._failures[status].append(summary)

    def _end_video(self, file: str, trace: Trace) -> str:
        self.totals.videos += 1
        self.totals.frames += trace.frames
        self.totals.blinks += trace.blinks
        plot = TracePlot(trace)
        if len(self._plots) < _MOST_TRACES:
            self._plots.append((file, plot))
        return render("trace_file.svg", plot=plot)
