"""A gallery's connection to SQLite: one transaction at a time, and never across a fork."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iriskit.errors import InvalidFile
from iriskit.io.atomic import full_disk

PAGE = 4096  # bytes; SQLite's default
_PATIENCE = 60  # seconds to wait for another process's write
_SETTINGS = (
    "secure_delete = ON",  # deleted rows and freed pages are overwritten
    "synchronous = EXTRA",  # a commit is flushed to the disk with its folder
    "trusted_schema = OFF",
    "cell_size_check = ON",  # a damaged page is noticed before it is written to
    f"page_size = {PAGE}",
)
_RESTORE = "Restore a backup, or import an export into a new gallery"
_PRIMARY_CODE = 0xFF  # the part of an extended result code that gives its kind


class Damaged(Exception):
    """What the file holds contradicts itself. A transaction turns this into `InvalidFile`."""

    def __init__(self, cause: str, way_out: str = _RESTORE) -> None:
        super().__init__(f"{cause}. {way_out}")


class Database:
    """Connects when it is first used, and again after a fork."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._absolute = path.absolute()  # the working folder may change
        self._connection: sqlite3.Connection | None = None
        self._is_closed = False
        with _everyone_lock:
            self._lock = threading.RLock()
            _everyone.add(self)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._disconnect()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """A fork waits for the block to end, so the block must run none of the caller's code."""
        with self._lock:
            try:
                with self._connected() as connection:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
            except (sqlite3.Error, Damaged, UnicodeDecodeError) as error:
                raise self._explained(error) from error

    def _connected(self) -> sqlite3.Connection:
        if self._is_closed:
            raise InvalidFile(f"The gallery {self._path} was closed. Open it again.")
        if self._connection is None:
            self._absolute.stat()  # SQLite would make a missing file, readable by all
            connection = sqlite3.connect(
                self._absolute, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            try:
                for setting in _SETTINGS:
                    connection.execute(f"PRAGMA {setting}")
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _explained(self, error: Exception) -> Exception:
        match getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE:
            case sqlite3.SQLITE_FULL:
                return full_disk(self._path)
            case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                problem = (
                    f"cannot be read or written: {error}. See that the disk that holds "
                    f"{self._absolute.parent} is not full, and that you may write there"
                )
            case sqlite3.SQLITE_BUSY:
                problem = f"has been in use by another process for {_PATIENCE} s. Try again later"
            case sqlite3.SQLITE_NOTADB:
                problem = "is no gallery, or its start is damaged"
            case _ if isinstance(error, Damaged):
                problem = f"is a damaged gallery: {error}"
            case _:
                problem = f"is a damaged gallery: {error}. {_RESTORE}"
        return InvalidFile(f"{self._path} {problem}.")


# SQLite notes in the process which locks it holds, and a child would inherit the notes without the
# locks: see "How To Corrupt An SQLite Database File", on carrying a connection across a fork.
_everyone: weakref.WeakSet[Database] = weakref.WeakSet()
_everyone_lock = threading.RLock()
_paused: list[Database] = []


def _before_fork() -> None:
    _everyone_lock.acquire()
    for database in list(_everyone):
        database._lock.acquire()
        _paused.append(database)
        database._disconnect()


def _after_fork() -> None:
    while _paused:
        _paused.pop()._lock.release()
    _everyone_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
