"""What the progress file knows of the run as a whole."""

import json
import sqlite3
from typing import Any

from iriskit.batch.options import Settings
from iriskit.batch.progress.database import decoding


class RunFacts:
    """Each is None until a run has set it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @property
    def settings(self) -> Settings | None:
        """Those that the results were made with."""
        return self._read("settings")

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._write("settings", settings)

    @property
    def is_unfinished(self) -> bool | None:
        """Whether a run has begun and not ended. At the start of one: the last was stopped."""
        return self._read("running")

    @is_unfinished.setter
    def is_unfinished(self, is_unfinished: bool) -> None:
        self._write("running", is_unfinished)

    @property
    def shared_folder(self) -> list[str] | None:
        """The parts of the folder below which the inputs' paths give their outputs' names."""
        return self._read("shared")

    @shared_folder.setter
    def shared_folder(self, parts: list[str]) -> None:
        self._write("shared", parts)

    @property
    def folder(self) -> str | None:
        """Where the folder of results lay at the last run."""
        return self._read("folder")

    @folder.setter
    def folder(self, absolute_path: str) -> None:
        self._write("folder", absolute_path)

    def summary_checksum(self, file_name: str) -> int | None:
        """That of `results.csv` or `report.html`, as we wrote it."""
        return self._read(file_name)

    def note_summary_checksum(self, file_name: str, checksum: int) -> None:
        self._write(file_name, checksum)

    def _read(self, name: str) -> Any:
        found = self._database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        if found is None:
            return None
        with decoding():
            return json.loads(found[0])

    def _write(self, name: str, value: object) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])
