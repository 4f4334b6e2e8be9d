"""The format of `review.db`: its tables, its version, and the wording of SQLite's errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import full_disk

FILE_NAME = "review.db"
FORMAT_VERSION = 1
_OWNER_ONLY = 0o600  # it names people's files, and holds the shapes of their eyes
_WAIT = 10  # seconds, for another server's write

# inputs     a `Content`, and where it was last seen. Paths are bytes, as in the progress file.
#              path, relative_path   absolute, and from the folder of results
# revisions  is only added to. A picture's latest one counts.
#              previous    the revision that an undo returns to, or 0
#              eyes        a JSON list of `DrawnEye`s, or NULL where the decision was withdrawn
# spans      a `Span`
_TABLES = (
    """CREATE TABLE inputs (
        id INTEGER PRIMARY KEY, name BLOB NOT NULL, checksum INTEGER NOT NULL, path BLOB NOT NULL,
        relative_path BLOB NOT NULL, is_video INTEGER NOT NULL, UNIQUE (name, checksum))""",
    """CREATE TABLE revisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, input INTEGER NOT NULL, place INTEGER NOT NULL,
        previous INTEGER NOT NULL, made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        is_edited INTEGER, is_rejected INTEGER, height INTEGER, width INTEGER, eyes TEXT)""",
    "CREATE INDEX by_picture ON revisions (input, place)",
    """CREATE TABLE spans (
        id INTEGER PRIMARY KEY AUTOINCREMENT, input INTEGER NOT NULL, first INTEGER NOT NULL,
        last INTEGER NOT NULL, kind TEXT NOT NULL CHECK (kind IN ('blink', 'no_blink', 'bad')))""",
)
# With EXTRA, a commit also waits until its journal's deletion is on the disk.
_CONFIGURE = "PRAGMA trusted_schema = OFF; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"


@contextmanager
def transaction(path: Path, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """What it wrote is on the disk once the block has ended. Only writing makes the file."""
    if writes and not path.exists():
        path.touch(_OWNER_ONLY)
    is_empty = not writes and (not path.exists() or path.stat().st_size == 0)
    address = ":memory:" if is_empty else path.absolute()
    try:
        with closing(sqlite3.connect(address, timeout=_WAIT, isolation_level=None)) as database:
            database.executescript(_CONFIGURE)
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            _prepare(database, path)
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise _explained(error, path) from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    require_version(path, version, FORMAT_VERSION)
    if version > 0:
        return
    if database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise InvalidFile(f"{path} is another program's database. Move it away.")
    for statement in _TABLES:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _explained(error: sqlite3.Error, path: Path) -> InvalidFile | OSError:
    kind = getattr(error, "sqlite_errorname", "")
    if kind == "SQLITE_BUSY":
        return InvalidFile(f"Another program has locked {path}. Close it, and try again.")
    if kind == "SQLITE_FULL":
        return full_disk(path)
    if kind.startswith(("SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return OSError(None, str(error).capitalize(), str(path))
    return InvalidFile(
        f"{path} is damaged ({error}). Restore it from a backup, or move it away to go on "
        "without its decisions."
    )
