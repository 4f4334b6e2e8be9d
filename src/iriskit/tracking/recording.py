"""`track`: the rows of a video file or a camera, one for each eye in each frame."""

import itertools
import os
from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np

from iriskit.io.image import ImageSource, read_grey
from iriskit.io.video import Frame
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import Row, RowDict
from iriskit.parallel.threads import map_in_threads, usable_cores
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.chunks import Chunk, ChunkReader, torsion_references, track_chunk
from iriskit.tracking.frame_times import FrameTimes, Timestamps, require_one_clock
from iriskit.tracking.frames import VideoOptions, rows_of_frame, with_torsions
from iriskit.tracking.joining import join_chunks, join_frames
from iriskit.tracking.torsion import TorsionMeter
from iriskit.tracking.tracker import Tracker

CameraFrame: TypeAlias = ImageSource | tuple[float, ImageSource]  # perhaps after its seconds
Camera: TypeAlias = Iterable[CameraFrame]

_CHANNEL_COUNTS = (1, 3, 4)  # of grey, RGB and RGBA; no frame of a stack is so narrow
_MOST_THREADS = 4  # beyond these, they wait for Python's lock


def track(
    source: str | os.PathLike[str] | Camera,
    *,
    mm_per_pixel: float | None = None,
    iris_mm: float | None = None,
    frame_rate: float | None = None,
    timestamps: Timestamps | None = None,
    gaze: bool = False,
    torsion: bool = False,
    workers: int | None = None,
    **options: Unpack[SegmenterOptions],
) -> Iterator[RowDict]:
    """The rows of `results.csv` for a video file, a folder of numbered frames, or a camera.

    A camera is any iterable of images, or of (seconds, image) pairs. Its rows come at once, but for
    those of a blink, which come when that has ended.

    `timestamps` are the seconds of a file's or a folder's frames, or a file that holds them. `gaze`
    and `torsion` fill those columns. The other options are those of `Tracker`.
    """
    video_options = VideoOptions(options, Scale(mm_per_pixel, iris_mm), frame_rate, gaze, torsion)
    require_one_clock(frame_rate, timestamps)
    if isinstance(source, str | os.PathLike):
        rows = rows_of_video(Path(source), video_options, timestamps, workers)
    elif timestamps is not None:
        raise ValueError("timestamps are for files. Have a camera give (seconds, image) pairs.")
    elif isinstance(source, Iterable) and not _is_one_picture(source):
        rows = _rows_of_camera(source, video_options)
    else:
        raise TypeError(
            "track takes a video's path, or an iterable of frames such as a generator. For one "
            "frame at a time, call a Tracker."
        )
    return (row.to_dict() for row in rows)


def rows_of_video(
    path: Path, options: VideoOptions, timestamps: Timestamps | None, workers: int | None
) -> Iterator[Row]:
    """A damaged file raises its error after the rows of the frames that could be read."""
    times = None if timestamps is None else FrameTimes(timestamps, path)
    if times:
        times.require_fit()
    references = torsion_references(path, options)

    def rows_of_chunk(chunk: Chunk) -> list[Row]:
        frames = track_chunk(str(path), chunk, options, references)
        return [row for frame in frames for row in frame.rows]

    reader = ChunkReader(path)
    threads = min(workers or usable_cores(), _MOST_THREADS)
    rows_by_chunk = map_in_threads(rows_of_chunk, reader, threads)
    rows: Iterable[Row] = itertools.chain.from_iterable(rows_by_chunk)
    if times:
        rows = times.put_into(rows)
    yield from join_chunks(rows, options)
    if reader.failure:
        raise reader.failure


def _rows_of_camera(camera: Camera, options: VideoOptions) -> Iterator[Row]:
    tracker = Tracker(**options.segmenter)
    torsion_meter = TorsionMeter()
    failures: list[Exception] = []

    def frames() -> Iterator[list[Row]]:
        try:
            for number, item in enumerate(camera):
                seconds, image = _time_and_image(item)
                grey = read_grey(image)
                sightings = list(tracker.sightings(grey).values())
                rows = rows_of_frame(None, number, Frame(seconds, grey), sightings, options)
                if options.torsion and sightings:
                    rows = with_torsions(rows, torsion_meter(grey, sightings))
                yield rows
        except Exception as error:  # it is raised once the rows that were held back are out
            failures.append(error)

    def joined() -> Iterator[Row]:
        yield from join_frames(frames(), options, live=True)
        if failures:
            raise failures.pop()

    return joined()


def _time_and_image(item: CameraFrame) -> tuple[float | None, ImageSource]:
    if not isinstance(item, tuple):
        return None, item
    seconds, image = item
    if seconds is None:
        return None, image
    if isinstance(seconds, bool) or not isinstance(seconds, Real):
        raise TypeError(f"A frame is an image or (seconds, image), but its time is {seconds!r}.")
    return float(seconds), image


def _is_one_picture(source: object) -> bool:
    """A single picture is iterable too: by its file's lines or bytes, or its array's rows."""
    is_open_file = hasattr(source, "readline")  # a camera may have a `read` too
    if is_open_file or isinstance(source, bytes | bytearray | memoryview):
        return True
    if not isinstance(source, np.ndarray):
        return False
    return source.ndim < 3 or (source.ndim == 3 and source.shape[2] in _CHANNEL_COUNTS)
