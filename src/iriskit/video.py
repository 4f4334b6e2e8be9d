"""The rows of a video: one for each eye in each frame."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from iriskit.errors import InvalidImage
from iriskit.eye import Eye
from iriskit.frames import Frame, read_frames
from iriskit.image import ImageSource, read_grey
from iriskit.parallel import map_in_threads, usable_cores
from iriskit.pupillometry import Scale, in_sequence, require_positive
from iriskit.rows import Row, empty_row, eye_row
from iriskit.tracker import PERIOD, Tracker

Stretch: TypeAlias = list[tuple[int, Frame]]
Camera: TypeAlias = Iterable[ImageSource | tuple[float, ImageSource]]

_STRETCH_BYTES = 32_000_000
_MOST_THREADS = 4  # beyond these, they wait for Python's lock


@dataclass(frozen=True, eq=False)
class Measured:
    """A frame, its eyes from left to right, and its rows before `in_sequence`."""

    frame: Frame
    eyes: list[Eye]
    rows: list[Row]


@dataclass(frozen=True)
class Meter:
    """How frames are measured. `frame_rate` replaces timestamps; `options` go to `Tracker`."""

    options: dict[str, Any]
    scale: Scale
    frame_rate: float | None = None

    def __post_init__(self) -> None:
        require_positive("The frame rate", self.frame_rate)

    def measure(self, tracker: Tracker, name: str | None, number: int, frame: Frame) -> Measured:
        eyes = [] if frame.grey is None else tracker(frame.grey)
        rows = [eye_row(name, index, eye, self.scale) for index, eye in enumerate(eyes)]
        rows = rows or [empty_row(name, "unreadable" if frame.grey is None else "no_eye")]
        time = number / self.frame_rate if self.frame_rate else frame.time
        return Measured(frame, eyes, [row | {"frame": number, "time_s": time} for row in rows])

    def measure_stretch(self, name: str, stretch: Stretch) -> list[Measured]:
        """No stretch depends on another, so any number can be measured at once, in any order."""
        tracker = Tracker(**{"threads": 1, **self.options})
        if (last := stretch[-1][1].grey) is not None:
            tracker(last)  # so that an eye which is shut at the start is looked for
        return [self.measure(tracker, name, *frame) for frame in stretch]

    def rows_of_file(self, path: Path, workers: int | None) -> Iterator[Row]:
        def rows(stretch: Stretch) -> list[list[Row]]:
            return [one.rows for one in self.measure_stretch(str(path), stretch)]

        video, threads = Stretches(path), min(workers or usable_cores(), _MOST_THREADS)
        yield from in_sequence(itertools.chain.from_iterable(map_in_threads(rows, video, threads)))
        if video.failure:
            raise video.failure


class Stretches:
    """A video's numbered frames from `start` on, some at a time.

    Where the file is damaged they end, and `failure` says why: the frames before that still count.
    """

    def __init__(self, path: Path, start: int = 0) -> None:
        self._frames = itertools.islice(enumerate(read_frames(path)), start, None)
        self.failure: InvalidImage | OSError | None = None

    def __iter__(self) -> Iterator[Stretch]:
        stretch, size = [], 0
        try:
            for number, frame in self._frames:
                stretch.append((number, frame))
                size += 0 if frame.grey is None else frame.grey.nbytes
                if len(stretch) == PERIOD - 1 or size > _STRETCH_BYTES:
                    yield stretch
                    stretch, size = [], 0
        except (InvalidImage, OSError) as error:
            self.failure = error
        if stretch:
            yield stretch


def track(
    source: str | os.PathLike[str] | Camera,
    *,
    mm_per_pixel: float | None = None,
    iris_mm: float | None = None,
    frame_rate: float | None = None,
    workers: int | None = None,
    **options: Any,
) -> Iterator[Row]:
    """The rows of `results.csv` for a video file, or for a camera's frames as they come.

    A camera is any iterable of images, or of (seconds, image) pairs. Its rows come at once, but for
    those of a blink, which come when that has ended. The options are those of `Tracker`.
    """
    meter = Meter(options, Scale(mm_per_pixel, iris_mm), frame_rate)
    if isinstance(source, str | os.PathLike):
        return meter.rows_of_file(Path(source), workers)
    tracker = Tracker(**options)
    timed = (item if isinstance(item, tuple) else (None, item) for item in source)
    frames = (Frame(time, read_grey(image)) for time, image in timed)
    return in_sequence(meter.measure(tracker, None, *frame).rows for frame in enumerate(frames))
