"""Turn a frame's eyes into rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from iriskit.eye import Eye
from iriskit.io.video import Frame
from iriskit.measurements.millimetres import Scale, require_positive
from iriskit.measurements.rows import Row, empty_row, eye_row
from iriskit.segmentation.options import SegmenterOptions


@dataclass(frozen=True)
class VideoOptions:
    """How a video's frames are measured."""

    segmenter: SegmenterOptions
    scale: Scale
    frame_rate: float | None = None  # frames a second, in place of the timestamps

    def __post_init__(self) -> None:
        require_positive("The frame rate", self.frame_rate)


def rows_of_frame(
    file: str | None,
    frame_number: int,
    frame: Frame,
    eyes: Mapping[int, Eye],
    options: VideoOptions,
) -> list[Row]:
    """A row for each eye, in the order of their numbers, or else one that says why none shows."""
    if eyes:
        rows = [
            eye_row(file, eye_number, eyes[eye_number], options.scale)
            for eye_number in sorted(eyes)
        ]
    elif frame.grey is None:
        rows = [empty_row(file, "unreadable")]
    else:
        rows = [empty_row(file, "no_eye")]
    seconds = frame_number / options.frame_rate if options.frame_rate else frame.time
    return [row._replace(frame=frame_number, time_s=seconds) for row in rows]
