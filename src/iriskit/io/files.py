"""Tell whether a file has changed, and refuse to write over a user's data."""

import functools
import zlib
from collections.abc import Iterable
from pathlib import Path

from iriskit.errors import InvalidFile


def checksum(path: Path) -> int:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20), b"")
        return functools.reduce(lambda total, block: zlib.crc32(block, total), blocks, 0)


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidFile(f"{folder} is not empty, and data is never written over. Choose another.")


def require_absent(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InvalidFile(f"{path} exists. Choose another folder, or add --overwrite.")
