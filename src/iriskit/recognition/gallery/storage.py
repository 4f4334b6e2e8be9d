"""The tables of a gallery's file. Whatever is read is checked against a second witness.

A row has a checksum, the rows are counted in `facts`, and a name is looked up in two indexes.

SQLite overwrites a row that is deleted, but not the copies that it left behind when it moved the
row within a page. So no name is in an index, and each row has a page to itself.
"""

import reprlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from iriskit.errors import InvalidFile, require_version
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.gallery.database import PAGE, Damaged

FORMAT_VERSION = 2
_APPLICATION = 0x49524953  # "IRIS"
_BUCKETS = 65_535  # enough for a quick look-up among millions, and too few to spell a name
_ANY_BUCKET = _BUCKETS  # for a row that came damaged from version 1, and so may be anybody's
_INDEXES = ("by_bucket", "by_bucket_again")
_SCHEMA = (
    # Names are bytes, since SQLite's text cannot hold every string that Python's can.
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY, bucket INTEGER NOT NULL, checksum INTEGER NOT NULL,
        name BLOB NOT NULL, bits BLOB NOT NULL, padding BLOB NOT NULL)""",
    *(f"CREATE INDEX {index} ON entries (bucket)" for index in _INDEXES),
    """CREATE TABLE facts (
        encoder TEXT NOT NULL, templates INTEGER NOT NULL, last_id INTEGER NOT NULL,
        removals INTEGER NOT NULL, checksum INTEGER NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class Facts:
    encoder: str
    templates: int = 0
    last_id: int = 0  # an id is never used again, so that a process can tell what others have added
    removals: int = 0

    @property
    def checksum(self) -> int:
        return zlib.crc32(" ".join(map(str, astuple(self))).encode())


@dataclass(frozen=True, slots=True)
class Row:
    id: int
    name: bytes
    bits: bytes
    crc32: int  # of the name and the bits

    def __post_init__(self) -> None:
        has_numbers = isinstance(self.id, int) and isinstance(self.crc32, int)
        has_bytes = isinstance(self.name, bytes) and isinstance(self.bits, bytes)
        if not (has_numbers and has_bytes):
            raise Damaged("a row is unreadable")

    def was_written_as(self, name: bytes) -> bool:
        return _crc32(name, self.bits) == self.crc32

    def checked(self) -> "Row":
        if not self.was_written_as(self.name):
            name = reprlib.repr(self.name.decode(errors="replace"))
            raise Damaged(
                f"the name {name} or a template of it has changed",
                "Remove that person, under the name that they were enrolled with",
            )
        return self


class Storage:
    """A gallery of the present format, for the length of one transaction."""

    # A checksum is the CRC-32 plus the id, so that it covers the id too.
    _SELECT = "SELECT id, name, bits, checksum - id FROM entries"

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

    def _checked(self, row: Row) -> Row:
        """The kernels trust a template's size, so even a row with a true checksum must have it."""
        if len(row.checked().bits) != load_encoder(self.facts.encoder).shape.size:
            raise Damaged("a template is not of its encoder's size")
        return row

    def add(self, entries: Iterable[tuple[bytes, bytes]]) -> int:
        """Add those names and bits that are not there yet. Returns how many."""
        before = self.facts
        added = 0
        for name, bits in entries:
            if all(row.bits != bits for row in self.rows_of(name)):
                added += 1
                self._insert(Row(before.last_id + added, name, bits, _crc32(name, bits)))
        if added:
            self._write_facts(
                replace(before, templates=before.templates + added, last_id=before.last_id + added)
            )
        return added

    def remove(self, name: bytes) -> int:
        """Erase a person's rows, also where their name or their bits are damaged."""
        ids = []
        for row in self._candidates(name):
            if row.name == name or row.was_written_as(name):
                ids.append([row.id])
            else:
                row.checked()  # a damaged row could be theirs
        if ids:
            # Deleting a row moves its neighbours, and a damaged page may then keep a copy of one.
            self._connection.executemany(
                "UPDATE entries SET name = zeroblob(length(name)), bits = zeroblob(length(bits)) "
                "WHERE id = ?",
                ids,
            )
            self._connection.executemany("DELETE FROM entries WHERE id = ?", ids)
            templates = self.facts.templates - len(ids)
            self._write_facts(
                replace(self.facts, templates=templates, removals=self.facts.removals + 1)
            )
        return len(ids)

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

    def _insert(self, row: Row) -> None:
        bucket = _bucket(row.name) if row.was_written_as(row.name) else _ANY_BUCKET
        padding = _padding(len(row.name) + len(row.bits))
        self._connection.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
            [row.id, bucket, row.crc32 + row.id, row.name, row.bits, padding],
        )

    def _read_facts(self) -> Facts:
        *values, checksum = self._one(
            "SELECT encoder, templates, last_id, removals, checksum FROM facts"
        )
        facts = Facts(*values)
        if facts.checksum != checksum:
            raise Damaged("its encoder's name or its count of templates has changed")
        return facts

    def _write_facts(self, facts: Facts) -> None:
        _write_facts(self._connection, facts)
        self.facts = facts

    def _require_count(self, count: int) -> None:
        if count != self.facts.templates:
            raise Damaged(f"it shows {count} templates instead of {self.facts.templates}")

    def _one(self, query: str, *values: object) -> Any:
        rows = self._connection.execute(query, values).fetchall()
        if len(rows) != 1:
            raise Damaged("a row is missing")
        return rows[0]


class _Version1(Storage):
    """Reads the first format, whose only index holds the names. Its table is the second witness."""

    _SELECT = "SELECT id, name, bits, crc32 FROM templates"

    def count(self) -> int:
        self._require_count(self._one("SELECT count(id) FROM templates NOT INDEXED")[0])
        return super().count()

    def migrated(self) -> Storage:
        """Rewrite the file. Each old page is overwritten, with any names that removals had left."""
        self._overwrite_free_pages()
        self._connection.execute("DROP INDEX by_name")
        self._connection.execute("DROP TABLE facts")
        lay_out(self._connection, self.facts.encoder)
        new = Storage(self._connection)
        count = last_id = 0
        # One row at a time, so that the new rows take the old ones' pages.
        while found := self._connection.execute(f"{self._SELECT} ORDER BY id LIMIT 1").fetchall():
            row = Row(*found[0])
            self._connection.execute("DELETE FROM templates WHERE id = ?", [row.id])
            new._insert(row)
            count += 1
            last_id = row.id
        self._require_count(count)
        self._connection.execute("DROP TABLE templates")
        # Counting a removal makes every process read the templates afresh.
        new._write_facts(Facts(self.facts.encoder, count, last_id, self.facts.removals + 1))
        return new

    def _overwrite_free_pages(self) -> None:
        """A rollback does not restore free pages, so a killed migration leaves rows in them."""
        self._connection.execute("CREATE TABLE filler (zeros)")
        while self._one("PRAGMA freelist_count")[0]:
            self._connection.execute("INSERT INTO filler VALUES (zeroblob(?))", [PAGE])
        self._connection.execute("DROP TABLE filler")

    def _candidates(self, name: bytes) -> list[Row]:
        ways = [
            f"SELECT id FROM templates {way} WHERE name = ?"
            for way in ("INDEXED BY by_name", "NOT INDEXED")
        ]
        return self._found_both_ways(ways, [name])

    def _read_facts(self) -> Facts:
        encoder, removals = self._one("SELECT encoder, removals FROM facts")
        if not isinstance(encoder, str) or not isinstance(removals, int):
            raise Damaged("its encoder's name is unreadable")
        (templates,) = self._one("SELECT count(*) FROM templates INDEXED BY by_name")
        return Facts(encoder, templates, removals=removals)


def is_blank(connection: Connection) -> bool:
    """Whether nobody has used the file. A damaged gallery may show no tables, but is marked."""
    has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchall() != []
    return not has_tables and not _is_marked_as_gallery(connection)


def lay_out(connection: Connection, encoder: str) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)
    _write_facts(connection, Facts(encoder))


def opened(connection: Connection, path: Path, *, write: bool) -> Storage:
    """The tables of a file of any version. One that is to be written to is migrated first."""
    if not _is_marked_as_gallery(connection):
        raise InvalidFile(f"{path} is a database, but not a gallery.")
    ((version,),) = connection.execute("PRAGMA user_version").fetchall()
    require_version(path, version, FORMAT_VERSION)
    if version == 1:
        return _Version1(connection).migrated() if write else _Version1(connection)
    return Storage(connection)


def _is_marked_as_gallery(connection: Connection) -> bool:
    return connection.execute("PRAGMA application_id").fetchall() == [(_APPLICATION,)]


def _write_facts(connection: Connection, facts: Facts) -> None:
    connection.execute(
        "REPLACE INTO facts (rowid, encoder, templates, last_id, removals, checksum) "
        "VALUES (1, ?, ?, ?, ?, ?)",
        [*astuple(facts), facts.checksum],
    )


def _crc32(name: bytes, bits: bytes) -> int:
    return zlib.crc32(bits, zlib.crc32(name))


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
