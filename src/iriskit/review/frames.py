"""`Frames`: any frame of a video, by the number that `segment` gave it."""

import bisect
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage
from iriskit.io.colour import read_rgb
from iriskit.io.pixels import to_uint8
from iriskit.io.sequences import frame_names
from iriskit.io.stacks import is_stack
from iriskit.io.video import grey_of, open_container, orientation_of, read_frames

Pixels: TypeAlias = NDArray[np.uint8]  # grey or RGB

_KEPT_PIXELS = 60_000_000  # of the latest frames, so that a step back needs no decoding
_MOST_KEPT = 600  # frames
_NEAR = 60  # frames ahead; decoding up to there is quicker than seeking
_MOST_REORDERED = 16  # frames between the order of decoding and of showing; H.264's limit


class _Decoded(NamedTuple):
    number: int
    size: int  # pixels
    pixels: Callable[[], Pixels] | None  # made on request, since most are passed over


class _Index(NamedTuple):
    stamps: list[int]  # each frame's time, in the stream's ticks
    keys: list[int]  # the numbers of the frames that stand alone


class _LostTheWay(Exception):
    """After a seek, a frame came that the index does not have there."""


class Frames:
    """It keeps a decoder open, and is for one thread at a time.

    It seeks only where the file's index is known to number the frames as decoding does. Any other
    video is decoded from its start, and a damaged one just as `segment` read it, in grey.
    """

    def __init__(self, path: Path, count: int, *, is_damaged: bool) -> None:
        self._path = path
        self._count = count
        self._names = frame_names(path) if path.is_dir() else None
        self._is_plain_video = self._names is None and not is_damaged and not is_stack(path)
        self._decoder: Generator[_Decoded, None, None] | None = None
        self._next_number = 0
        self._kept: OrderedDict[int, _Decoded] = OrderedDict()

    def read(self, number: int) -> Pixels:
        if self._names is not None:
            return read_rgb(self._path / self._names[number])
        if number not in self._kept:
            try:
                self._decode_up_to(number)
            except _LostTheWay:
                self._index = None
                self._decode_up_to(number)
        pixels = self._kept[number].pixels
        if pixels is None:
            raise InvalidImage(f"Frame {number} of {self._path} is damaged.")
        return pixels()

    def close(self) -> None:
        if self._decoder:
            self._decoder.close()
        self._decoder = None
        self._next_number = 0

    def _decode_up_to(self, number: int) -> None:
        is_near = 0 <= number - self._next_number <= _NEAR
        start = 0 if is_near else self._key_before(number)
        if self._decoder is None or not start <= self._next_number <= number:
            self.close()
            self._decoder = self._in_colour(start) if self._is_plain_video else self._in_grey()
        try:
            for decoded in self._decoder:
                self._keep(decoded)
                if decoded.number == number:
                    return
            raise InvalidImage(f"{self._path} has no frame {number} that can be read.")
        except BaseException:
            self.close()
            raise

    def _keep(self, decoded: _Decoded) -> None:
        self._next_number = decoded.number + 1
        self._kept[decoded.number] = decoded
        self._kept.move_to_end(decoded.number)
        room = min(_KEPT_PIXELS // max(decoded.size, 1) + 1, _MOST_KEPT)
        while len(self._kept) > room:
            self._kept.popitem(last=False)

    def _key_before(self, number: int) -> int:
        keys = self._index.keys if self._index else []
        earlier = bisect.bisect_right(keys, number)
        return keys[earlier - 1] if earlier else 0

    @cached_property
    def _index(self) -> _Index | None:
        if not self._is_plain_video:
            return None
        with open_container(self._path) as (_, container):
            stream = container.streams.video[0]
            kind = container.format.name
            # AVI stores only the order of decoding.
            is_ordered_avi = kind == "avi" and not stream.codec_context.has_b_frames
            if not (is_ordered_avi or kind.startswith(("mov", "matroska"))):
                return None
            packets = [
                (packet.pts, packet.is_keyframe)
                for packet in container.demux(stream)
                if packet.size and not packet.is_discard
            ]
        stamps = [stamp for stamp, _ in packets]
        if len(set(stamps)) != self._count or len(stamps) != self._count or None in stamps:
            return None
        order = np.argsort(stamps)
        if np.abs(order - np.arange(len(order))).max() > _MOST_REORDERED:
            return None
        keys = [number for number, packet in enumerate(order.tolist()) if packets[packet][1]]
        return _Index(sorted(stamps), keys)

    def _in_grey(self) -> Generator[_Decoded, None, None]:
        for number, frame in enumerate(read_frames(self._path)):
            if frame.grey is None:
                yield _Decoded(number, 0, None)
            else:
                yield _Decoded(number, frame.grey.size, partial(to_uint8, frame.grey.copy()))

    def _in_colour(self, start: int) -> Generator[_Decoded, None, None]:
        with open_container(self._path) as (av, container):
            stream = container.streams.video[0]
            reformatter = av.video.reformatter.VideoReformatter()
            pictures = container.decode(stream)
            # Only the first frame need say how the video is turned.
            first = next(pictures)
            turn = orientation_of(first).apply

            def decoded(number: int, picture: Any) -> _Decoded:
                size = picture.width * picture.height
                return _Decoded(number, size, lambda: turn(_pixels_of(picture, reformatter)))

            if start == 0:
                yield decoded(0, first)
            numbered = self._after_seeking(container, start) if start else enumerate(pictures, 1)
            for number, picture in numbered:
                yield decoded(number, picture)

    def _after_seeking(self, container: Any, start: int) -> Iterator[tuple[int, Any]]:
        assert self._index
        stamps = self._index.stamps
        stream = container.streams.video[0]
        container.seek(stamps[start], stream=stream)
        number = start
        for picture in container.decode(stream):
            if number == start and picture.pts is not None and picture.pts < stamps[start]:
                continue
            if picture.pts != stamps[number] or (number == start and not picture.key_frame):
                break
            yield number, picture
            number += 1
        raise _LostTheWay  # nobody asks for a frame after the last


def _pixels_of(picture: Any, reformatter: Any) -> Pixels:
    is_grey = picture.format.name.startswith("gray")
    if is_grey:  # a deep one is stretched, as a still is
        return to_uint8(grey_of(picture, reformatter))
    return reformatter.reformat(picture, format="rgb24", threads=1).to_ndarray()
