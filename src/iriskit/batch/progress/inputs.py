"""What the progress file knows of each input: its outputs' name, its state, and its rows."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, get_args

from iriskit.batch.progress.database import decoding
from iriskit.batch.progress.rows import PackedRows, unpack_rows
from iriskit.io.fingerprints import stamp_of
from iriskit.io.names import folded_file_name
from iriskit.measurements.rows import Row, Status

_PAGE = 500  # inputs that are read at a time, so that memory does not grow with their number
_STATUSES = (None, *get_args(Status))
_RECORD_COLUMNS = "id, path, place, name, done_at != stamp, source, status, eyes, frames, outputs"
_CLEAR_RESULTS = "status = NULL, eyes = 0, frames = 0, outputs = '[]'"
# A file that is listed twice keeps its first place in the order.
_LIST_INPUT = """
INSERT INTO files (place, path, rank, inode, stamp) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (place) DO UPDATE
SET (path, rank, inode, stamp) = (excluded.path, excluded.rank, excluded.inode, excluded.stamp)
WHERE rank IS NULL
"""


class Which(StrEnum):
    """A choice among the inputs, as a condition in SQL."""

    ALL = "1"
    TO_DO = "status IS NULL"
    WITH_ROWS = "status NOT NULL OR frames"
    NAMED = "name NOT NULL"
    UNNAMED = "name IS NULL"
    LEFT_OUT = "rank IS NULL"  # inputs of earlier runs that are none now


class ListedInput(NamedTuple):
    argument: int  # the index of the path, among those given, that is or holds it
    path: Path  # as it was given
    absolute_path: Path


class InputRecord(NamedTuple):
    id: int
    path: Path  # as it was given
    absolute_path: Path
    output_name: str  # empty until it has one
    is_touched: bool  # its size or time of change is not that of the last run
    checksum: int | None  # that it had when its results were made
    status: Status | None  # None until it is done
    eyes: int  # rows with one
    frames: int  # of a video, so far
    outputs: list[str]  # their paths


class InputRecords:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._execute = database.execute

    def set_listing(self, inputs: Iterable[ListedInput]) -> None:
        """Make these the inputs. Those of earlier runs that are not among them are left out."""
        self._execute("UPDATE files SET rank = NULL, inode = NULL")
        for listed in inputs:
            inode, stamp = _inode_and_stamp(listed.path)
            paths = os.fsencode(listed.absolute_path), os.fsencode(listed.path)
            self._execute(_LIST_INPUT, [*paths, _rank(listed), inode, stamp])

    def count(self, which: Which = Which.ALL) -> int:
        return int(self._execute(f"SELECT count(*) FROM files WHERE {which}").fetchone()[0])

    def in_order(self, which: Which = Which.ALL) -> Iterator[InputRecord]:
        """This run's inputs. They may be changed on the way."""
        query = (
            f"SELECT rank, {_RECORD_COLUMNS} FROM files WHERE rank > ? AND ({which}) "
            f"ORDER BY rank LIMIT {_PAGE}"
        )
        last_rank = b""
        while page := self._execute(query, [last_rank]).fetchall():
            for rank, *values in page:
                yield _record(values)
                last_rank = rank

    def left_out(self) -> Iterator[InputRecord]:
        """The inputs of earlier runs that are none now."""
        query = f"SELECT {_RECORD_COLUMNS} FROM files WHERE {Which.LEFT_OUT} AND {Which.NAMED}"
        return (_record(values) for values in self._execute(query))

    def includes(self, path: Path) -> bool:
        """Whether a file is one of the inputs, by whichever path."""
        if not path.exists():
            return False
        query = "SELECT 1 FROM files WHERE inode = ?"
        return bool(self._execute(query, [_inode(path.stat())]).fetchone())

    def mark_untouched(self) -> None:
        """Note that all results, and those to come, are of the inputs as they were listed."""
        self._execute("UPDATE files SET done_at = stamp WHERE done_at IS NOT stamp")

    def note_checksum(self, record: InputRecord, checksum: int | None) -> None:
        self._execute("UPDATE files SET source = ? WHERE id = ?", [checksum, record.id])

    def is_name_taken(self, name: str) -> bool:
        query = "SELECT 1 FROM files WHERE folded = ?"
        return bool(self._execute(query, [folded_file_name(name)]).fetchone())

    def give_name(self, record: InputRecord, name: str) -> None:
        query = "UPDATE files SET name = ?, folded = ? WHERE id = ?"
        self._execute(query, [name, folded_file_name(name), record.id])

    def add_rows(
        self, record: InputRecord, rows: PackedRows, status: Status | None, outputs: Iterable[str]
    ) -> None:
        """Store more of an input's rows. With a `status`, it is done."""
        self._execute("INSERT INTO parts (file, rows) VALUES (?, ?)", [record.id, rows.content])
        self._execute(
            "UPDATE files SET status = ?, eyes = eyes + ?, "
            "frames = max(frames, ?), outputs = ? WHERE id = ?",
            [status, rows.eyes, rows.frames, json.dumps(list(outputs)), record.id],
        )

    def rows(self, record: InputRecord) -> Iterator[Row]:
        """The rows of an input that is done, as they were added."""
        parts = self._execute("SELECT rows FROM parts WHERE file = ? ORDER BY id", [record.id])
        has_parts = False
        for (packed,) in parts:
            has_parts = True
            yield from unpack_rows(packed, str(record.path))
        if not has_parts:
            raise sqlite3.DatabaseError("a file's rows are missing")

    def drop_rows(self, record: InputRecord) -> None:
        """Have an input segmented again. It keeps its name and its outputs."""
        self._execute("DELETE FROM parts WHERE file = ?", [record.id])
        self._execute(f"UPDATE files SET {_CLEAR_RESULTS} WHERE id = ?", [record.id])

    def forget(self, which: Which) -> None:
        """Drop these inputs' rows and names, and mark their outputs as out of date."""
        self._execute(f"REPLACE INTO litter SELECT name FROM files WHERE name NOT NULL AND {which}")
        self._execute(f"DELETE FROM parts WHERE file IN (SELECT id FROM files WHERE {which})")
        self._execute(
            f"UPDATE files SET {_CLEAR_RESULTS}, source = NULL, name = NULL, folded = NULL "
            f"WHERE {which}"
        )
        self._execute(f"DELETE FROM files WHERE {Which.LEFT_OUT} AND {Which.UNNAMED}")


def _record(values: Sequence[Any]) -> InputRecord:
    key, path, absolute_path, name, is_touched, checksum, status, eyes, frames, outputs = values
    if status not in _STATUSES:
        raise sqlite3.DatabaseError(f"a file has the status {status!r}")
    with decoding():
        return InputRecord(
            id=key,
            path=Path(os.fsdecode(path)),
            absolute_path=Path(os.fsdecode(absolute_path)),
            output_name=str(name or ""),
            is_touched=bool(is_touched),
            checksum=checksum,
            status=status,
            eyes=int(eyes),
            frames=int(frames),
            outputs=json.loads(outputs),
        )


def _rank(listed: ListedInput) -> bytes:
    """Sorts by argument, and then by path, part by part: a zero byte comes before any other."""
    return listed.argument.to_bytes(4) + os.fsencode(listed.path).replace(os.sep.encode(), b"\0")


def _inode_and_stamp(path: Path) -> tuple[str | None, str]:
    try:
        return _inode(path.stat()), stamp_of(path)
    except OSError:  # reading it fails too, and says why
        return None, ""


def _inode(found: os.stat_result) -> str:
    return f"{found.st_dev}:{found.st_ino}"
