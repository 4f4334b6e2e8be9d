"""Read and write the frames of videos, with PyAV (the extra `video`)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage, message_of, needs_extra
from iriskit.io.atomic import replacing
from iriskit.io.colour import read_rgb, to_rgb
from iriskit.io.listing import VIDEO_SUFFIXES
from iriskit.io.orientation import Orientation
from iriskit.io.pixels import MAX_PIXELS, Grey
from iriskit.io.sequences import frame_names, read_frame
from iriskit.io.stacks import is_stack, read_stack
from iriskit.io.video_clock import UNTIMED_FORMATS, Clock
from iriskit.io.video_writer import H264Encoder

# FFmpeg goes by a file's content, and some of its formats are lists of other files or of addresses.
# So it may open only these, and the bare streams.
_CONTAINERS = "mov,matroska,avi,asf,flv,ogg,mpeg,mpegvideo,mpegts,mxf,yuv4mpegpipe"
_CONTAINER_OPTIONS = {
    "fflags": "+sortdts",  # AVI is then read by its index, so damage does not shift later times
    "protocol_whitelist": "file",
    "format_whitelist": ",".join([_CONTAINERS, *UNTIMED_FORMATS]),
}
# Pixel formats whose first plane is 8-bit luma, which needs no conversion.
_LUMA_FIRST = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p")


class Frame(NamedTuple):
    time: float | None  # seconds
    grey: Grey | None  # None where the frame is damaged
    progress: float = 0.0  # about what share of the file lies before it
    rgb: NDArray[np.uint8] | None = None  # to draw on, if it was asked for; a stack has none


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES or is_stack(path)


def read_frames(path: Path, *, with_rgb: bool = False) -> Iterator[Frame]:
    """Every frame as it is displayed. A folder is a sequence.

    A damaged video raises `InvalidImage` after its last frame.
    """
    if path.is_dir():
        return _read_sequence(path, with_rgb)
    return _read_file(path, with_rgb)


def count_frames(path: Path, expected: int) -> int:
    """How many frames `read_frames` gives. It is quick if a file says that it has as `expected`."""
    count = 0
    with suppress(InvalidImage, OSError):
        if path.is_dir():
            return len(frame_names(path))
        if not is_stack(path) and _count_packets(path) == expected:
            return expected
    with suppress(InvalidImage, OSError):  # a packet need not be a frame, so only decoding is sure
        for _ in read_frames(path):
            count += 1
    return count


def _count_packets(path: Path) -> int:
    with open_container(path) as (_, container):
        return sum(packet.size > 0 for packet in container.demux(video=0))


def _read_file(path: Path, with_rgb: bool) -> Iterator[Frame]:
    if is_stack(path):
        for time, grey, progress in read_stack(path):
            yield Frame(time, grey, progress)
        return
    with open_container(path) as (av, container):
        yield from _decode(av, container, path, with_rgb)


def _read_sequence(folder: Path, with_rgb: bool) -> Iterator[Frame]:
    names = frame_names(folder)
    if not names:
        raise InvalidImage(f"{folder} is a folder without images.")
    first_failure = None
    for number, name in enumerate(names):
        file = folder / name
        grey = None
        rgb = None
        try:
            grey = read_frame(file)
            rgb = read_rgb(file) if with_rgb else None
        except (InvalidImage, OSError) as error:
            first_failure = first_failure or message_of(error, file)
        yield Frame(None, grey, number / len(names), rgb)
    if first_failure:
        raise InvalidImage(f"{folder} has frames that cannot be read. {first_failure}")


@contextmanager
def open_container(path: Path) -> Iterator[tuple[Any, Any]]:
    """PyAV, and the file opened with it. Its errors within the block become ours."""
    av = _import_av(f"{path} is a video, which")
    try:
        with av.open(f"file:{path}", container_options=_CONTAINER_OPTIONS) as container:
            streams = container.streams.video
            if not streams or streams[0].codec_context is None:
                raise InvalidImage(f"{path} holds no video that can be decoded.")
            yield av, container
    except (av.FFmpegError, ValueError) as error:
        raise InvalidImage(f"{path} is not a video, or is truncated or damaged.") from error


def _import_av(what_needs_it: str) -> Any:
    try:
        import av
    except ModuleNotFoundError:
        raise InvalidImage(f"{what_needs_it} {needs_extra('video')}") from None
    return av


def _decode(av: Any, container: Any, path: Path, with_rgb: bool) -> Iterator[Frame]:
    stream = container.streams.video[0]
    # By default a decoder patches a damaged frame with the one before.
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "crccheck"}
    stream.codec_context.thread_count = 1
    reformatter = av.video.reformatter.VideoReformatter()
    clock = Clock(container, stream)
    file_size = max(path.stat().st_size, 1)
    orientation = None
    progress = 0.0
    frame_count = 0
    is_damaged = False  # the present frame
    was_damaged = False  # any so far
    for packet in container.demux():
        clock.note(packet)
        if packet.stream is not stream:
            continue
        progress = max(progress, (packet.pos or 0) / file_size)
        is_damaged |= packet.is_corrupt
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            is_damaged = True
            was_damaged = True
            clock.next_time(packet)  # it has used its slot, but comes out of order
            yield Frame(None, None, progress)
            continue
        for picture in pictures:
            frame_count += 1
            # Frames are built on earlier ones, so damage lasts until the next that stands alone.
            is_damaged = picture.is_corrupt or (is_damaged and not picture.key_frame)
            was_damaged |= is_damaged
            if orientation is None:
                orientation = orientation_of(picture)
            grey = None
            rgb = None
            if not is_damaged:
                grey = orientation.apply(grey_of(picture, reformatter)).copy()
                rgb = to_rgb(orientation.apply(_colours(picture))) if with_rgb else None
            yield Frame(clock.next_time(picture), grey, progress, rgb)
    if not frame_count:
        raise InvalidImage(f"{path} holds no frame that can be decoded.")
    if clock.ends_early():
        raise InvalidImage(
            f"{path} is truncated or damaged: only {frame_count} frames can be read."
        )
    if was_damaged:
        raise InvalidImage(f"{path} is damaged: some of its frames cannot be decoded.")


def grey_of(picture: Any, reformatter: Any) -> Grey:
    # Luma may lie on a narrower scale than grey, which does not matter.
    if picture.format.name in _LUMA_FIRST and picture.planes[0].line_size > 0:
        luma = picture.planes[0]
        padded_rows = np.frombuffer(luma, np.uint8).reshape(-1, luma.line_size)
        return padded_rows[:, : luma.width]
    pixel_format = "gray16le" if _is_deep(picture) else "gray"
    return reformatter.reformat(picture, format=pixel_format, threads=1).to_ndarray()


def _colours(picture: Any) -> Any:
    return picture.to_ndarray(format="rgb48le" if _is_deep(picture) else "rgb24")


def _is_deep(picture: Any) -> bool:
    return bool(picture.format.components[0].bits > 8)


def orientation_of(picture: Any) -> Orientation:
    stored = picture.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(stored, np.int32)[:5].tolist()  # of a 3x3 matrix, row by row
    return Orientation.of_display_matrix(a, b, c, d)


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[float | None, NDArray[np.uint8]], None]]:
    """A function that adds an RGB picture at a time to an H.264 file, which appears when whole.

    The file's own time starts at zero. It shows irises, so only its owner can read it.
    """
    av = _import_av("An overlay video")
    try:
        with (
            replacing(path, private=True) as draft,
            av.open(f"file:{draft}", "w", format="mp4") as container,
        ):
            encoder = H264Encoder(av, container)
            yield encoder.add
            encoder.flush()
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
