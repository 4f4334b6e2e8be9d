"""Segment into a folder of results, in steps that a later run can take up."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout, plan
from iriskit.batch.job import Job, unreadable
from iriskit.batch.journal import Damaged, Entry, Journal, open_journal
from iriskit.batch.outputs import Outputs
from iriskit.batch.pools import as_given, map_files, map_stretches
from iriskit.errors import InvalidFile
from iriskit.io.atomic import replacing
from iriskit.io.files import checksum
from iriskit.io.table_writer import open_table
from iriskit.io.video import video_writer
from iriskit.measurements.rows import COLUMNS, Row
from iriskit.segmentation.segmenter import no_eye
from iriskit.tracking.blinks import by_frame, in_sequence
from iriskit.tracking.recording import Stretches
from iriskit.visualization.report.page import Report
from iriskit.visualization.report.thumbnails import THUMBNAIL

_TO_DO = "status IS NULL"


class Step(NamedTuple):
    done: float  # inputs, and the share of a video
    message: str | None = None  # of a failure


class Run:
    """Call `work`, and then `finish`."""

    def __init__(self, journal: Journal, outputs: Outputs, job: Job, planned: plan.Plan) -> None:
        self._journal = journal
        self._outputs = outputs
        self._out = outputs.folder
        self._job = job
        self.total = journal.count()
        self.changed = planned.changed
        self.unsupported = planned.unsupported
        self.done_before = self.total - journal.count(_TO_DO)
        self.report = Report(job.settings)

    def work(self, workers: int | None = None, scheduler: str | None = None) -> Iterator[Step]:
        """Segment the inputs that have no results yet."""
        entries, ahead = itertools.tee(self._journal.entries(_TO_DO))
        items, count = ((entry.path, entry.name) for entry in ahead), self.total - self.done_before
        outcomes = map_files(self._job, items, count, workers=workers, scheduler=scheduler)
        for done, (outcome, entry) in enumerate(
            zip(outcomes, entries, strict=True), self.done_before
        ):
            if not outcome.rows:
                for step in self._video(entry, workers):
                    yield Step(done + step.done, step.message)
                continue
            for path, content in outcome.files.items():
                self._outputs.write(entry.name, path, content)
            self._journal.note_source(entry, outcome.source)
            first = outcome.rows[0]
            if first["message"]:
                first["message"] = as_given(first["message"], entry.path)
            self._journal.add(entry, outcome.rows, first["status"], outcome.files)
            yield Step(done + 1, first["message"])

    def _video(self, entry: Entry, workers: int | None) -> Iterator[Step]:
        video, has_eye = Stretches(entry.path, entry.frames), entry.eyes > 0
        overlay = layout.overlay(entry.name, video=True)
        keeps_overlay = self._outputs.is_protected(entry.name, overlay)
        add = None
        if not entry.frames:
            with suppress(OSError):  # reading its frames fails too, and says why
                self._journal.note_source(entry, checksum(entry.path))
        with ExitStack() as stack:
            for digest in map_stretches(self._job.digest, video, workers):
                for frame in () if keeps_overlay else digest.overlays:
                    add = add or stack.enter_context(video_writer(self._out / overlay))
                    add(*frame)
                self._journal.add(entry, digest.rows, None)
                has_eye = has_eye or any(row["status"] == "ok" for row in digest.rows)
                yield Step(digest.progress)
        failures = [unreadable(entry.path, video.failure)] if video.failure else []
        status = "unreadable" if failures else "ok" if has_eye else "no_eye"
        self._journal.add(entry, failures, status, [overlay] if add or keeps_overlay else [])
        if add:
            self._journal.note_checksum(entry.name, overlay, checksum(self._out / overlay))
            self._journal.commit()  # or a kill would leave an overlay that may have been edited
        empty = None if has_eye else str(no_eye(str(entry.path)))
        yield Step(1, failures[0]["message"] if failures else empty)

    def finish(self) -> Counter[str]:
        """Write the table, the traces and the report. Returns how many inputs have each status."""
        self._journal.commit()
        with self._final(layout.RESULTS) as draft, open_table(draft, COLUMNS) as table:
            for entry in self._journal.entries():
                for row in self._rows(entry):
                    self.report.add(row, row.pop(THUMBNAIL, None))
                    table.add(row)
                if plot := self.report.end_file(str(entry.path), entry.status or ""):
                    self._outputs.write(entry.name, layout.trace(entry.name), plot.encode())
        with self._final(layout.REPORT) as draft:
            draft.write_text(self.report.html(), "utf-8", "backslashreplace")
        self._journal["running"] = False
        self._journal.commit()
        return self.report.files

    def rows(self) -> Iterator[Row]:
        """Those of `results.csv`."""
        for entry in self._journal.entries():
            yield from ({name: row[name] for name in COLUMNS} for row in self._rows(entry))

    def _rows(self, entry: Entry) -> Iterator[Row]:
        rows = (row | {"file": str(entry.path)} for row in self._journal.rows(entry))
        return in_sequence(by_frame(rows)) if entry.frames else rows

    @contextmanager
    def _final(self, name: str) -> Iterator[Path]:
        """A file whose checksum is noted, so that the next run can tell if it has been edited."""
        with replacing(self._out / name) as draft:
            yield draft
            self._journal[name] = checksum(draft)
            self._journal.commit()


def _require_inputs(paths: Sequence[Path]) -> None:
    unsupported: Counter[str] = Counter()
    if any(layout.inputs(paths, in_order=False, unsupported=unsupported)):
        return
    message = f"There is no image or video in {', '.join(map(str, paths))}"
    if unsupported:
        message += f" but {layout.describe_unsupported(unsupported)}. Convert to PNG, TIFF or MP4"
    raise InvalidFile(f"{message}.")


@contextmanager
def open_run(
    paths: Sequence[Path], out: Path, job: Job, *, overwrite: bool = False
) -> Iterator[Run]:
    """A run over these images, videos and folders. What `out` has from the same run is kept."""
    _require_inputs(paths)
    file = out / layout.JOURNAL
    if overwrite and file.exists():
        try:
            with open_journal(file) as journal:
                journal.check()
        except Damaged:
            file.unlink()
    is_blank = False
    try:
        with open_journal(file) as journal:
            is_blank = journal["settings"] is None
            planned = plan.prepare(journal, paths, out, job, overwrite)
            is_blank = False
            yield Run(journal, Outputs(journal, out, overwrite=overwrite), job, planned)
    finally:
        if is_blank:  # a refused run leaves nothing behind
            file.unlink()
