"""The list of files that the page searches. It is compressed as it grows, and has a limit."""

import base64
import json
import zlib
from dataclasses import dataclass, field

from iriskit.measurements.rows import Row, Status
from iriskit.visualization.report.measure import Measure

_MOST_PLAIN_BYTES = 40_000_000  # which the browser must hold and search


@dataclass
class FileSummary:
    """`add` each row of a file, and then set its name and status."""

    file: str = ""
    status: Status = "ok"
    eyes: int = 0  # of a still
    frames: int = 0
    confidence: Measure = field(default_factory=Measure)
    is_shut: bool = False  # whether a still shows a shut eye
    message: str | None = None  # the last row's

    def add(self, row: Row) -> None:
        self.message = row.message
        if row.frame is not None:
            self.frames = row.frame + 1
        elif row.status == "ok":
            self.eyes += 1
        elif row.state == "closed":
            self.is_shut = True
        if row.status == "ok":
            self.confidence.add(row.confidence)

    @property
    def outcome(self) -> str:
        """What was found, or why nothing was, for a table that names the file beside it."""
        if self.status != "ok":
            if not self.message:
                return "No frame shows an open eye."
            reason = self.message.replace(self.file, "this file", 1)
            return reason[:1].upper() + reason[1:]
        found = counted(self.frames, "frame") if self.frames else counted(self.eyes, "eye")
        lowest = "" if self.eyes == 1 else "lowest "
        return f"{found}, {lowest}confidence {self.confidence.lowest:.2f}"


class FileIndex:
    """The first files that there is room for, as lines of JSON: the path, and the outcome."""

    def __init__(self, most_bytes: int) -> None:
        self.listed = 0
        self.left_out = 0
        self._most_bytes = most_bytes
        self._plain_bytes = 0
        self._compressor = zlib.compressobj()
        self._packed = bytearray()

    def add(self, summary: FileSummary) -> None:
        if len(self._packed) >= self._most_bytes or self._plain_bytes >= _MOST_PLAIN_BYTES:
            self.left_out += 1
            return
        entry = [_as_shown(summary.file), _as_shown(summary.outcome)]
        line = f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
        self._packed += self._compressor.compress(line)
        self._plain_bytes += len(line)
        self.listed += 1

    def packed(self) -> str:
        """In zlib's format, and in Base64."""
        return base64.b64encode(self._packed + self._compressor.copy().flush()).decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _as_shown(text: str) -> str:
    """Bytes of a path that are no UTF-8 become escapes, as in the page and `results.csv`."""
    return text.encode(errors="backslashreplace").decode()
