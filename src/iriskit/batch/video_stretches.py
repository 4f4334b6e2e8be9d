"""What a worker does when there are many videos: it reads and tracks a stretch of one by itself.

A stretch is a run of whole chunks, so the rows are those of any other way. To reach its start, a
worker must decode all before it. Each is therefore several times as long as those before it
together, which keeps the decoding in proportion to the video's length.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from iriskit.batch.options import RunOptions
from iriskit.batch.processes import is_called_off
from iriskit.batch.progress.rows import PackedRows
from iriskit.batch.video_task import chunk_task
from iriskit.errors import InvalidImage, message_of
from iriskit.io.fingerprints import content_checksum
from iriskit.tracking.chunks import ChunkReader

_SHORTEST = 10_000  # frames; about half a minute's work, which a stop loses
_LONGEST = 100_000  # frames, whose packed rows take some 25 MB
_GROWTH = 3


@dataclass(frozen=True)
class Stretch:
    parts: list[PackedRows]
    checksum: int | None  # of the video, with its first stretch
    is_last: bool
    failure: str | None = None  # why the video ends early


def segment_stretch(options: RunOptions, path: Path, start: int) -> Stretch:
    """The video's next frames from the number `start` on. It writes nothing."""
    checksum = None
    if not start:
        with suppress(InvalidImage, OSError):  # reading its frames fails too, and says why
            checksum = content_checksum(path)
    end = start + min(max(_GROWTH * start, _SHORTEST), _LONGEST)
    reader = ChunkReader(path, start)
    segment_chunk = chunk_task(options, path)
    parts: list[PackedRows] = []
    for chunk in reader:
        first_frame, _ = chunk[0]
        if first_frame >= end or is_called_off():
            return Stretch(parts, checksum, is_last=False)
        parts.append(PackedRows.of(segment_chunk(chunk).rows))
    failure = message_of(reader.failure, path) if reader.failure else None
    return Stretch(parts, checksum, is_last=True, failure=failure)
