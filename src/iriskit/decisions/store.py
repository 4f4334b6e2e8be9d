"""`Store`: read and write the decisions on a folder of results."""

import json
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from iriskit.decisions.database import FILE_NAME, transaction
from iriskit.decisions.decision import Content, Decision, Span, SpanKind, Verdict, verdict_of
from iriskit.decisions.drawing import DrawnEye
from iriskit.errors import IriskitError

_INPUT_ID = "(SELECT id FROM inputs WHERE name = ? AND checksum = ?)"
_FIELDS = "is_edited, is_rejected, height, width, eyes"
_IS_LATEST = "(SELECT max(id) FROM revisions GROUP BY input, place)"
_NOTE_INPUT = """
INSERT INTO inputs (name, checksum, path, relative_path, is_video) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (name, checksum) DO UPDATE
SET (path, relative_path) = (excluded.path, excluded.relative_path)
"""


class Stale(IriskitError):
    """A change was based on something that has been changed since."""

    def __init__(self) -> None:
        super().__init__("This was changed elsewhere meanwhile, so your change was not saved.")


class Input(NamedTuple):
    content: Content
    path: Path  # absolute
    is_video: bool


class Revision(NamedTuple):
    id: int = 0  # 0 before the first decision
    decision: Decision | None = None


class Store:
    """Any number of threads and processes may use one folder's. Each call is one transaction."""

    def __init__(self, results: Path) -> None:
        self._folder = results.resolve()
        self.path = results / FILE_NAME

    def inputs(self) -> list[Input]:
        """Those with a decision or a span, where they were last seen."""
        query = (
            "SELECT name, checksum, path, relative_path, is_video FROM inputs WHERE id IN "
            f"(SELECT input FROM revisions WHERE id IN {_IS_LATEST} AND eyes NOT NULL "
            "UNION SELECT input FROM spans) ORDER BY path"
        )
        with transaction(self.path) as database:
            return [self._input(*values) for values in database.execute(query)]

    def verdicts(self, content: Content | None = None) -> dict[Content, dict[int, Verdict]]:
        """By input and place: of one input, or of all."""
        query = (
            "SELECT name, checksum, place, is_edited, is_rejected FROM revisions JOIN inputs "
            f"ON inputs.id = input WHERE revisions.id IN {_IS_LATEST} AND height NOT NULL"
        )
        if content:
            query += " AND name = ? AND checksum = ?"
        found: dict[Content, dict[int, Verdict]] = {}
        with transaction(self.path) as database:
            rows = database.execute(query, _key(content) if content else [])
            for name, checksum, place, is_edited, is_rejected in rows:
                by_place = found.setdefault(Content(os.fsdecode(name), checksum), {})
                by_place[place] = verdict_of(is_edited, is_rejected)
        return found

    def decisions(self, content: Content) -> dict[int, Decision]:
        """By place."""
        # Beside max(), SQLite gives the other columns from the row that has it.
        query = (
            f"SELECT max(id), place, {_FIELDS} FROM revisions WHERE input = {_INPUT_ID} "
            "GROUP BY place ORDER BY place"
        )
        with transaction(self.path) as database:
            rows = database.execute(query, _key(content))
            return {place: one for _, place, *values in rows if (one := _decision(*values))}

    def latest(self, content: Content, place: int) -> Revision:
        with transaction(self.path) as database:
            latest = _latest_id(database, content, place)
            query = f"SELECT {_FIELDS} FROM revisions WHERE id = ?"
            values = database.execute(query, [latest]).fetchone()
            return Revision(latest, values and _decision(*values))

    def save(self, source: Input, place: int, decision: Decision | None, based_on: int) -> None:
        """Add a revision, or raise `Stale` if `based_on` is not the latest. None withdraws."""
        with transaction(self.path, writes=True) as database:
            if _latest_id(database, source.content, place) != based_on:
                raise Stale
            self._note(database, source)
            _add_revision(database, source.content, place, based_on, _values(decision))

    def undo(self, content: Content, place: int, based_on: int) -> None:
        """Return to what held before the latest change. Each call goes one further back."""
        with transaction(self.path, writes=True) as database:
            if _latest_id(database, content, place) != based_on:
                raise Stale
            if based_on:
                query = (
                    f"SELECT previous, {_FIELDS} FROM revisions "
                    "WHERE id = (SELECT previous FROM revisions WHERE id = ?)"
                )
                earlier = database.execute(query, [based_on]).fetchone()
                previous, *values = earlier or (0, *_values(None))
                _add_revision(database, content, place, previous, values)

    def spans(self, content: Content) -> list[Span]:
        """From the oldest."""
        with transaction(self.path) as database:
            return _spans(database, content)

    def add_span(
        self, source: Input, first: int, last: int, kind: SpanKind, known: Iterable[int]
    ) -> int | None:
        """Returns its id. Raises `Stale` if it would cover a span whose id is not `known`."""
        with transaction(self.path, writes=True) as database:
            spans = _spans(database, source.content)
            covered = {span.id for span in spans if span.first <= last and first <= span.last}
            if covered.difference(known):
                raise Stale
            self._note(database, source)
            added = database.execute(
                f"INSERT INTO spans (input, first, last, kind) VALUES ({_INPUT_ID}, ?, ?, ?)",
                [*_key(source.content), first, last, kind],
            )
            return added.lastrowid

    def remove_span(self, content: Content, span_id: int) -> None:
        with transaction(self.path, writes=True) as database:
            query = f"DELETE FROM spans WHERE input = {_INPUT_ID} AND id = ?"
            database.execute(query, [*_key(content), span_id])

    def note_moved(self, sources: Iterable[Input]) -> None:
        with transaction(self.path, writes=True) as database:
            for source in sources:
                self._note(database, source)

    def keep_only(self, contents: Iterable[Content]) -> None:
        """Erase all that is stored of any other input, with its history."""
        kept = set(contents)
        with transaction(self.path, writes=True) as database:
            stored = database.execute("SELECT id, name, checksum FROM inputs").fetchall()
            for key, name, checksum in stored:
                if Content(os.fsdecode(name), checksum) not in kept:
                    database.execute("DELETE FROM revisions WHERE input = ?", [key])
                    database.execute("DELETE FROM spans WHERE input = ?", [key])
                    database.execute("DELETE FROM inputs WHERE id = ?", [key])

    def _note(self, database: sqlite3.Connection, source: Input) -> None:
        is_on_same_drive = source.path.anchor == self._folder.anchor
        relative = os.path.relpath(source.path, self._folder) if is_on_same_drive else source.path
        paths = os.fsencode(source.path), os.fsencode(relative)
        database.execute(_NOTE_INPUT, [*_key(source.content), *paths, source.is_video])

    def _input(
        self, name: bytes, checksum: int, absolute: bytes, relative: bytes, is_video: int
    ) -> Input:
        """A study's folder may have been moved whole, with its inputs and its results."""
        path = Path(os.fsdecode(absolute))
        moved = Path(os.path.normpath(self._folder / os.fsdecode(relative)))
        if not path.exists() and moved.exists():
            path = moved
        return Input(Content(os.fsdecode(name), checksum), path, bool(is_video))


def _key(content: Content) -> list[object]:
    return [os.fsencode(content.name), content.checksum]


def _latest_id(database: sqlite3.Connection, content: Content, place: int) -> int:
    query = f"SELECT max(id) FROM revisions WHERE input = {_INPUT_ID} AND place = ?"
    return database.execute(query, [*_key(content), place]).fetchone()[0] or 0


def _add_revision(
    database: sqlite3.Connection, content: Content, place: int, previous: int, values: list[Any]
) -> None:
    database.execute(
        f"INSERT INTO revisions (input, place, previous, {_FIELDS}) "
        f"VALUES ({_INPUT_ID}, ?, ?, ?, ?, ?, ?, ?)",
        [*_key(content), place, previous, *values],
    )


def _spans(database: sqlite3.Connection, content: Content) -> list[Span]:
    query = f"SELECT id, first, last, kind FROM spans WHERE input = {_INPUT_ID} ORDER BY id"
    return [Span(*values) for values in database.execute(query, _key(content))]


def _values(decision: Decision | None) -> list[Any]:
    if decision is None:
        return [None] * 5
    eyes = json.dumps([eye.to_json() for eye in decision.eyes], allow_nan=False)
    return [decision.is_edited, decision.is_rejected, *decision.shape, eyes]


def _decision(
    is_edited: int, is_rejected: int, height: int, width: int, eyes: str | None
) -> Decision | None:
    if eyes is None:
        return None
    try:
        drawn = tuple(DrawnEye.from_json(fields) for fields in json.loads(eyes))
    except (KeyError, TypeError, ValueError) as error:
        raise sqlite3.DatabaseError(f"an eye cannot be read: {error}") from error
    return Decision((height, width), drawn, bool(is_edited), bool(is_rejected))
