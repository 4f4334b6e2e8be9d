"""The tables of a gallery's file. Whatever is read is checked against a second witness.

A row has a checksum, the rows are counted in `facts`, and a name is looked up in two indexes.

SQLite overwrites a row that is deleted, but not the copies that it left behind when it moved the
row within a page. So no name is in an index, and each row has a page to itself.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace
from sqlite3 import Connection
from typing import Any

from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.gallery.database import PAGE, Damaged
from iriskit.recognition.gallery.rows import STORED_SIDES, Entry, Facts, Row

FORMAT_VERSION = 3  # its tables are those of 2, but a side may be marked as seen
APPLICATION_ID = 0x49524953  # "IRIS"
_BUCKETS = 65_535  # enough for a quick look-up among millions, and too few to spell a name
_ANY_BUCKET = _BUCKETS  # for a row that came damaged from version 1, and so may be anybody's
_INDEXES = ("by_bucket", "by_bucket_again")
_SCHEMA = (
    # Names are bytes, since SQLite's text cannot hold every string that Python's can.
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY, bucket INTEGER NOT NULL, checksum INTEGER NOT NULL,
        name BLOB NOT NULL, bits BLOB NOT NULL, side BLOB NOT NULL, padding BLOB NOT NULL)""",
    *(f"CREATE INDEX {index} ON entries (bucket)" for index in _INDEXES),
    """CREATE TABLE facts (
        encoder TEXT NOT NULL, templates INTEGER NOT NULL, last_id INTEGER NOT NULL,
        removals INTEGER NOT NULL, checksum INTEGER NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Storage:
    """A gallery of the present format, for the length of one transaction."""

    # A checksum is the CRC-32 plus the id, so that it covers the id too.
    _SELECT = "SELECT id, name, bits, side, checksum - id FROM entries"

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.facts = self._read_facts()

    def count(self) -> int:
        return self.facts.templates

    def rows(self, after_id: int = 0, count_before: int = 0) -> Iterator[Row]:
        """The rows past an id, in order. `count_before` says how many lie up to that id."""
        count = count_before
        query = f"{self._SELECT} WHERE id > ? ORDER BY id"
        for values in self._connection.execute(query, [after_id]):
            row = self._checked(Row(*values))
            if row.id <= after_id:
                raise Damaged("its rows are out of order")
            after_id = row.id
            count += 1
            yield row
        self._require_count(count)

    def rows_of(self, name: bytes) -> list[Row]:
        return [row for row in self._candidates(name) if self._checked(row).name == name]

    def add(self, entries: Iterable[Entry]) -> int:
        """Add the entries whose name does not have those bits yet. Returns how many."""
        before = self.facts
        added = 0
        for entry in entries:
            if all(row.bits != entry.bits for row in self.rows_of(entry.name)):
                added += 1
                self.insert(Row(before.last_id + added, *entry, entry.crc32))
        if added:
            self.write_facts(
                replace(before, templates=before.templates + added, last_id=before.last_id + added)
            )
        return added

    def remove(self, name: bytes) -> int:
        """Erase a person's rows, also where their name or their template is damaged."""
        ids = []
        for row in self._candidates(name):
            if row.name == name or row.was_written_as(name):
                ids.append([row.id])
            else:
                row.require_unchanged()  # a damaged row could be theirs
        if ids:
            # Deleting a row moves its neighbours, and a damaged page may then keep a copy of one.
            self._connection.executemany(
                "UPDATE entries SET name = zeroblob(length(name)), bits = zeroblob(length(bits)), "
                "side = zeroblob(length(side)) WHERE id = ?",
                ids,
            )
            self._connection.executemany("DELETE FROM entries WHERE id = ?", ids)
            templates = self.facts.templates - len(ids)
            self.write_facts(
                replace(self.facts, templates=templates, removals=self.facts.removals + 1)
            )
        return len(ids)

    def insert(self, row: Row) -> None:
        """Write a row as it is, without counting it."""
        bucket = _bucket(row.name) if row.was_written_as(row.name) else _ANY_BUCKET
        padding = _padding(len(row.name) + len(row.bits) + len(row.side))
        self._connection.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
            [row.id, bucket, row.crc32 + row.id, row.name, row.bits, row.side, padding],
        )

    def write_facts(self, facts: Facts) -> None:
        _write_facts(self._connection, facts)
        self.facts = facts

    def _checked(self, row: Row) -> Row:
        row.require_unchanged()
        # The kernels trust a template's size, so even a row with a true checksum must have it.
        if len(row.bits) != load_encoder(self.facts.encoder).shape.size:
            raise Damaged("a template is not of its encoder's size")
        if row.side not in STORED_SIDES:
            raise Damaged("a template's side is neither left nor right")
        return row

    def _candidates(self, name: bytes) -> list[Row]:
        """The rows of a name, among a few others, unchecked."""
        ways = [
            f"SELECT id FROM entries INDEXED BY {index} WHERE bucket IN (?, ?)"
            for index in _INDEXES
        ]
        return self._found_both_ways(ways, [_bucket(name), _ANY_BUCKET])

    def _found_both_ways(self, queries: list[str], values: list[Any]) -> list[Row]:
        ids, again = (self._connection.execute(query, values).fetchall() for query in queries)
        if ids != again:
            raise Damaged("a name or the index of names has changed")
        return [Row(*self._one(f"{self._SELECT} WHERE id = ?", *row_id)) for row_id in ids]

    def _read_facts(self) -> Facts:
        *values, checksum = self._one(
            "SELECT encoder, templates, last_id, removals, checksum FROM facts"
        )
        facts = Facts(*values)
        if facts.checksum != checksum:
            raise Damaged("its encoder's name or its count of templates has changed")
        return facts

    def _require_count(self, count: int) -> None:
        if count != self.facts.templates:
            raise Damaged(f"it shows {count} templates instead of {self.facts.templates}")

    def _one(self, query: str, *values: object) -> Any:
        rows = self._connection.execute(query, values).fetchall()
        if len(rows) != 1:
            raise Damaged("a row is missing")
        return rows[0]


def lay_out(connection: Connection, encoder: str) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)
    _write_facts(connection, Facts(encoder))


def _write_facts(connection: Connection, facts: Facts) -> None:
    connection.execute(
        "REPLACE INTO facts (rowid, encoder, templates, last_id, removals, checksum) "
        "VALUES (1, ?, ?, ?, ?, ?)",
        [*astuple(facts), facts.checksum],
    )


def _bucket(name: bytes) -> int:
    return zlib.crc32(name) % _BUCKETS


def _padding(size: int) -> bytes:
    """Zeros that make a row of `size` bytes take over half a page, so that none shares that page.

    Of a long row, the page holds what is left over from whole overflow pages, if that fits
    (SQLite's "Database File Format", on B-tree pages). Overflow pages are never moved.
    """
    overflow = PAGE - 4  # bytes of a row in an overflow page
    least = PAGE // 2
    most = PAGE - 100  # leaves room for the page's header, and for the row's numbers
    return bytes(0 if least <= size % overflow <= most else (least - size) % overflow)
