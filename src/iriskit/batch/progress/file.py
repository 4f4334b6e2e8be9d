"""`ProgressFile`: open it, and commit what was noted in it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from iriskit.batch.progress.database import DamagedProgress, open_database
from iriskit.batch.progress.facts import RunFacts
from iriskit.batch.progress.inputs import InputRecord, InputRecords
from iriskit.batch.progress.outputs import OutputRecords
from iriskit.batch.progress.rows import PackedRows
from iriskit.measurements.rows import Row, Status

_COMMIT_EVERY = 1.0  # seconds; a commit waits for the disk, and a kill costs this much work


class ProgressFile:
    """One run at a time may have it open. Changes count from the next `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.facts = RunFacts(database)
        self.inputs = InputRecords(database)
        self.outputs = OutputRecords(database)
        self._database = database
        self._committed_at = time.monotonic()

    def commit(self) -> None:
        self._database.commit()
        self._committed_at = time.monotonic()

    def save_rows(
        self,
        record: InputRecord,
        rows: list[Row],
        status: Status | None = None,
        outputs: Iterable[str] = (),
    ) -> None:
        """Add rows to an input, and commit if that is due. With a `status`, the input is done."""
        self.inputs.add_rows(record, PackedRows.of(rows), status, outputs)
        if time.monotonic() > self._committed_at + _COMMIT_EVERY:
            self.commit()


@contextmanager
def open_progress(path: Path) -> Iterator[ProgressFile]:
    """The progress file at a path, or a new one that only its owner can read."""
    with open_database(path) as database:
        yield ProgressFile(database)


def delete_if_damaged(path: Path) -> None:
    if not path.exists():
        return
    try:
        with open_database(path) as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict)
    except DamagedProgress:
        path.unlink()
