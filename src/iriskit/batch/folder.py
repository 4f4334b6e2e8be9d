"""Segment into a folder of results, in steps that a later run can take up."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.image_task import ImageResult, segment_image
from iriskit.batch.inputs import require_any_input
from iriskit.batch.options import RunOptions
from iriskit.batch.outputs import Outputs
from iriskit.batch.planning.plan import Plan, prepare
from iriskit.batch.pools import map_files, with_path_as_given
from iriskit.batch.progress.file import ProgressFile, delete_if_damaged, open_progress
from iriskit.batch.progress.inputs import InputRecord, Which
from iriskit.batch.video_run import Step, VideoRun
from iriskit.io.atomic import replacing
from iriskit.io.files import checksum
from iriskit.io.table_writer import open_table
from iriskit.measurements.rows import COLUMNS, Row
from iriskit.tracking.joining import join_chunks
from iriskit.visualization.report.page import Report


class Run:
    """Call `work`, and then `finish`."""

    def __init__(
        self, progress: ProgressFile, outputs: Outputs, options: RunOptions, plan: Plan
    ) -> None:
        self._progress = progress
        self._outputs = outputs
        self._options = options
        self.total = progress.inputs.count()
        self.changed = plan.changed
        self.unsupported = plan.unsupported
        self.done_before = self.total - progress.inputs.count(Which.TO_DO)
        self.report = Report(options.settings)

    def work(self, workers: int | None = None, scheduler: str | None = None) -> Iterator[Step]:
        """Segment the inputs that have no results yet: first the images, and then the videos."""
        records, for_the_workers = itertools.tee(self._progress.inputs.in_order(Which.TO_DO))
        image_results = map_files(
            partial(segment_image, self._options),
            ((record.path, record.output_name) for record in for_the_workers),
            self.total - self.done_before,
            workers=workers,
            scheduler=scheduler,
        )
        done = self.done_before
        for image_result, record in zip(image_results, records, strict=True):
            if image_result:
                done += 1
                yield Step(done, self._save_image(record, image_result))
        for step in VideoRun(self._progress, self._outputs, self._options).work(workers, scheduler):
            yield Step(done + step.done, step.message)

    def finish(self) -> None:
        """Write the table, the traces and the report, which then has the run's counts."""
        self._progress.commit()
        with self._new_summary(layout.RESULTS) as path, open_table(path, COLUMNS) as table:
            for record in self._progress.inputs.in_order():
                for row in self._rows_of(record):
                    self.report.add(row)
                    table.add(row.to_dict())
                self._end_file(record)
        with self._new_summary(layout.REPORT) as path:
            path.write_text(self.report.html(), "utf-8", "backslashreplace")
        self._progress.facts.is_unfinished = False
        self._progress.commit()

    def rows(self) -> Iterator[Row]:
        """Those of `results.csv`."""
        for record in self._progress.inputs.in_order():
            yield from self._rows_of(record)

    def _save_image(self, record: InputRecord, result: ImageResult) -> str | None:
        """Write its outputs, and then its rows. Returns the message of a failure."""
        for path, content in result.outputs.items():
            self._outputs.write(record.output_name, path, content)
        self._progress.inputs.note_checksum(record, result.checksum)
        rows = [
            row._replace(message=with_path_as_given(row.message, record.path))
            if row.message
            else row
            for row in result.rows
        ]
        self._progress.save_rows(record, rows, rows[0].status, result.outputs)
        return rows[0].message

    def _rows_of(self, record: InputRecord) -> Iterator[Row]:
        rows = self._progress.inputs.rows(record)
        if not record.frames:
            return rows
        if times := self._options.times_of(record.path):
            rows = times.put_into(rows)
        return join_chunks(rows, self._options.video)

    def _end_file(self, record: InputRecord) -> None:
        """Count an input in the report, and write the trace of a video."""
        assert record.status, "`work` has left no input undone"
        if trace := self.report.end_file(str(record.path), record.status):
            name = record.output_name
            self._outputs.write(name, layout.trace(name), trace.encode())

    @contextmanager
    def _new_summary(self, name: str) -> Iterator[Path]:
        """A file whose checksum is noted, so that the next run can tell if it has been edited."""
        with replacing(self._outputs.folder / name) as temporary:
            yield temporary
            self._progress.facts.note_summary_checksum(name, checksum(temporary))
            self._progress.commit()


@contextmanager
def open_run(
    paths: Sequence[Path], out: Path, options: RunOptions, *, overwrite: bool = False
) -> Iterator[Run]:
    """A run over these images, videos and folders. What `out` has from the same run is kept."""
    require_any_input(paths)
    progress_path = out / layout.PROGRESS
    if overwrite:
        delete_if_damaged(progress_path)
    is_blank = False
    try:
        with open_progress(progress_path) as progress:
            is_blank = progress.facts.settings is None
            outputs = Outputs(progress.outputs, out, overwrite=overwrite)
            plan = prepare(progress, outputs, paths, options)
            is_blank = False
            yield Run(progress, outputs, options, plan)
    finally:
        if is_blank:  # a refused run leaves nothing behind
            progress_path.unlink()
