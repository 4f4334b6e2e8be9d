"""Times for a video's frames that the user gives, in place of its own."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from iriskit.errors import InvalidFile
from iriskit.io.timestamps import Times, checked_times, read_timestamps
from iriskit.io.video import count_frames
from iriskit.measurements.rows import Row

Timestamps: TypeAlias = str | os.PathLike[str] | Sequence[float] | NDArray[Any]

_STEM = "{stem}"  # in the path of a file of timestamps, it stands for each video's name


def require_one_clock(frame_rate: float | None, timestamps: Timestamps | None) -> None:
    if frame_rate is not None and timestamps is not None:
        raise ValueError("Give a frame rate or timestamps, not both.")


class FrameTimes:
    """The timestamps of one video."""

    def __init__(self, timestamps: Timestamps, video: Path) -> None:
        self._video = video
        self._seconds: Times
        if isinstance(timestamps, str | os.PathLike):
            file = _file_for(video, os.fspath(timestamps))
            self._name = str(file)
            self._seconds = read_timestamps(file)
        else:
            self._name = "`timestamps`"
            self._seconds = checked_times(timestamps, self._name)

    def require_fit(self) -> None:
        """Refuse a wrong count before the video is tracked. One without frames fails later."""
        if frames := count_frames(self._video, expected=len(self._seconds)):
            self._require_count(frames)

    def _require_count(self, frames: int) -> None:
        if frames != len(self._seconds):
            raise InvalidFile(
                f"{self._name} has {len(self._seconds)} times, but {self._video} has {frames} "
                f'frames. Give one for each frame. For a file beside each video, put "{_STEM}" in '
                "its name."
            )

    def of_frame(self, number: int) -> float | None:
        return float(self._seconds[number]) if number < len(self._seconds) else None

    def put_into(self, rows: Iterable[Row]) -> Iterator[Row]:
        """All of the video's rows, with these times."""
        frames = 0
        for row in rows:
            if row.frame is None:
                yield row
                continue
            frames = row.frame + 1
            yield row._replace(time_s=self.of_frame(row.frame))
        if frames:
            self._require_count(frames)


def _file_for(video: Path, path: str) -> Path:
    if _STEM not in path:
        return Path(path)
    if not video.is_dir():
        return video.parent / path.replace(_STEM, video.stem)
    folder = Path(os.path.abspath(video))  # noqa: PTH100 (it keeps links, and gives "." its name)
    return folder.parent / path.replace(_STEM, folder.name)
