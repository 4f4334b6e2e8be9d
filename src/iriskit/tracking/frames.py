"""The rows of one frame of a video, as far as that frame alone tells."""

from collections.abc import Sequence
from dataclasses import dataclass

from iriskit.eye import Eye, Sighting
from iriskit.io.video import Frame
from iriskit.measurements.millimetres import Scale, require_positive
from iriskit.measurements.rows import Row, empty_row, eye_row, shut_eye_row
from iriskit.segmentation.options import SegmenterOptions


@dataclass(frozen=True)
class VideoOptions:
    """How a video's frames are measured."""

    segmenter: SegmenterOptions
    scale: Scale
    frame_rate: float | None = None  # frames a second, in place of the timestamps
    gaze: bool = False
    torsion: bool = False

    def __post_init__(self) -> None:
        require_positive("The frame rate", self.frame_rate)


def rows_of_frame(
    file: str | None,
    frame_number: int,
    frame: Frame,
    sightings: Sequence[Sighting],
    options: VideoOptions,
) -> list[Row]:
    """A row for each of the eyes, which are given from the left, or else one for the frame."""
    rows = [
        eye_row(file, index, seen, options.scale)
        if isinstance(seen, Eye)
        else shut_eye_row(file, index, seen)
        for index, seen in enumerate(sightings)
    ]
    if not rows:
        empty = empty_row(file, "unreadable" if frame.grey is None else "no_eye")
        rows = [empty._replace(state="lost")]
    seconds = frame_number / options.frame_rate if options.frame_rate else frame.time
    return [row._replace(frame=frame_number, time_s=seconds) for row in rows]


def with_torsions(rows: list[Row], degrees: list[float | None]) -> list[Row]:
    """The rows of a frame's eyes, each with its angle."""
    return [row._replace(torsion_degrees=angle) for row, angle in zip(rows, degrees, strict=True)]
