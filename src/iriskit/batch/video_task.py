"""What a worker does with one chunk of a video. It writes nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from iriskit.batch.options import RunOptions
from iriskit.eye import Eye, open_eyes
from iriskit.io.image import ReducedImage
from iriskit.measurements.rows import Row
from iriskit.tracking.chunks import Chunk, TrackedFrame, torsion_references, track_chunk
from iriskit.tracking.torsion import References
from iriskit.visualization.overlay import Picture, overlay
from iriskit.visualization.report.thumbnails import thumbnail


class OverlayFrame(NamedTuple):
    number: int
    time: float | None  # seconds
    picture: Picture


@dataclass(frozen=True)
class ChunkResult:
    rows: list[Row]  # still to be joined with the other chunks'
    overlays: list[OverlayFrame]
    progress: float  # about what share of the video is done with it


def chunk_task(options: RunOptions, video: Path) -> Callable[[Chunk], ChunkResult]:
    """`segment_chunk` for one video's chunks. It can be sent to a worker."""
    return partial(segment_chunk, options, torsion_references(video, options.video))


def segment_chunk(options: RunOptions, references: References, chunk: Chunk) -> ChunkResult:
    _ = options.spec.segmenter  # it refuses a worker that has another release or model
    # The file is named when the rows are read back.
    frames = track_chunk("", chunk, options.video, references)
    _add_thumbnails(frames)
    rows = [row for tracked in frames for row in tracked.rows]
    overlays = _overlays(chunk, frames) if options.overlays else []
    return ChunkResult(rows, overlays, frames[-1].frame.progress)


def _add_thumbnails(frames: list[TrackedFrame]) -> None:
    """Give one to the least sure eye, and one to the middle frame."""
    eyes = [
        (tracked, index)
        for tracked in frames
        for index, seen in enumerate(tracked.sightings)
        if isinstance(seen, Eye)
    ]
    if eyes:
        _add_thumbnail(*min(eyes, key=_confidence))
    readable = [tracked for tracked in frames if tracked.frame.grey is not None]
    if readable:
        _add_thumbnail(readable[len(readable) // 2], 0)


def _confidence(eye_in_frame: tuple[TrackedFrame, int]) -> float:
    tracked, index = eye_in_frame
    return tracked.sightings[index].confidence


def _add_thumbnail(tracked: TrackedFrame, index: int) -> None:
    """Give one to a row of a readable frame: of its eye, or else of the whole frame."""
    assert tracked.frame.grey is not None
    image = ReducedImage.whole(tracked.frame.grey)
    eye = tracked.sightings[index] if tracked.sightings else None
    if isinstance(eye, Eye):
        small = thumbnail(image, (eye, eye.masks.labels()))
    else:
        small = thumbnail(image)
    tracked.rows[index] = tracked.rows[index]._replace(thumbnail=small)


def _overlays(chunk: Chunk, frames: list[TrackedFrame]) -> list[OverlayFrame]:
    return [
        OverlayFrame(number, tracked.rows[0].time_s, _drawn(tracked))
        for (number, _), tracked in zip(chunk, frames, strict=True)
        if tracked.frame.grey is not None
    ]


def _drawn(tracked: TrackedFrame) -> Picture:
    frame = tracked.frame
    pixels = frame.grey if frame.rgb is None else frame.rgb
    assert pixels is not None
    return overlay(pixels, *open_eyes(tracked.sightings))
