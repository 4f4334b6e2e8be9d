"""`Gallery`: people's templates in one SQLite file."""

import itertools
import os
import reprlib
import struct
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Self

import numpy as np

from iriskit.errors import AlreadyEnrolled, InvalidFile, IriskitError, UnknownName
from iriskit.io.atomic import explaining_full_disk
from iriskit.recognition import matching
from iriskit.recognition.encoder import DEFAULT_ENCODER, CodeShape, load_encoder
from iriskit.recognition.gallery import storage
from iriskit.recognition.gallery.database import Database
from iriskit.recognition.gallery.export import read_entries, write_entries
from iriskit.recognition.gallery.storage import Storage
from iriskit.recognition.matching import Match, Packed
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold, require_rate

MAX_NAME = 10_000  # characters; each may take 12 in an export's line, which has a limit too
_SMALLEST = 512  # bytes in any SQLite file
_QUEUE_IN_MEMORY = 1 << 24  # bytes of entries to add, past which they wait on the disk
_QUEUED_SIZES = struct.Struct("II")  # of a name and of its bits


class Gallery:
    """Templates under names, and no images. Threads and processes may use one at once.

    A missing file is made, readable by its owner alone, unless `create` is false. It keeps the
    `encoder` that it was made with, and refuses another. A stranger is taken for anyone at about
    `false_match_rate` a search, however large the gallery is.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        false_match_rate: float = FALSE_MATCH_RATE,
        create: bool = True,
        encoder: str | None = None,
    ) -> None:
        encoder_if_new = DEFAULT_ENCODER if encoder is None else encoder
        load_encoder(encoder_if_new)  # an unknown one is refused before a file is made
        require_rate(false_match_rate)
        self.path = Path(path)
        self.false_match_rate = false_match_rate
        if create and not self.path.exists():
            with explaining_full_disk(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
        # SQLite would write over a file of one byte. An empty one is a gallery only in the making.
        if 0 < (size := self.path.stat().st_size) < _SMALLEST or not (size or create):
            raise InvalidFile(f"{self.path} is empty or cut short, or is no gallery.")
        self._folder = self.path.absolute().parent
        self._loaded = _Loaded()
        self._database = Database(self.path)
        try:
            self.encoder = self._open(encoder_if_new)
            if encoder not in (None, self.encoder):
                raise IriskitError(
                    f"{self.path} holds templates of the encoder {self.encoder}, not of {encoder}. "
                    f"A gallery keeps its encoder: use {self.encoder}, or another gallery."
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()
        self._loaded = _Loaded()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of templates."""
        with self._storage() as stored:
            return stored.count()

    def names(self) -> dict[str, int]:
        """Everyone who is enrolled, with the number of their templates."""
        with self._storage() as stored:
            counts = Counter(row.name for row in stored.rows())
        return {_text(key): counts[key] for key in sorted(counts)}

    def enroll(self, name: str, template: Template) -> bool:
        """Add a template, and tell whether it was new. It is on the disk when this returns.

        Warns with `AlreadyEnrolled` if the eye matches someone else.
        """
        own = _text(_key(_checked_name(name)))
        if others := [match.name for match in self.identify(template) if match.name != own]:
            names = ", ".join(map(repr, others))
            warnings.warn(
                f"This eye is already enrolled as {names}.", AlreadyEnrolled, stacklevel=2
            )
        return self.add([(name, template)]) > 0

    def add(self, entries: Iterable[tuple[str, Template]]) -> int:
        """Enrol many names and templates, all or none, without searching for each eye first.

        Returns how many were new: a name does not get the very same template twice.
        """
        return self._add((_checked_name(name), template) for name, template in entries)

    def verify(self, name: str, template: Template) -> Match:
        """The best match among one person's templates. See its `is_match`."""
        self._check(template)
        key = _key(name)
        with self._storage() as stored:
            own = stored.rows_of(key)
        if not own:
            raise self._unknown(name)
        limit = self._threshold(len(own))
        found = (matching.match_with(template, row.bits, limit, name) for row in own)
        return min(found, key=lambda match: match.distance)

    def identify(self, template: Template) -> list[Match]:
        """Everyone who matches, best first. Empty for a stranger."""
        self._check(template)
        with self._storage() as stored:
            names, blocks = self._refreshed(stored)
        if not (count := sum(map(len, blocks))):
            return []
        limit = self._threshold(count)
        table = np.empty((1, count), np.float32)
        matching.scan([template], blocks, table, limit=limit)
        found = []
        for place in np.flatnonzero(table[0] <= limit).tolist():
            bits = blocks[place // matching.BLOCK][place % matching.BLOCK].tobytes()
            found.append(matching.match_with(template, bits, limit, _text(names[place])))
        best: dict[str | None, Match] = {}
        for match in sorted(filter(None, found), key=lambda match: match.distance):
            best.setdefault(match.name, match)
        return list(best.values())

    def remove(self, name: str) -> int:
        """Erase a person's name and templates from the file. Returns how many there were."""
        key = _key(name)
        with self._storage(write=True) as stored:
            if count := stored.remove(key):
                self._loaded = _Loaded()
        # Only after the commit: a migration erases what is left of someone who was removed before.
        if not count:
            raise self._unknown(name)
        return count

    def export(self, path: str | os.PathLike[str]) -> int:
        """Write every name and template to a new file of JSON lines. Returns how many."""
        with self._storage() as stored:
            entries = ((_text(row.name), Template(self.encoder, row.bits)) for row in stored.rows())
            return write_entries(Path(path), entries)

    def import_from(self, path: str | os.PathLike[str]) -> int:
        """`add` all that `export` wrote."""
        return self._add(read_entries(Path(path)))

    def _open(self, encoder_if_new: str) -> str:
        """Check the file or lay it out, and name its encoder."""
        with self._database.transaction() as connection:
            is_new = storage.is_blank(connection)
        if is_new:
            with self._database.transaction(write=True) as connection:
                if storage.is_blank(connection):  # another process may have been quicker
                    self.path.chmod(0o600)  # someone else may have made it, empty
                    storage.lay_out(connection, encoder_if_new)
        with self._storage() as stored:
            return load_encoder(stored.facts.encoder).name

    def _add(self, entries: Iterable[tuple[str, Template]]) -> int:
        # The entries are gathered first: what yields them may be slow, or may fork, and must do
        # neither while the file is locked. A temporary file is private and has no name.
        with (
            explaining_full_disk(self.path),
            SpooledTemporaryFile(_QUEUE_IN_MEMORY, dir=str(self._folder)) as queue,
        ):
            for name, template in entries:
                self._check(template)
                key = _key(name)
                queue.write(_QUEUED_SIZES.pack(len(key), len(template.bits)) + key + template.bits)
            queue.seek(0)
            with self._storage(write=True) as stored:
                return stored.add(_queued(queue))

    def _refreshed(self, stored: Storage) -> tuple[list[bytes], list[Packed]]:
        """All names and templates, reading only what is new where that will do."""
        loaded = self._loaded
        self._loaded = _Loaded()  # in case the reading fails half way
        if loaded.removals != stored.facts.removals:
            loaded = _Loaded(stored.facts.removals)
        new_rows = stored.rows(loaded.last_id, len(loaded.names))
        loaded.extend(new_rows, load_encoder(self.encoder).shape)
        self._loaded = loaded
        return loaded.names, list(loaded.blocks)  # another thread may replace the last block

    def _threshold(self, comparisons: int) -> float:
        """The one at which so many comparisons together keep the false-match rate."""
        return match_threshold(load_encoder(self.encoder), self.false_match_rate / comparisons)

    def _check(self, template: Template) -> None:
        if (encoder := matching.shared_encoder([template]).name) != self.encoder:
            raise IriskitError(
                f"{self.path} holds templates of the encoder {self.encoder}, not of {encoder}. "
                "Pass encoder=gallery.encoder to encode."
            )

    def _unknown(self, name: str) -> UnknownName:
        return UnknownName(f"Nobody is enrolled as {name!r} in {self.path}.")

    @contextmanager
    def _storage(self, *, write: bool = False) -> Iterator[Storage]:
        with self._database.transaction(write=write) as connection:
            yield storage.opened(connection, self.path, write=write)


class _Loaded:
    """The rows in memory, packed for searching."""

    def __init__(self, removals: int = 0) -> None:
        self.removals = removals
        self.last_id = 0
        self.names: list[bytes] = []
        self.blocks: list[Packed] = []

    def extend(self, rows: Iterator[storage.Row], shape: CodeShape) -> None:
        while True:
            room = -len(self.names) % matching.BLOCK  # in the last block
            if not (new := list(itertools.islice(rows, room or matching.BLOCK))):
                return
            block = matching.pack((row.bits for row in new), shape)
            self.blocks.append(np.concatenate([self.blocks.pop(), block]) if room else block)
            self.names += [row.name for row in new]
            self.last_id = new[-1].id


def _checked_name(name: str) -> str:
    """A name that may be enrolled. A longer one that is stored already can still be used."""
    if len(_text(_key(name))) > MAX_NAME:
        raise IriskitError(
            f"The name {reprlib.repr(name)} is longer than the limit of {MAX_NAME:,} characters. "
            "Choose a shorter one."
        )
    return name


def _key(name: str) -> bytes:
    """A name as it is stored. An accent is the same whether it was typed as one sign or two."""
    if not isinstance(name, str) or not name.strip():
        raise IriskitError(f"A name is some text, not {name!r}.")
    return unicodedata.normalize("NFC", name).encode(errors="surrogatepass")


def _text(key: bytes) -> str:
    return str(key, errors="surrogatepass")


def _queued(queue: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    while sizes := queue.read(_QUEUED_SIZES.size):
        name_size, bits_size = _QUEUED_SIZES.unpack(sizes)
        yield queue.read(name_size), queue.read(bits_size)
