"""Find the inputs of a folder of results again, from any working folder, and tell if they changed.

    sources = read_sources(Path("results"))
    source = sources.get(row["file"])
    if source and not source.has_changed(): ...

It changes nothing, and reads the progress files of every release.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.progress.database import open_to_read
from iriskit.batch.progress.facts import RunFacts
from iriskit.errors import InvalidImage
from iriskit.io.fingerprints import content_checksum, stamp_of
from iriskit.io.table_writer import as_written


class Source(NamedTuple):
    """An input, as it was when its rows were made."""

    path: Path  # absolute. For a sequence it is the folder, which `io.video.read_frames` reads.
    frames: int  # 0 for a still image
    stamp: str | None  # of its size and time of change
    checksum: int | None  # release 0.3.0 noted none

    def has_changed(self) -> bool:
        """Also if it is gone. Only a file whose stamp differs is read."""
        try:
            if stamp_of(self.path) == self.stamp:
                return False
            return content_checksum(self.path) != self.checksum
        except (InvalidImage, OSError):
            return True


class _Stored(NamedTuple):
    absolute_path: bytes
    frames: int
    stamp: str | None
    checksum: int | None


class _Sources(Mapping[str, Source]):
    """Each is looked for on the disk only when it is asked for, since there may be millions."""

    def __init__(self, stored: dict[str, _Stored], then: str | None, now: Path) -> None:
        self._stored = stored
        self._folder_then = then
        self._folder_now = now

    def __getitem__(self, file: str) -> Source:
        stored = self._stored[file]
        path = self._whereabouts(Path(os.fsdecode(stored.absolute_path)))
        return Source(path, stored.frames, stored.stamp, stored.checksum)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def _whereabouts(self, path: Path) -> Path:
        """A study's folder may have been moved whole, with its inputs and its results."""
        if os.path.lexists(path) or not self._folder_then:
            return path
        if Path(self._folder_then).anchor != path.anchor:  # another drive
            return path
        moved = Path(os.path.normpath(self._folder_now / os.path.relpath(path, self._folder_then)))
        return moved if os.path.lexists(moved) else path


def read_sources(results: Path) -> Mapping[str, Source]:
    """Each input of a folder of results, by its `file` as `results.csv` spells it.

    There are none if the progress file was deleted. Raises `InvalidFile` if that is damaged, or
    while a run is writing to the folder.
    """
    progress = results / layout.PROGRESS
    if not progress.exists():
        return {}
    with open_to_read(progress) as database:
        stored = {as_written(os.fsdecode(path)): _Stored(*rest) for path, *rest in _files(database)}
        return _Sources(stored, RunFacts(database).folder, results.resolve())


def _files(database: sqlite3.Connection) -> sqlite3.Cursor:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    checksum = "source" if version > 1 else "NULL"
    columns = f"path, place, frames, done_at, {checksum}"
    return database.execute(f"SELECT {columns} FROM files WHERE rank NOT NULL AND status NOT NULL")
