"""The rows of a video: one for each eye in each frame."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np

from iriskit.errors import InvalidImage
from iriskit.eye import Eye
from iriskit.io.image import ImageSource, read_grey
from iriskit.io.video import Frame, read_frames
from iriskit.measurements.pupillometry import Scale, require_positive
from iriskit.measurements.rows import Row, empty_row, eye_row
from iriskit.parallel.threads import map_in_threads, usable_cores
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.blinks import in_sequence
from iriskit.tracking.tracker import Tracker

Stretch: TypeAlias = list[tuple[int, Frame]]
Camera: TypeAlias = Iterable[ImageSource | tuple[float, ImageSource]]

_STRETCH, _STRETCH_BYTES = 49, 64_000_000  # fewer frames than a tracker remembers
_COLOUR = (1,), (3,), (4,)  # no frame of a stack is so narrow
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

    options: SegmenterOptions
    scale: Scale
    frame_rate: float | None = None

    def __post_init__(self) -> None:
        require_positive("The frame rate", self.frame_rate)

    def measured(self, name: str | None, number: int, frame: Frame, eyes: list[Eye]) -> Measured:
        rows = [eye_row(name, index, eye, self.scale) for index, eye in enumerate(eyes)]
        rows = rows or [empty_row(name, "unreadable" if frame.grey is None else "no_eye")]
        time = number / self.frame_rate if self.frame_rate else frame.time
        return Measured(frame, eyes, [row | {"frame": number, "time_s": time} for row in rows])

    def measure_stretch(self, name: str, stretch: Stretch) -> list[Measured]:
        """No stretch depends on another, so any number can be measured at once, in any order."""
        tracker = Tracker(**SegmenterOptions(threads=1) | self.options)
        greys = {number: frame.grey for number, frame in stretch if frame.grey is not None}
        # From a glance ahead, it knows of an eye that is shut at the start, or hard to follow.
        for grey in list(greys.values())[: 0 : -max(len(greys) // 2, 1)]:
            tracker.step(grey, search=True)
        first = min(greys, default=None)
        eyes = {
            number: tracker.step(grey, search=number == first, check=number == first)
            for number, grey in greys.items()
        }
        return [
            self.measured(name, number, frame, eyes.get(number, [])) for number, frame in stretch
        ]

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
                if len(stretch) == _STRETCH or size > _STRETCH_BYTES:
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
    **options: Unpack[SegmenterOptions],
) -> Iterator[Row]:
    """The rows of `results.csv` for a video file, or for a camera's frames as they come.

    A camera is any iterable of images, or of (seconds, image) pairs. Its rows come at once, but for
    those of a blink, which come when that has ended. The options are those of `Tracker`.
    """
    meter = Meter(options, Scale(mm_per_pixel, iris_mm), frame_rate)
    if isinstance(source, str | os.PathLike):
        return meter.rows_of_file(Path(source), workers)
    is_picture = isinstance(source, np.ndarray) and (source.ndim < 3 or source.shape[2:] in _COLOUR)
    if is_picture or not isinstance(source, Iterable):
        raise TypeError(
            "track takes a video's path, or an iterable of frames such as a generator. For one "
            "frame at a time, call a Tracker."
        )
    tracker = Tracker(**options)

    def rows(number: int, item: ImageSource | tuple[float, ImageSource]) -> list[Row]:
        time, image = item if isinstance(item, tuple) else (None, item)
        if isinstance(time, bool) or not isinstance(time, Real | None):
            raise TypeError(f"A frame is an image or (seconds, image), but its time is {time!r}.")
        frame = Frame(time if time is None else float(time), grey := read_grey(image))
        return meter.measured(None, number, frame, tracker(grey)).rows

    return in_sequence(itertools.starmap(rows, enumerate(source)))
