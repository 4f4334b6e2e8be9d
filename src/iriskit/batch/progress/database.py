"""The progress file's format: its tables, its versions, and the wording of SQLite's errors."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import full_disk

FORMAT_VERSION = 3
_OWNER_ONLY = 0o600  # the file holds thumbnails
_WAIT = 0.5  # seconds, for a program that only reads the file to be done

# facts    what is known of the run as a whole, as JSON (facts.py)
# files    an input (inputs.py). Paths are bytes, since SQLite's text cannot hold every file name.
#            path, place      as it was given, and absolute
#            rank             sorts the inputs; NULL for one of an earlier run that is none now
#            stamp, done_at   its size and time of change: now, and when its results were made
#            name, folded     of its outputs, and that without case
#            source           its checksum when its results were made
# parts    some of an input's rows, as compressed JSON (inputs.py)
# written  the checksum of an output as we wrote it (outputs.py)
# litter   the names whose outputs are out of date, and are still to be deleted (outputs.py)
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
# Version 3 has the same tables. Its rows hold more (rows.py), and an input may be a folder.
_TO_VERSION_3 = "PRAGMA user_version = 3"
# In this locking mode, the lock that the empty transaction takes is held until the file is closed.
_CONFIGURE_AND_LOCK = """
PRAGMA trusted_schema = OFF;
PRAGMA secure_delete = ON;
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
COMMIT;
"""


class DamagedProgress(InvalidFile):
    """A progress file that cannot be read."""


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """The database at a path, or a new one, in the newest format and locked against other runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(_OWNER_ONLY)
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=_WAIT)) as database:
            database.executescript(_CONFIGURE_AND_LOCK)
            _migrate(database, path)
            yield database
    except sqlite3.Error as error:
        raise _explained(error, path) from error


@contextmanager
def open_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """An existing database, in whichever version it has."""
    # Not "ro", in which SQLite cannot undo what a killed run left half done.
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, timeout=_WAIT, uri=True)) as database:
            database.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON;")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            require_version(path.parent, version, FORMAT_VERSION)
            yield database
    except sqlite3.Error as error:
        raise _explained(error, path) from error


@contextmanager
def decoding() -> Iterator[None]:
    """Take a stored value that cannot be decoded as damage to the database."""
    try:
        yield
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise sqlite3.DatabaseError(str(error)) from error


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version == 0:
        database.executescript(_VERSION_1)
    if version < 2:
        database.executescript(_TO_VERSION_2)
    if version < 3:
        if not database.in_transaction:
            database.execute("BEGIN")  # and left open, as above
        database.execute(_TO_VERSION_3)
    if version > FORMAT_VERSION:
        raise DamagedProgress(f"{path.parent} was made by a newer iriskit. Add --overwrite.")


def _explained(error: sqlite3.Error, path: Path) -> InvalidFile | OSError:
    kind = getattr(error, "sqlite_errorname", "")
    if kind == "SQLITE_BUSY":
        return InvalidFile(f"Another run is writing to {path.parent}.")
    if kind == "SQLITE_FULL":
        return full_disk(path)
    if kind.startswith(("SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return OSError(None, str(error).capitalize(), str(path.parent))
    return DamagedProgress(f"{path} is damaged ({error}). Start again with --overwrite.")
