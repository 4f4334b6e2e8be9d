"""Two ways to tell that an input has changed: a quick one and a sure one.

An input is a file, or the folder of a sequence.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from iriskit.io.files import checksum, require_file
from iriskit.io.sequences import frame_names, sequence_checksum


def stamp_of(path: Path) -> str:
    """It differs once an input has been written to, and also after a mere copy."""
    if not path.is_dir():
        return _stamp_of_file(path)
    total = 0
    for name in frame_names(path):
        with suppress(OSError):  # its row says that it is unreadable
            total = zlib.crc32(os.fsencode(f"{name}:{_stamp_of_file(path / name)}"), total)
    return str(total)


def _stamp_of_file(path: Path) -> str:
    found = path.stat()
    return f"{found.st_size}:{found.st_mtime_ns}"


def content_checksum(path: Path) -> int:
    if path.is_dir():
        return sequence_checksum(path)
    require_file(path)
    return checksum(path)
