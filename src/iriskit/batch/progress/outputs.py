"""What the progress file knows of the outputs: how we wrote them, and which are out of date."""

import sqlite3
from collections.abc import Iterator


class OutputRecords:
    """A `name` stands for all of one input's outputs, and a `path` for one of them."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    def note_checksum(self, name: str, path: str, checksum: int) -> None:
        self._execute("REPLACE INTO written VALUES (?, ?, ?)", [name, path, checksum])

    def checksums(self, name: str) -> dict[str, int | None]:
        """Those of an input's outputs as they were written, by path."""
        found = self._execute("SELECT path, checksum FROM written WHERE name = ?", [name])
        return {str(path): checksum for path, checksum in found}

    def mark_outdated(self, name: str) -> None:
        self._execute("REPLACE INTO litter VALUES (?)", [name])

    def is_outdated(self, name: str) -> bool:
        return bool(self._execute("SELECT 1 FROM litter WHERE name = ?", [name]).fetchone())

    def outdated_names(self) -> Iterator[str]:
        return (str(name) for (name,) in self._execute("SELECT name FROM litter"))

    def forget_outdated(self) -> None:
        """Call it once their files have been deleted."""
        self._execute("DELETE FROM written WHERE name IN (SELECT name FROM litter)")
        self._execute("DELETE FROM litter")
