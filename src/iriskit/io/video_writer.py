"""Encode pictures as H.264, each at its own time."""

from fractions import Fraction
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_TICKS_PER_SECOND = 90_000  # MPEG's usual clock
_TICK = Fraction(1, _TICKS_PER_SECOND)  # seconds
_UNTIMED_RATE = 30  # frames a second, for pictures that have no time
_LONGEST_FRAME = 600  # seconds; MP4 counts the ticks between frames in 32 bits
_X264_OPTIONS = {"crf": "20", "preset": "veryfast"}  # finer and quicker than its defaults


class H264Encoder:
    """Adds a video stream to a PyAV container. The stream's time starts at zero."""

    def __init__(self, av: Any, container: Any) -> None:
        self._av = av
        self._container = container
        self._stream = container.add_stream("h264", _UNTIMED_RATE, dict(_X264_OPTIONS))
        self._stream.time_base = _TICK
        self._stream.codec_context.time_base = _TICK
        self._written_ticks: int | None = None  # the last picture's time in the stream
        self._given_ticks: int | None = None  # and as it was given

    def add(self, time: float | None, pixels: NDArray[np.uint8]) -> None:
        """Add an RGB picture, at a time in seconds."""
        height, width = pixels.shape[:2]  # H.264 needs them even
        even = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        ticks = None if time is None else round(time * _TICKS_PER_SECOND)
        if self._written_ticks is None:
            codec = self._stream.codec_context
            codec.height, codec.width = even.shape[:2]
            self._written_ticks = 0
        else:
            self._written_ticks += _ticks_between(self._given_ticks, ticks)
        self._given_ticks = ticks
        frame = self._av.VideoFrame.from_ndarray(even, "rgb24")
        frame.pts = self._written_ticks
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def flush(self) -> None:
        """Write the frames that the encoder still holds back."""
        self._container.mux(self._stream.encode())


def _ticks_between(earlier: int | None, later: int | None) -> int:
    if earlier is None or later is None:
        return _TICKS_PER_SECOND // _UNTIMED_RATE
    return min(max(later - earlier, 1), _LONGEST_FRAME * _TICKS_PER_SECOND)
