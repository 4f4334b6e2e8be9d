"""What a folder of results holds and still lacks, in SQLite, so that memory need not grow."""

import json
import os
import sqlite3
import time
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from iriskit.errors import InvalidFile
from iriskit.io.atomic import full_disk
from iriskit.measurements.rows import Row

FORMAT_VERSION = 2
_PAGE = 500
_COMMIT_EVERY = 1.0  # seconds
# Paths are bytes, since SQLite's text cannot hold every file name.
_VERSION_1 = """
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, place BLOB UNIQUE, path BLOB, rank BLOB UNIQUE, inode TEXT, stamp TEXT,
    name TEXT, folded TEXT UNIQUE, done_at TEXT, status TEXT, eyes INTEGER DEFAULT 0,
    frames INTEGER DEFAULT 0, outputs TEXT DEFAULT '[]');
CREATE INDEX by_inode ON files (inode);
CREATE TABLE parts (id INTEGER PRIMARY KEY, file INTEGER, rows BLOB);
CREATE INDEX by_file ON parts (file);
CREATE TABLE litter (name TEXT PRIMARY KEY);
PRAGMA user_version = 1;
COMMIT;
"""
# It leaves its transaction open: after a refused run, the release that made the file can go on.
# Version 1 noted no checksums, so its outputs stay without, and may all have been edited.
_TO_VERSION_2 = """
BEGIN;
ALTER TABLE files ADD COLUMN source INTEGER;
CREATE TABLE written (name TEXT, path TEXT, checksum INTEGER, PRIMARY KEY (name, path))
    WITHOUT ROWID;
INSERT INTO written SELECT name, value, NULL FROM files, json_each(outputs) WHERE name NOT NULL;
UPDATE files SET done_at = stamp WHERE done_at IS NULL;
PRAGMA user_version = 2;
"""
_ENTRY = "id, path, place, name, done_at != stamp, source, status, eyes, frames, outputs"
_RESET = "status = NULL, eyes = 0, frames = 0, outputs = '[]'"


class Entry(NamedTuple):
    """An input. A stamp is a file's size and time of change."""

    id: int
    path: Path  # as it was given
    place: Path  # absolute
    name: str  # of its outputs; empty until it has one
    is_touched: bool  # its stamp is not that of the last run
    source: int | None  # the checksum that it had when its results were made
    status: str | None  # None until it is done
    eyes: int  # rows with one
    frames: int  # of a video, so far
    outputs: list[str]


class Damaged(InvalidFile):
    """A journal that cannot be read."""


class Journal:
    """One run at a time may have it open. Changes count from the next `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._run = database, database.execute
        self._committed = time.monotonic()

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def __getitem__(self, name: str) -> Any:
        found = self._run("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        with _decoding():
            return found and json.loads(found[0])

    def __setitem__(self, name: str, value: Any) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def check(self) -> None:
        if (found := self._run("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(found)

    def count(self, where: str = "1") -> int:
        return int(self._run(f"SELECT count(*) FROM files WHERE {where}").fetchone()[0])

    def list_inputs(self, files: Iterable[tuple[int, Path, Path]]) -> None:
        """Make these the inputs: each with the number of its argument, its path and its place."""
        self._run("UPDATE files SET rank = NULL, inode = NULL")
        for number, path, place in files:
            try:
                found = path.stat()
                inode, stamp = _inode(found), f"{found.st_size}:{found.st_mtime_ns}"
            except OSError:
                inode, stamp = None, ""
            given = os.fsencode(path)
            self._run(
                "INSERT INTO files (place, path, rank, inode, stamp) VALUES (?, ?, ?, ?, ?) ON "
                "CONFLICT (place) DO UPDATE SET (path, rank, inode, stamp) = (excluded.path, "
                "excluded.rank, excluded.inode, excluded.stamp) WHERE rank IS NULL",
                [
                    os.fsencode(place),
                    given,
                    number.to_bytes(4) + given.replace(os.sep.encode(), b"\0"),
                    inode,
                    stamp,
                ],
            )

    def entries(self, where: str = "1") -> Iterator[Entry]:
        """The inputs in order. They may be changed on the way."""
        query = (
            f"SELECT rank, {_ENTRY} FROM files WHERE rank > ? AND ({where}) "
            f"ORDER BY rank LIMIT {_PAGE}"
        )
        rank = b""
        while page := self._run(query, [rank]).fetchall():
            yield from (_entry(*row[1:]) for row in page)
            rank = page[-1][0]

    def left_out(self) -> Iterator[Entry]:
        """The inputs of earlier runs that are none now."""
        query = f"SELECT {_ENTRY} FROM files WHERE rank IS NULL AND name NOT NULL"
        return (_entry(*row) for row in self._run(query))

    def accept_stamps(self) -> None:
        """Note that all results, and those to come, are of the inputs as they were listed."""
        self._run("UPDATE files SET done_at = stamp WHERE done_at IS NOT stamp")

    def is_input(self, path: Path) -> bool:
        """Whether a file is one of the inputs, under whichever name."""
        query = "SELECT 1 FROM files WHERE inode = ?"
        return path.exists() and bool(self._run(query, [_inode(path.stat())]).fetchone())

    def is_taken(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM files WHERE folded = ?", [_folded(name)]).fetchone())

    def give_name(self, entry: Entry, name: str) -> None:
        query = "UPDATE files SET name = ?, folded = ? WHERE id = ?"
        self._run(query, [name, _folded(name), entry.id])

    def forget(self, where: str) -> None:
        """Drop these files' results and names, and count their outputs as litter."""
        self._run(f"REPLACE INTO litter SELECT name FROM files WHERE name NOT NULL AND {where}")
        self._run(f"DELETE FROM parts WHERE file IN (SELECT id FROM files WHERE {where})")
        self._run(
            f"UPDATE files SET {_RESET}, source = NULL, name = NULL, folded = NULL WHERE {where}"
        )
        self._run("DELETE FROM files WHERE rank IS NULL AND name IS NULL")

    def reset(self, entry: Entry) -> None:
        """Drop one file's rows. It keeps its name and its outputs."""
        self._run("DELETE FROM parts WHERE file = ?", [entry.id])
        self._run(f"UPDATE files SET {_RESET} WHERE id = ?", [entry.id])

    def note_source(self, entry: Entry, checksum: int | None) -> None:
        self._run("UPDATE files SET source = ? WHERE id = ?", [checksum, entry.id])

    def note_checksum(self, name: str, path: str, checksum: int) -> None:
        self._run("REPLACE INTO written VALUES (?, ?, ?)", [name, path, checksum])

    def checksums(self, name: str) -> dict[str, int | None]:
        """Those of an input's outputs as they were written, by path."""
        found = self._run("SELECT path, checksum FROM written WHERE name = ?", [name])
        return {str(path): checksum for path, checksum in found}

    def add_litter(self, name: str) -> None:
        self._run("REPLACE INTO litter VALUES (?)", [name])

    def is_litter(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM litter WHERE name = ?", [name]).fetchone())

    def litter(self) -> Iterator[str]:
        """The names whose outputs are out of date."""
        return (str(name) for (name,) in self._run("SELECT name FROM litter"))

    def clear_litter(self) -> None:
        self._run("DELETE FROM written WHERE name IN (SELECT name FROM litter)")
        self._run("DELETE FROM litter")

    def add(
        self, entry: Entry, rows: list[Row], status: str | None, outputs: Iterable[str] = ()
    ) -> None:
        """Record more of a file's rows. With a `status`, it is done."""
        part = zlib.compress(json.dumps(rows).encode(), 1)
        eyes = sum(row["status"] == "ok" for row in rows)
        frames = max((row["frame"] + 1 for row in rows if row["frame"] is not None), default=0)
        self._run("INSERT INTO parts (file, rows) VALUES (?, ?)", [entry.id, part])
        self._run(
            "UPDATE files SET status = ?, eyes = eyes + ?, "
            "frames = max(frames, ?), outputs = ? WHERE id = ?",
            [status, eyes, frames, json.dumps(list(outputs)), entry.id],
        )
        if time.monotonic() > self._committed + _COMMIT_EVERY:
            self.commit()

    def rows(self, entry: Entry) -> Iterator[Row]:
        parts = self._run("SELECT rows FROM parts WHERE file = ? ORDER BY id", [entry.id])
        rows = None
        for (part,) in parts:
            with _decoding():
                rows = json.loads(zlib.decompress(part))
            yield from rows
        if rows is None:
            raise sqlite3.DatabaseError("a file's rows are missing")


def _entry(key: int, path: bytes, place: bytes, name: str | None, *state: Any) -> Entry:
    is_touched, source, status, eyes, frames, outputs = state
    if status not in (None, "ok", "no_eye", "unreadable"):
        raise sqlite3.DatabaseError(f"a file has the status {status!r}")
    with _decoding():
        return Entry(
            id=key,
            path=Path(os.fsdecode(path)),
            place=Path(os.fsdecode(place)),
            name=str(name or ""),
            is_touched=bool(is_touched),
            source=source,
            status=status,
            eyes=int(eyes),
            frames=int(frames),
            outputs=json.loads(outputs),
        )


def _inode(found: os.stat_result) -> str:
    return f"{found.st_dev}:{found.st_ino}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, zlib.error) as error:
        raise sqlite3.DatabaseError(str(error)) from error


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The journal at a path, or a new one that only its owner can read: it holds thumbnails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=0)) as database:
            database.executescript(
                "PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON; "
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;"
            )
            if not (version := database.execute("PRAGMA user_version").fetchone()[0]):
                database.executescript(_VERSION_1)
            if version < 2:
                database.executescript(_TO_VERSION_2)
            if version > FORMAT_VERSION:
                raise Damaged(f"{path.parent} was made by a newer iriskit. Add --overwrite.")
            yield Journal(database)
    except sqlite3.Error as error:
        kind = getattr(error, "sqlite_errorname", "")
        if kind == "SQLITE_BUSY":
            raise InvalidFile(f"Another run is writing to {path.parent}.") from error
        if kind == "SQLITE_FULL":
            raise full_disk(path) from error
        if kind.startswith(("SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise OSError(None, str(error).capitalize(), str(path.parent)) from error
        raise Damaged(f"{path} is damaged ({error}). Start again with --overwrite.") from error
