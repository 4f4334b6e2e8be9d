"""Entries that wait to be added, in flat memory."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from iriskit.recognition.gallery.rows import Entry

_IN_MEMORY = 1 << 24  # bytes, past which the entries wait on the disk
_SIZES = struct.Struct("III")  # of an entry's three fields


@contextmanager
def spooled(entries: Iterable[Entry], folder: Path) -> Iterator[Iterator[Entry]]:
    """The entries again, once all have come. A temporary file is private and has no name."""
    with SpooledTemporaryFile(_IN_MEMORY, dir=str(folder)) as file:
        for entry in entries:
            file.write(_SIZES.pack(*map(len, entry)) + b"".join(entry))
        file.seek(0)
        yield _read_back(file)


def _read_back(file: IO[bytes]) -> Iterator[Entry]:
    while sizes := file.read(_SIZES.size):
        fields = [file.read(size) for size in _SIZES.unpack(sizes)]
        yield Entry(*fields)
