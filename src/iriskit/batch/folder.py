"""Segment into a folder of results, in steps that a later run can take up."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.image_task import ImageResult, segment_image, unreadable_row
from iriskit.batch.inputs import require_any_input
from iriskit.batch.options import RunOptions
from iriskit.batch.outputs import Outputs
from iriskit.batch.planning.plan import Plan, prepare
from iriskit.batch.pools import map_chunks, map_files, with_path_as_given
from iriskit.batch.progress.file import ProgressFile, delete_if_damaged, open_progress
from iriskit.batch.progress.inputs import InputRecord, Which
from iriskit.batch.video_task import segment_chunk
from iriskit.errors import InvalidImage
from iriskit.io.atomic import replacing
from iriskit.io.files import checksum
from iriskit.io.table_writer import open_table
from iriskit.io.video import video_writer
from iriskit.measurements.rows import COLUMNS, Row
from iriskit.segmentation.segmenter import eye_not_found
from iriskit.tracking.chunks import ChunkReader, join_chunks
from iriskit.visualization.report.page import Report


class Step(NamedTuple):
    done: float  # inputs, and the share of a video
    message: str | None = None  # of a failure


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
        """Segment the inputs that have no results yet."""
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
                failure = self._save_image(record, image_result)
                yield Step(done + 1, failure)
            else:
                for step in self._segment_video(record, workers):
                    yield Step(done + step.done, step.message)
            done += 1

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
        first, *others = result.rows
        if first.message:
            first = first._replace(message=with_path_as_given(first.message, record.path))
        self._progress.save_rows(record, [first, *others], first.status, result.outputs)
        return first.message

    def _segment_video(self, record: InputRecord, workers: int | None) -> Iterator[Step]:
        """Carry on from the last frame that was saved. The steps count from 0 to 1."""
        reader = ChunkReader(record.path, start=record.frames)
        overlay = layout.overlay(record.output_name, video=True)
        overlay_file = self._outputs.folder / overlay
        keeps_old_overlay = self._outputs.is_protected(record.output_name, overlay)
        if not record.frames:
            with suppress(OSError):  # reading its frames fails too, and says why
                self._progress.inputs.note_checksum(record, checksum(record.path))

        has_eye = record.eyes > 0
        write_frame = None  # a video without a readable frame gets no overlay
        with ExitStack() as open_files:
            for chunk in map_chunks(partial(segment_chunk, self._options), reader, workers):
                if chunk.overlays and not keeps_old_overlay:
                    if write_frame is None:
                        write_frame = open_files.enter_context(video_writer(overlay_file))
                    for frame in chunk.overlays:
                        write_frame(frame.time, frame.picture)
                self._progress.save_rows(record, chunk.rows)
                has_eye = has_eye or any(row.status == "ok" for row in chunk.rows)
                yield Step(chunk.progress)

        outputs = [overlay] if write_frame or keeps_old_overlay else []
        failure = self._end_video(record, outputs, reader.failure, has_eye=has_eye)
        if write_frame:
            self._progress.outputs.note_checksum(
                record.output_name, overlay, checksum(overlay_file)
            )
            self._progress.commit()  # or a kill would leave an overlay that may have been edited
        yield Step(1, failure)

    def _end_video(
        self,
        record: InputRecord,
        outputs: list[str],
        error: InvalidImage | OSError | None,
        *,
        has_eye: bool,
    ) -> str | None:
        """Note that it is done. Returns the message of a failure."""
        if error:
            last_row = unreadable_row(record.path, error)
            self._progress.save_rows(record, [last_row], "unreadable", outputs)
            return last_row.message
        if not has_eye:
            self._progress.save_rows(record, [], "no_eye", outputs)
            return str(eye_not_found(str(record.path)))
        self._progress.save_rows(record, [], "ok", outputs)
        return None

    def _rows_of(self, record: InputRecord) -> Iterator[Row]:
        rows = self._progress.inputs.rows(record)
        return join_chunks(rows) if record.frames else rows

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
