"""Make a gallery's file, or tell which format it has."""

from pathlib import Path
from sqlite3 import Connection

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import explaining_full_disk
from iriskit.recognition.gallery.database import Database
from iriskit.recognition.gallery.storage import APPLICATION_ID, FORMAT_VERSION, Storage, lay_out
from iriskit.recognition.gallery.version_1 import Version1

_OWNER_ONLY = 0o600  # a file mode: read and write
_SMALLEST = 512  # bytes in any SQLite file


def require_file(path: Path, *, create: bool) -> None:
    """See that there is a file that SQLite may be given."""
    if create and not path.exists():
        with explaining_full_disk(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(_OWNER_ONLY)
    size = path.stat().st_size
    is_in_the_making = create and size == 0
    # SQLite would write over a file of one byte.
    if size < _SMALLEST and not is_in_the_making:
        raise InvalidFile(f"{path} is empty or cut short, or is no gallery.")


def lay_out_if_blank(database: Database, path: Path, encoder: str) -> None:
    with database.transaction() as connection:
        if not _is_blank(connection):
            return
    with database.transaction(write=True) as connection:
        if _is_blank(connection):  # another process may have been quicker
            path.chmod(_OWNER_ONLY)  # someone else may have made it, empty
            lay_out(connection, encoder)


def storage_of(connection: Connection, path: Path, *, write: bool) -> Storage:
    """The tables of a file of any version. One that is to be written to is migrated first."""
    if not _is_marked_as_gallery(connection):
        raise InvalidFile(f"{path} is a database, but not a gallery.")
    ((version,),) = connection.execute("PRAGMA user_version").fetchall()
    require_version(path, version, FORMAT_VERSION)
    if version == 1:
        return Version1(connection).migrated() if write else Version1(connection)
    if write and version < FORMAT_VERSION:  # an older release would take a seen side for damage
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    return Storage(connection)


def _is_marked_as_gallery(connection: Connection) -> bool:
    return connection.execute("PRAGMA application_id").fetchall() == [(APPLICATION_ID,)]


def _is_blank(connection: Connection) -> bool:
    """Whether nobody has used the file. A damaged gallery may show no tables, but is marked."""
    has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchall() != []
    return not has_tables and not _is_marked_as_gallery(connection)
