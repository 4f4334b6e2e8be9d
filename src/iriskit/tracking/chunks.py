"""Cut a video file into chunks, track each on its own, and join their rows.

No chunk depends on another, so any number can be tracked at once, and a stopped run can carry on.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from iriskit.errors import InvalidImage
from iriskit.eye import Eye, open_eyes
from iriskit.io.pixels import Grey
from iriskit.io.video import Frame, read_frames
from iriskit.measurements.rows import Row
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.blinks import mark_blinks
from iriskit.tracking.eye_numbers import EyeNumbers
from iriskit.tracking.frames import VideoOptions, rows_of_frame
from iriskit.tracking.tracker import Tracker

Chunk: TypeAlias = list[tuple[int, Frame]]  # frames in a row, each with its number

# With the glances ahead, fewer than the tracker's `_LOST_FRAMES`: an eye that is seen ahead is then
# looked for to the chunk's end.
_CHUNK_FRAMES = 49
_CHUNK_BYTES = 64_000_000  # of pixels; large frames end a chunk sooner, which bounds the memory


class ChunkReader:
    """A video's frames from the number `start` on, a chunk at a time.

    Where the file is damaged they end, and `failure` says why: the frames before that still count.
    """

    def __init__(self, path: Path, start: int = 0) -> None:
        self._frames = itertools.islice(enumerate(read_frames(path)), start, None)
        self.failure: InvalidImage | OSError | None = None

    def __iter__(self) -> Iterator[Chunk]:
        chunk: Chunk = []
        size = 0
        try:
            for number, frame in self._frames:
                chunk.append((number, frame))
                if frame.grey is not None:
                    size += frame.grey.nbytes
                if len(chunk) == _CHUNK_FRAMES or size > _CHUNK_BYTES:
                    yield chunk
                    chunk = []
                    size = 0
        except (InvalidImage, OSError) as error:
            self.failure = error
        if chunk:
            yield chunk


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """A frame of a chunk. Its rows lack the eyes' lasting numbers and the blinks, until joined."""

    frame: Frame
    eyes: list[Eye]  # from left to right
    rows: list[Row]  # one for each of them, or else one for the frame


def track_chunk(file: str, chunk: Chunk, options: VideoOptions) -> list[TrackedFrame]:
    tracker = Tracker(**SegmenterOptions(threads=1) | options.segmenter)
    _look_ahead(tracker, [frame.grey for _, frame in chunk if frame.grey is not None])
    tracked = []
    is_first = True
    for number, frame in chunk:
        eyes: list[Eye] = []
        if frame.grey is not None:
            eyes = open_eyes(tracker.step(frame.grey, search=is_first, check=is_first).values())
            is_first = False
        # The tracker's numbers hold only within this chunk, so the rows count from the left.
        rows = rows_of_frame(file, number, frame, dict(enumerate(eyes)), options)
        tracked.append(TrackedFrame(frame, eyes, rows))
    return tracked


def _look_ahead(tracker: Tracker, greys: list[Grey]) -> None:
    """Search the last frame and then the middle one.

    The tracker then knows of an eye that is shut at the start, or hard to follow.
    """
    last = len(greys) - 1
    half = max(len(greys) // 2, 1)
    for index in range(last, 0, -half):
        tracker.step(greys[index], search=True)


def join_chunks(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows of all of a file's chunks, with the eyes' lasting numbers and the blinks."""
    frames = (list(group) for _, group in itertools.groupby(rows, key=lambda row: row.frame))
    eye_numbers = EyeNumbers()
    return mark_blinks(_renumbered(frame, eye_numbers) for frame in frames)


def _renumbered(rows: list[Row], eye_numbers: EyeNumbers) -> list[Row]:
    """A frame's rows in the order of their eyes' numbers."""
    limbuses = [place for row in rows if (place := row.limbus or row.pupil)]
    if not limbuses:
        return rows
    by_number = dict(zip(eye_numbers.assign(limbuses), rows, strict=True))
    return [by_number[number]._replace(eye=number) for number in sorted(by_number)]
