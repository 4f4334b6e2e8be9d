"""What a worker does with one chunk of a video. It writes nothing."""

from dataclasses import dataclass
from typing import NamedTuple

from iriskit.batch.options import RunOptions
from iriskit.io.image import ReducedImage
from iriskit.measurements.rows import Row
from iriskit.tracking.chunks import Chunk, TrackedFrame, track_chunk
from iriskit.visualization.overlay import Picture, overlay
from iriskit.visualization.report.thumbnails import thumbnail


class OverlayFrame(NamedTuple):
    time: float | None  # seconds
    picture: Picture


@dataclass(frozen=True)
class ChunkResult:
    rows: list[Row]  # still to be joined with the other chunks'
    overlays: list[OverlayFrame]
    progress: float  # about what share of the video is done with it


def segment_chunk(options: RunOptions, chunk: Chunk) -> ChunkResult:
    frames = track_chunk("", chunk, options.video)  # the file is named when the rows are read back
    _add_thumbnails(frames)
    rows = [row for tracked in frames for row in tracked.rows]
    overlays = _overlays(frames) if options.overlays else []
    return ChunkResult(rows, overlays, frames[-1].frame.progress)


def _add_thumbnails(frames: list[TrackedFrame]) -> None:
    """Give one to the least sure eye, and one to the middle frame."""
    eyes = [(tracked, index) for tracked in frames for index in range(len(tracked.eyes))]
    if eyes:
        _add_thumbnail(*min(eyes, key=_confidence))
    readable = [tracked for tracked in frames if tracked.frame.grey is not None]
    if readable:
        _add_thumbnail(readable[len(readable) // 2], 0)


def _confidence(eye_in_frame: tuple[TrackedFrame, int]) -> float:
    tracked, index = eye_in_frame
    return tracked.eyes[index].confidence


def _add_thumbnail(tracked: TrackedFrame, index: int) -> None:
    """Give one to a row of a readable frame: of its eye, or else of the whole frame."""
    assert tracked.frame.grey is not None
    image = ReducedImage.whole(tracked.frame.grey)
    if tracked.eyes:
        eye = tracked.eyes[index]
        small = thumbnail(image, (eye, eye.masks.labels()))
    else:
        small = thumbnail(image)
    tracked.rows[index] = tracked.rows[index]._replace(thumbnail=small)


def _overlays(frames: list[TrackedFrame]) -> list[OverlayFrame]:
    return [
        OverlayFrame(tracked.rows[0].time_s, overlay(tracked.frame.grey, *tracked.eyes))
        for tracked in frames
        if tracked.frame.grey is not None
    ]
