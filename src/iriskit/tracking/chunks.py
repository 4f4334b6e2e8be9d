"""Cut a video file into chunks, and track each on its own.

No chunk depends on another, so any number can be tracked at once, and a stopped run can carry on.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from iriskit.errors import InvalidImage
from iriskit.eye import Sighting
from iriskit.io.pixels import Grey
from iriskit.io.video import Frame, read_frames
from iriskit.measurements.rows import Row
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.frames import VideoOptions, rows_of_frame, with_torsions
from iriskit.tracking.torsion import References, find_references, torsions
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

    def __init__(self, path: Path, start: int = 0, *, with_rgb: bool = False) -> None:
        frames = read_frames(path, with_rgb=with_rgb)
        self._frames = itertools.islice(enumerate(frames), start, None)
        self.failure: InvalidImage | OSError | None = None

    def __iter__(self) -> Iterator[Chunk]:
        chunk: Chunk = []
        size = 0
        try:
            for number, frame in self._frames:
                chunk.append((number, frame))
                if frame.grey is not None:  # not `rgb`, or overlays would change the chunks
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
    """A frame of a chunk. Its rows lack all that `joining` adds."""

    frame: Frame
    sightings: list[Sighting]  # from left to right
    rows: list[Row]  # one for each of them, or else one for the frame


def torsion_references(video: Path, options: VideoOptions) -> References:
    """The irises at a video's start, which all its chunks need. None unless torsion is wanted."""
    if not options.torsion:
        return ()
    greys = (frame.grey for chunk in ChunkReader(video) for _, frame in chunk)
    return find_references(greys, _new_tracker(options))


def _new_tracker(options: VideoOptions) -> Tracker:
    return Tracker(**SegmenterOptions(threads=1) | options.segmenter)


def track_chunk(
    file: str, chunk: Chunk, options: VideoOptions, references: References
) -> list[TrackedFrame]:
    tracker = _new_tracker(options)
    _look_ahead(tracker, [frame.grey for _, frame in chunk if frame.grey is not None])
    tracked = []
    is_first = True
    for number, frame in chunk:
        sightings: list[Sighting] = []
        if frame.grey is not None:
            sightings = list(tracker.step(frame.grey, search=is_first, check=is_first).values())
            is_first = False
        rows = rows_of_frame(file, number, frame, sightings, options)
        if references and sightings and frame.grey is not None:
            rows = with_torsions(rows, torsions(frame.grey, sightings, references))
        tracked.append(TrackedFrame(frame, sightings, rows))
    return tracked


def _look_ahead(tracker: Tracker, greys: list[Grey]) -> None:
    """Search the last frame and then the middle one.

    The tracker then knows of an eye that is shut at the start, or hard to follow.
    """
    last = len(greys) - 1
    half = max(len(greys) // 2, 1)
    for index in range(last, 0, -half):
        tracker.step(greys[index], search=True)
