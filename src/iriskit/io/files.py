"""Checks on a path: what it is, whether it has changed, and whether it may be written to."""

import stat
import zlib
from collections.abc import Iterable
from pathlib import Path

from iriskit.errors import InvalidFile, InvalidImage

_BLOCK_BYTES = 1 << 20  # read at a time, so that memory does not grow with a file


def checksum(path: Path) -> int:
    """The CRC-32 of a file's content."""
    total = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            total = zlib.crc32(block, total)
    return total


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InvalidImage(f"{path} is a folder that cannot be listed.")
    if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe could take for ever
        raise InvalidImage(f"{path} is a pipe or a device, not a file.")


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidFile(f"{folder} is not empty, and data is never written over. Choose another.")


def require_absent(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InvalidFile(f"{path} exists. Choose another folder, or add --overwrite.")
