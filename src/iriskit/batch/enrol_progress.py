"""The file beside a gallery that spares a second bulk enrolment the work of the first.

It holds no name, path or template, only hashes. Each is keyed by a `Stamp`, which is stored nowhere
and takes the input file itself, in its place, to make: a copy of someone's picture or template does
not tell whether they were ever enrolled. The gallery stays the only witness of what it holds.
"""

import hashlib
import hmac
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple, Self

from iriskit.batch.encode_task import EncodingOptions
from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import full_disk
from iriskit.recognition.captures import Choice

FORMAT_VERSION = 1
_OWNER_ONLY = 0o600  # a file mode: read and write
_PATIENCE = 60  # seconds to wait for another run's write, as for a gallery
_HASH_BYTES = 16  # too many for two hashes ever to be equal by chance
_PATH_MARK = "<file>"  # stands for the input's path in a stored reason
_NOT_IN_THE_RESULT = ("model", "threads", "device")  # a model counts by its weights, not its path
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (
    key BLOB PRIMARY KEY, templates TEXT NOT NULL, reasons TEXT NOT NULL,
    is_checked INTEGER NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Stamp(NamedTuple):
    """Stands for a file as it is now, enrolled under one name and with one set of options."""

    path: Path
    secret: bytes

    @classmethod
    def of(cls, path: Path, name: str, choice: Choice, options: EncodingOptions) -> Self | None:
        """None for a file that cannot be reached."""
        try:
            status = path.stat()
        except OSError:
            return None
        segmenter = {
            option: value
            for option, value in options.spec.options.items()
            if option not in _NOT_IN_THE_RESULT
        }
        facts = {
            "path": str(path.resolve()),
            "size": status.st_size,
            # The second also moves when a program changes a file and then puts the first back.
            "times": [status.st_mtime_ns, status.st_ctime_ns],
            "name": name,
            "choice": astuple(choice),
            "segmenter": segmenter,
            "fingerprint": astuple(options.spec.fingerprint),
            "encoder": options.encoder,
        }
        text = json.dumps(facts, sort_keys=True)
        return cls(path, hashlib.sha256(text.encode()).digest())

    @property
    def key(self) -> bytes:
        return self._hash(b"key")

    def hash_of_template(self, bits: bytes) -> str:
        return self._hash(bits).hex()

    def _hash(self, content: bytes) -> bytes:
        return hmac.digest(self.secret, content, "sha256")[:_HASH_BYTES]


class Done(NamedTuple):
    """What became of one file."""

    templates: list[str]  # the hash of each that was enrolled
    reasons: list[str]  # for each eye that was refused
    is_checked: bool = False  # whether its name was found to have no duplicate and no stranger


class EnrolmentProgress:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def recall(self, stamp: Stamp) -> Done | None:
        query = "SELECT templates, reasons, is_checked FROM files WHERE key = ?"
        rows = self._database.execute(query, [stamp.key]).fetchall()
        if not rows:
            return None
        templates, reasons, is_checked = rows[0]
        try:
            worded = [reason.replace(_PATH_MARK, str(stamp.path)) for reason in json.loads(reasons)]
            return Done(list(json.loads(templates)), worded, bool(is_checked))
        except (AttributeError, TypeError, ValueError) as error:
            raise sqlite3.DatabaseError("a row is unreadable") from error

    def note(self, files: Iterable[tuple[Stamp, Done]]) -> None:
        with self._database:
            for stamp, done in files:
                reasons = [reason.replace(str(stamp.path), _PATH_MARK) for reason in done.reasons]
                row = [stamp.key, json.dumps(done.templates), json.dumps(reasons), done.is_checked]
                self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)

    def note_checked(self, keys: Iterable[bytes]) -> None:
        with self._database:
            statement = "UPDATE files SET is_checked = 1 WHERE key = ?"
            self._database.executemany(statement, ([key] for key in keys))


def progress_path(gallery: Path) -> Path:
    return gallery.with_name(f".{gallery.name}.iriskit-progress")


@contextmanager
def open_progress(gallery: Path) -> Iterator[EnrolmentProgress]:
    path = progress_path(gallery)
    path.touch(_OWNER_ONLY)
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=_PATIENCE)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            require_version(path, version, FORMAT_VERSION)
            if version == 0:
                database.executescript(_SCHEMA)
            yield EnrolmentProgress(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
            raise full_disk(path) from error
        raise InvalidFile(
            f"{path} cannot be used: {error}. Delete it and run again; it only saves time."
        ) from error
