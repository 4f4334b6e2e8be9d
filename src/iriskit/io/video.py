"""Read and write the frames of videos, with PyAV (the extra `video`)."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage, needs_extra
from iriskit.io.atomic import replacing
from iriskit.io.listing import VIDEO_SUFFIXES
from iriskit.io.pixels import MAX_PIXELS, Grey
from iriskit.io.stacks import is_stack, read_stack

# FFmpeg goes by a file's content, and some of its formats are lists of other files or of addresses.
_UNTIMED = ("h264", "hevc", "mjpeg", "jpeg_pipe", "m4v")  # for which FFmpeg makes timestamps up
_CONTAINERS = "mov,matroska,avi,asf,flv,ogg,mpeg,mpegvideo,mpegts,mxf,yuv4mpegpipe"
_OPTIONS = {
    "fflags": "+sortdts",  # AVI is then read by its index, so damage does not shift later times
    "protocol_whitelist": "file",
    "format_whitelist": ",".join([_CONTAINERS, *_UNTIMED]),
}
_LUMA_FIRST = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p")
_TICKS, _UNTIMED_RATE = 90_000, 30  # a second, in a video that is written
_LONGEST_FRAME = 600  # seconds; MP4 counts the ticks between frames in 32 bits


class Frame(NamedTuple):
    time: float | None  # seconds
    grey: Grey | None  # None where the frame is damaged
    progress: float = 0.0  # about what share of the file lies before it


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES or is_stack(path)


def read_frames(path: Path) -> Iterator[Frame]:
    """Every frame as it is displayed. A damaged file raises `InvalidImage` after its last."""
    if is_stack(path):
        yield from (Frame(*frame) for frame in read_stack(path))
        return
    av = _av(f"{path} is a video, which")
    try:
        with av.open(f"file:{path}", container_options=_OPTIONS) as file:
            if not file.streams.video or file.streams.video[0].codec_context is None:
                raise InvalidImage(f"{path} holds no video that can be decoded.")
            yield from _decode(av, file, path)
    except (av.FFmpegError, ValueError) as error:
        raise InvalidImage(f"{path} is not a video, or is truncated or damaged.") from error


def _av(subject: str) -> Any:
    try:
        import av
    except ModuleNotFoundError:
        raise InvalidImage(f"{subject} {needs_extra('video')}") from None
    return av


def _decode(av: Any, file: Any, path: Path) -> Iterator[Frame]:
    stream, converter = file.streams.video[0], av.video.reformatter.VideoReformatter()
    # By default a decoder patches a damaged frame with the one before.
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "crccheck"}
    stream.codec_context.thread_count = 1
    clock, size = _Clock(file, stream), max(path.stat().st_size, 1)
    count, is_broken, was_broken, progress = 0, False, False, 0.0
    matrix: list[int] = []
    for packet in file.demux():
        clock.note(packet)
        if packet.stream is not stream:
            continue
        progress = max(progress, (packet.pos or 0) / size)
        is_broken |= packet.is_corrupt
        try:
            pictures = packet.decode()
        except av.FFmpegError:
            pictures, is_broken, was_broken = [], True, True
            clock.time_of(packet)  # it has used its slot, but comes out of order
            yield Frame(None, None, progress)
        for picture in pictures:
            # Frames are built on earlier ones, so damage lasts until the next that stands alone.
            is_broken = picture.is_corrupt or (is_broken and not picture.key_frame)
            was_broken, count = was_broken or is_broken, count + 1
            matrix = matrix or _display_matrix(picture)
            grey = None if is_broken else _upright(_grey(picture, converter), *matrix)
            yield Frame(clock.time_of(picture), grey, progress)
    if not count:
        raise InvalidImage(f"{path} holds no frame that can be decoded.")
    if clock.ends_early():
        raise InvalidImage(f"{path} is truncated or damaged: only {count} frames can be read.")
    if was_broken:
        raise InvalidImage(f"{path} is damaged: some of its frames cannot be decoded.")


def _grey(picture: Any, converter: Any) -> Grey:
    # Luma may lie on a narrower scale than grey, which does not matter.
    if picture.format.name in _LUMA_FIRST and picture.planes[0].line_size > 0:
        plane = picture.planes[0]
        grey = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width]
    else:
        is_deep = picture.format.components[0].bits > 8
        kind = "gray16le" if is_deep else "gray"
        grey = converter.reformat(picture, format=kind, threads=1).to_ndarray()
    return grey


def _display_matrix(picture: Any) -> list[int]:
    """a, b, c and d, by which the point (x, y) is shown at (ax + cy, bx + dy)."""
    stored = picture.side_data.get("DISPLAYMATRIX")
    return (
        [1, 0, 0, 1] if stored is None else np.frombuffer(stored, np.int32)[[0, 1, 3, 4]].tolist()
    )


def _upright(grey: Grey, a: int, b: int, c: int, d: int) -> Grey:
    grey, across, down = (grey, a, d) if abs(a) >= abs(b) else (grey.T, c, b)
    return grey[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1].copy()


class _Clock:
    """The timestamps of a video, and whether they reach as far as its header says."""

    def __init__(self, file: Any, stream: Any) -> None:
        self._file, self._stream = file, stream
        # AVI stores only the order of decoding, in slots that are shown one after another.
        self._is_reordered = file.format.name == "avi" and stream.codec_context.has_b_frames
        self._due: list[int] = []
        self._packets, self._end = 0, -math.inf
        self._last, self._longest = math.inf, 0.0  # the start of a frame, and the time between two

    def note(self, packet: Any) -> None:
        if packet.size and packet.stream is self._stream:
            self._packets += 1
            if packet.dts is not None:
                time = float(packet.dts * packet.time_base)
                self._last, self._longest = time, max(self._longest, time - self._last)
                self._due += [packet.dts] if self._is_reordered else []
        if (start := packet.dts if packet.pts is None else packet.pts) is not None:
            self._end = max(self._end, float((start + (packet.duration or 0)) * packet.time_base))

    def time_of(self, item: Any) -> float | None:
        ticks = self._due.pop(0) if self._due else item.pts
        is_timed = ticks is not None and self._file.format.name not in _UNTIMED
        return float(ticks * self._stream.time_base) if is_timed else None

    def ends_early(self) -> bool:
        stream, name = self._stream, self._file.format.name
        end = self._end + (2 * self._longest or 1)  # a file need not say how long its last frame is
        if name == "avi":  # it counts the slots of dropped frames too
            return end < float(stream.frames * stream.time_base)
        if name.startswith("matroska"):
            return end + 0.1 < (self._file.duration or 0) / 1e6
        return name.startswith("mov") and self._packets < len(stream.index_entries)


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[float | None, NDArray[np.uint8]], None]]:
    """A function that adds an RGB picture at a time to an H.264 file, which appears when whole.

    The file's own time starts at zero. It shows irises, so only its owner can read it.
    """
    av, ticks, before = _av("An overlay video"), -1, None

    def add(time: float | None, pixels: NDArray[np.uint8]) -> None:
        nonlocal ticks, before
        height, width = pixels.shape[:2]  # H.264 needs them even
        even = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        now, step = None if time is None else round(time * _TICKS), _TICKS // _UNTIMED_RATE
        if ticks < 0:
            (stream.codec_context.height, stream.codec_context.width), step = even.shape[:2], 1
        elif now is not None and before is not None:
            step = min(max(now - before, 1), _LONGEST_FRAME * _TICKS)
        ticks, before, picture = ticks + step, now, av.VideoFrame.from_ndarray(even, "rgb24")
        picture.pts, picture.time_base = ticks, Fraction(1, _TICKS)
        file.mux(stream.encode(picture))

    try:
        with (
            replacing(path, private=True) as draft,
            av.open(f"file:{draft}", "w", format="mp4") as file,
        ):
            stream = file.add_stream("h264", _UNTIMED_RATE, {"crf": "20", "preset": "veryfast"})
            stream.time_base = stream.codec_context.time_base = Fraction(1, _TICKS)
            yield add
            file.mux(stream.encode())
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
