"""Track a run's videos, and save their rows as they come."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.options import RunOptions
from iriskit.batch.outputs import Outputs
from iriskit.batch.pools import map_chunks, map_videos, suits_whole_videos, with_path_as_given
from iriskit.batch.progress.file import ProgressFile
from iriskit.batch.progress.inputs import InputRecord, Which
from iriskit.batch.video_stretches import Stretch, segment_stretch
from iriskit.batch.video_task import chunk_task
from iriskit.errors import InvalidImage, message_of
from iriskit.io.files import checksum
from iriskit.io.fingerprints import content_checksum
from iriskit.io.video import video_writer
from iriskit.measurements.rows import empty_row
from iriskit.segmentation.segmenter import eye_not_found
from iriskit.tracking.chunks import ChunkReader


class Step(NamedTuple):
    done: float  # inputs, and the share of a video
    message: str | None = None  # of a failure


class VideoRun:
    """All inputs that are still to do must be videos. Each carries on from its last saved frame."""

    def __init__(self, progress: ProgressFile, outputs: Outputs, options: RunOptions) -> None:
        self._progress = progress
        self._outputs = outputs
        self._options = options

    def work(self, workers: int | None, scheduler: str | None) -> Iterator[Step]:
        """The steps count these videos from 0."""
        done = 0
        # An overlay video is written in one piece, by this process.
        while not self._options.overlays and self._suit_a_worker_each(workers, scheduler):
            for record, stretch in self._next_stretches(workers, scheduler):
                failure = self._save_stretch(record, stretch)
                done += stretch.is_last
                yield Step(done, failure)
        for record in self._to_do():
            for step in self._segment_on_every_core(record, workers):
                yield Step(done + step.done, step.message)
            done += 1

    def _to_do(self) -> Iterator[InputRecord]:
        return self._progress.inputs.in_order(Which.TO_DO)

    def _suit_a_worker_each(self, workers: int | None, scheduler: str | None) -> bool:
        count = self._progress.inputs.count(Which.TO_DO)
        if scheduler:
            return count > 0
        return suits_whole_videos((record.path for record in self._to_do()), count, workers)

    def _next_stretches(
        self, workers: int | None, scheduler: str | None
    ) -> Iterable[tuple[InputRecord, Stretch]]:
        """One of each video."""
        records = list(self._to_do())
        task = partial(segment_stretch, self._options)
        starts = [(record.path, record.frames) for record in records]
        return zip(records, map_videos(task, starts, workers, scheduler), strict=True)

    def _save_stretch(self, record: InputRecord, stretch: Stretch) -> str | None:
        """Returns the message of a failure."""
        if not record.frames:
            self._progress.inputs.note_checksum(record, stretch.checksum)
        for part in stretch.parts:
            self._progress.inputs.add_rows(record, part, None, ())
        message = None
        if stretch.is_last:
            failure = stretch.failure and with_path_as_given(stretch.failure, record.path)
            has_eye = record.eyes > 0 or any(part.eyes for part in stretch.parts)
            message = self._end(record, [], failure, has_eye=has_eye)
        self._progress.commit()  # the next stretch may be long in coming
        return message

    def _segment_on_every_core(self, record: InputRecord, workers: int | None) -> Iterator[Step]:
        """The steps count from 0 to 1."""
        reader = ChunkReader(record.path, start=record.frames, with_rgb=self._options.overlays)
        overlay = layout.overlay(record.output_name, video=True)
        overlay_file = self._outputs.folder / overlay
        keeps_old_overlay = self._outputs.is_protected(record.output_name, overlay)
        if not record.frames:
            with suppress(InvalidImage, OSError):  # reading its frames fails too, and says why
                self._progress.inputs.note_checksum(record, content_checksum(record.path))

        has_eye = record.eyes > 0
        times = self._options.times_of(record.path) if self._options.overlays else None
        write_frame = None  # a video without a readable frame gets no overlay
        with ExitStack() as open_files:
            for chunk in map_chunks(chunk_task(self._options, record.path), reader, workers):
                if chunk.overlays and not keeps_old_overlay:
                    if write_frame is None:
                        write_frame = open_files.enter_context(video_writer(overlay_file))
                    for frame in chunk.overlays:
                        time = times.of_frame(frame.number) if times else frame.time
                        write_frame(time, frame.picture)
                self._progress.save_rows(record, chunk.rows)
                has_eye = has_eye or any(row.status == "ok" for row in chunk.rows)
                yield Step(chunk.progress)

        outputs = [overlay] if write_frame or keeps_old_overlay else []
        failure = message_of(reader.failure, record.path) if reader.failure else None
        message = self._end(record, outputs, failure, has_eye=has_eye)
        if write_frame:
            self._progress.outputs.note_checksum(
                record.output_name, overlay, checksum(overlay_file)
            )
            self._progress.commit()  # or a kill would leave an overlay that may have been edited
        yield Step(1, message)

    def _end(
        self, record: InputRecord, outputs: list[str], failure: str | None, *, has_eye: bool
    ) -> str | None:
        """Note that a video is done. Returns the message of a failure."""
        if failure:
            last_row = empty_row(str(record.path), "unreadable", failure)
            self._progress.save_rows(record, [last_row], "unreadable", outputs)
            return failure
        self._progress.save_rows(record, [], "ok" if has_eye else "no_eye", outputs)
        return None if has_eye else str(eye_not_found(str(record.path)))
