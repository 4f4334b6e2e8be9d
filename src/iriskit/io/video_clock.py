"""The timestamps of a video, and whether they reach as far as its header says."""

import math
from collections import deque
from typing import Any

# FFmpeg's names of bare streams, for which it makes timestamps up.
UNTIMED_FORMATS = ("h264", "hevc", "mjpeg", "jpeg_pipe", "m4v")
_MATROSKA_SLACK = 0.1  # seconds by which a whole file may end before its duration; a rule of thumb


class Clock:
    """Show it each packet of a PyAV container, and ask it for the times of a stream's frames."""

    def __init__(self, container: Any, stream: Any) -> None:
        self._container = container
        self._stream = stream
        self._format = container.format.name
        # AVI stores only the order of decoding, in slots that are shown one after another.
        self._is_reordered = self._format == "avi" and stream.codec_context.has_b_frames
        self._open_slots: deque[int] = deque()  # in the stream's ticks
        self._packet_count = 0
        self._end = -math.inf  # seconds, of the latest packet of any stream
        self._last_start = math.inf  # seconds
        self._longest_gap = 0.0  # seconds between two frames

    def note(self, packet: Any) -> None:
        if packet.size and packet.stream is self._stream:
            self._note_frame(packet)
        start = packet.dts if packet.pts is None else packet.pts
        if start is not None:
            end = start + (packet.duration or 0)
            self._end = max(self._end, float(end * packet.time_base))

    def _note_frame(self, packet: Any) -> None:
        self._packet_count += 1
        if packet.dts is None:
            return
        start = float(packet.dts * packet.time_base)
        self._longest_gap = max(self._longest_gap, start - self._last_start)
        self._last_start = start
        if self._is_reordered:
            self._open_slots.append(packet.dts)

    def next_time(self, frame: Any) -> float | None:
        """The time in seconds of the next frame that is shown, or None if the file has none."""
        ticks = self._open_slots.popleft() if self._open_slots else frame.pts
        if ticks is None or self._format in UNTIMED_FORMATS:
            return None
        return float(ticks * self._stream.time_base)

    def ends_early(self) -> bool:
        """Whether the file is truncated. Ask after its last packet."""
        stream = self._stream
        last_frame_at_most = 2 * self._longest_gap or 1  # seconds; a file need not say
        end = self._end + last_frame_at_most
        if self._format == "avi":  # it counts the slots of dropped frames too
            return end < float(stream.frames * stream.time_base)
        if self._format.startswith("matroska"):
            microseconds = self._container.duration or 0
            return end + _MATROSKA_SLACK < microseconds / 1e6
        if self._format.startswith("mov"):  # and MP4
            return self._packet_count < len(stream.index_entries)
        return False
