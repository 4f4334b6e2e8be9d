"""`Gallery`: people's templates in one SQLite file."""

import itertools
import os
import sqlite3
import threading
import unicodedata
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from iriskit import gallery_files
from iriskit.errors import AlreadyEnrolled, InvalidFile, IriskitError, UnknownName, require_version
from iriskit.recognition import matching
from iriskit.recognition.encoder import DEFAULT_ENCODER, FALSE_MATCH_RATE, load_encoder
from iriskit.recognition.matching import Match, Packed
from iriskit.recognition.template import SIZE, Template

FORMAT_VERSION = 1
_APPLICATION = 0x49524953  # "IRIS"
_SMALLEST = 512  # bytes in any SQLite file
_PATIENCE = 60  # seconds to wait for another process's write
_SCHEMA = (
    # Names are bytes, since SQLite's text cannot hold every string that Python's can. A row's id is
    # never used again, so that a process can tell what others have changed.
    """CREATE TABLE templates (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name BLOB NOT NULL, crc32 INTEGER NOT NULL,
        bits BLOB NOT NULL)""",
    "CREATE INDEX by_name ON templates (name)",
    "CREATE TABLE facts (encoder TEXT NOT NULL, removals INTEGER NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Gallery:
    """Templates under names, and no images. Threads and processes may use one at once.

    A missing file is made, readable by its owner alone, unless `create` is false; `encoder` counts
    only then. A stranger is taken for anyone at about `false_match_rate` a search, however large
    the gallery is.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        false_match_rate: float = FALSE_MATCH_RATE,
        create: bool = True,
        encoder: str = DEFAULT_ENCODER,
    ) -> None:
        load_encoder(encoder).threshold(false_match_rate)
        self.path, self.false_match_rate = Path(path), false_match_rate
        if create and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
        # SQLite would write over a file of one byte. An empty one is a gallery only in the making.
        if 0 < (size := self.path.stat().st_size) < _SMALLEST or not (size or create):
            raise InvalidFile(f"{self.path} is empty or cut short, or is no gallery.")
        self._lock = threading.RLock()
        self._ids: list[Any] = []  # an array of row ids for each block
        self._blocks: list[Packed] = []
        self._removals = 0
        with self._errors():
            self._database = sqlite3.connect(
                self.path.absolute(), _PATIENCE, isolation_level=None, check_same_thread=False
            )
        try:
            self.encoder = self._open(encoder)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()
        self._ids, self._blocks = [], []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of templates."""
        with self._transaction():
            return int(self._one("SELECT count(*) FROM templates"))

    def names(self) -> dict[str, int]:
        """Everyone who is enrolled, with the number of their templates."""
        with self._transaction():
            rows = self._database.execute("SELECT name, count(*) FROM templates GROUP BY name")
            return {_text(name): count for name, count in rows}

    def enroll(self, name: str, template: Template) -> bool:
        """Add a template, and tell whether it was new. It is on the disk when this returns.

        Warns with `AlreadyEnrolled` if the eye matches someone else.
        """
        if others := [m.name for m in self.identify(template) if m.name != _text(_key(name))]:
            names = ", ".join(map(repr, others))
            warnings.warn(
                f"This eye is already enrolled as {names}.", AlreadyEnrolled, stacklevel=2
            )
        return self.add([(name, template)]) > 0

    def add(self, entries: Iterable[tuple[str, Template]]) -> int:
        """Enrol many names and templates, all or none, without searching for each eye first.

        Returns how many were new: a name does not get the very same template twice.
        """
        added = 0
        with self._transaction("IMMEDIATE"):
            for name, template in entries:
                self._check(template)
                key = _key(name)
                added += self._database.execute(
                    "INSERT INTO templates (name, crc32, bits) SELECT :key, :crc, :bits WHERE NOT "
                    "EXISTS (SELECT 1 FROM templates WHERE name = :key AND bits = :bits)",
                    {"key": key, "crc": zlib.crc32(key + template.bits), "bits": template.bits},
                ).rowcount
        return added

    def verify(self, name: str, template: Template) -> Match:
        """The best match among one person's templates. See its `is_match`."""
        self._check(template)
        with self._transaction():
            own = [bits for _, _, bits in self._rows("name = ?", _key(name))]
        if not own:
            raise self._unknown(name)
        limit = load_encoder(self.encoder).threshold(self.false_match_rate / len(own))
        found = (matching.match_with(template, bits, limit, name) for bits in own)
        return min(found, key=lambda match: match.distance)

    def identify(self, template: Template) -> list[Match]:
        """Everyone who matches, best first. Empty for a stranger."""
        self._check(template)
        with self._transaction():
            self._refresh()
            if not (count := sum(map(len, self._blocks))):
                return []
            limit = load_encoder(self.encoder).threshold(self.false_match_rate / count)
            table = np.empty((1, count), np.float32)
            matching.scan([template], self._blocks, table, limit=limit)
            found = []
            for place in np.flatnonzero(table[0] <= limit).tolist():
                row = self._ids[place // matching.BLOCK][place % matching.BLOCK]
                ((_, key, bits),) = self._rows("id = ?", int(row))
                found.append(matching.match_with(template, bits, limit, _text(key)))
        best: dict[str | None, Match] = {}
        for match in sorted(filter(None, found), key=lambda match: match.distance):
            best.setdefault(match.name, match)
        return list(best.values())

    def remove(self, name: str) -> int:
        """Erase a person's name and templates from the file. Returns how many there were."""
        with self._transaction("IMMEDIATE"):
            count = self._database.execute(
                "DELETE FROM templates WHERE name = ?", [_key(name)]
            ).rowcount
            if not count:
                raise self._unknown(name)
            self._database.execute("UPDATE facts SET removals = removals + 1")
            self._ids, self._blocks = [], []
        return count

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write every name and template to a new file of JSON lines. Returns how many."""
        with self._transaction():
            entries = (
                (_text(key), Template(self.encoder, bits))
                for _, key, bits in self._rows("id > ?", 0)
            )
            return gallery_files.write_entries(Path(path), entries)

    def import_from(self, path: str | os.PathLike[str]) -> int:
        """`add` all that `export` wrote."""
        return self.add(gallery_files.read_entries(Path(path)))

    def _open(self, encoder: str) -> str:
        """Check the file or lay it out, and name its encoder."""
        with self._errors():
            # Deleted rows are overwritten, and a commit is flushed to the disk with its folder.
            for setting in ("secure_delete = ON", "synchronous = EXTRA", "trusted_schema = OFF"):
                self._database.execute(f"PRAGMA {setting}")
            is_new = not self._one("SELECT count(*) FROM sqlite_master")
        with self._transaction("IMMEDIATE" if is_new else ""):
            if not self._one("SELECT count(*) FROM sqlite_master"):
                self.path.chmod(0o600)  # someone else may have made it, empty
                for statement in _SCHEMA:
                    self._database.execute(statement)
                self._database.execute("INSERT INTO facts VALUES (?, 0)", [encoder])
            if self._one("PRAGMA application_id") != _APPLICATION:
                raise InvalidFile(f"{self.path} is a database, but not a gallery.")
            require_version(self.path, self._one("PRAGMA user_version"), FORMAT_VERSION)
            return load_encoder(self._one("SELECT encoder FROM facts")).name

    def _refresh(self) -> None:
        """Bring the templates in memory up to date, reading only what is new where that will do."""
        if (removals := self._one("SELECT removals FROM facts")) != self._removals:
            self._ids, self._blocks, self._removals = [], [], removals
        rows = self._rows("id > ?", int(self._ids[-1][-1]) if self._ids else 0)
        while True:
            room = -sum(map(len, self._ids)) % matching.BLOCK  # in the last block
            if not (new := list(itertools.islice(rows, room or matching.BLOCK))):
                return
            ids, block = np.array([row[0] for row in new]), matching.pack(row[2] for row in new)
            if room:
                ids, block = (
                    np.concatenate(both)
                    for both in ((self._ids.pop(), ids), (self._blocks.pop(), block))
                )
            self._ids.append(ids)
            self._blocks.append(block)

    def _rows(self, where: str, value: object) -> Iterator[tuple[int, bytes, bytes]]:
        query = f"SELECT id, name, bits, crc32 FROM templates WHERE {where} ORDER BY id"
        for row, key, bits, crc in self._database.execute(query, [value]):
            if len(bits) != SIZE or zlib.crc32(bits, zlib.crc32(key)) != crc:
                name = key.decode(errors="replace")
                raise sqlite3.DatabaseError(
                    f"a template of {name!r} has changed. Remove that person"
                )
            yield row, key, bits

    def _one(self, query: str) -> Any:
        return self._database.execute(query).fetchall()[0][0]

    def _check(self, template: Template) -> None:
        if (encoder := matching.shared_encoder([template]).name) != self.encoder:
            raise IriskitError(
                f"{self.path} holds templates of the encoder {self.encoder}, not of {encoder}. "
                "Pass encoder=gallery.encoder to encode."
            )

    def _unknown(self, name: str) -> UnknownName:
        return UnknownName(f"Nobody is enrolled as {name!r} in {self.path}.")

    @contextmanager
    def _transaction(self, kind: str = "") -> Iterator[None]:
        with self._lock, self._errors(), self._database:
            self._database.execute(f"BEGIN {kind}")
            yield

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, IndexError, UnicodeDecodeError) as error:
            raise InvalidFile(f"{self.path} cannot be used as a gallery: {error}.") from error


def _key(name: str) -> bytes:
    """A name as it is stored. An accent is the same whether it was typed as one sign or two."""
    if not isinstance(name, str) or not name.strip():
        raise IriskitError(f"A name is some text, not {name!r}.")
    return unicodedata.normalize("NFC", name).encode(errors="surrogatepass")


def _text(key: bytes) -> str:
    return str(key, errors="surrogatepass")
