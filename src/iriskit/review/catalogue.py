"""`Catalogue`: which pictures a `results.csv` has, and where in it their rows lie.

It reads only what the list of pictures shows, so that a large run opens at once.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.progress.database import open_to_read
from iriskit.batch.progress.facts import RunFacts
from iriskit.batch.sources import read_sources
from iriskit.errors import InvalidFile
from iriskit.io.fingerprints import stamp_of
from iriskit.measurements.cells import number_of

VIDEO = "video"  # in place of a status

_NEEDED = ("file", "status", "confidence", "mask")
_DELIMITERS = ",;\t"  # a spreadsheet may have saved it


@dataclass(slots=True)
class Entry:
    """A still image, an image of a record, or a whole video."""

    file: str
    place: int
    status: str
    confidence: float | None  # of its least sure eye
    ranges: list[tuple[int, int]]  # of its rows' bytes. A sorted table has them apart.


class Catalogue:
    def __init__(self, results: Path) -> None:
        self.table = results / layout.RESULTS
        _require_finished_run(results)
        self._stamp = stamp_of(self.table)
        self.sources = read_sources(results)
        self.entries: dict[tuple[str, int], Entry] = {}  # by file and place
        with self.table.open("rb") as file:
            self._read_header(file.readline().decode("utf-8-sig", "replace"))
            try:
                self._scan(file)
            except (csv.Error, IndexError, UnicodeDecodeError) as error:
                raise self.unusable() from error

    def is_outdated(self) -> bool:
        return stamp_of(self.table) != self._stamp

    def rows(self, start: int, stop: int) -> Iterator[tuple[int, int, list[str]]]:
        """The rows within these bytes, each after its own range."""
        position = start

        def lines(file: io.BufferedReader) -> Iterator[str]:
            nonlocal position
            file.seek(start)
            while position < stop and (line := file.readline()):
                position += len(line)
                yield line.decode(errors="replace")

        with self.table.open("rb") as file:
            if self.is_outdated():
                raise InvalidFile(f"{self.table} is being replaced. Try again.")
            row_start = start
            for cells in csv.reader(lines(file), delimiter=self._delimiter):
                if any(cells):
                    yield row_start, position, cells
                row_start = position

    def cells(self, ranges: list[tuple[int, int]]) -> list[dict[str, str]]:
        """The rows within these ranges, by their columns."""
        return [
            dict(zip(self.columns, cells, strict=False))
            for start, stop in ranges
            for _, _, cells in self.rows(start, stop)
        ]

    def unusable(self) -> InvalidFile:
        return InvalidFile(
            f"{self.table} is not as `iriskit segment` wrote it. Move it away and repeat that "
            "command, which writes it again."
        )

    def _read_header(self, line: str) -> None:
        self._delimiter = max(_DELIMITERS, key=line.count)
        self.columns = [cell.strip().strip('"') for cell in line.split(self._delimiter)]
        if not set(_NEEDED) <= set(self.columns):
            raise self.unusable()

    def _scan(self, file: io.BufferedReader) -> None:
        position = file.tell()
        start = position
        line = b""
        video_start: tuple[bytes, ...] = ()  # how each further row of the last video starts
        entry = None

        def lines() -> Iterator[str]:
            nonlocal position, start, line
            for line in file:
                if not line.startswith(video_start):
                    if video_start and entry:
                        end_video(entry)
                    position += len(line)
                    yield line.decode()
                else:
                    position += len(line)
            if video_start and entry:
                end_video(entry)

        def end_video(video: Entry) -> None:
            nonlocal start, video_start
            video.ranges[-1] = video.ranges[-1][0], position
            start = position
            video_start = ()

        # Earlier releases lack the last two columns. The cell that is added stands in for them.
        listed = (*_NEEDED[:3], "frame", "record_image")
        pick = itemgetter(*(self.columns.index(c) if c in self.columns else -1 for c in listed))
        for cells in csv.reader(lines(), delimiter=self._delimiter):
            if any(cells):
                cells.append("")
                name, status, confidence, frame, place = pick(cells)
                entry = self._add(name, VIDEO if frame else status, confidence, place)
                entry.ranges.append((start, position))
                if frame:
                    video_start = self._first_cell(name, line)
            start = position

    def _add(self, name: str, status: str, confidence_cell: str, place_cell: str) -> Entry:
        place = int(place_cell) if place_cell.isdecimal() else 0
        confidence = number_of(confidence_cell) if status == "ok" else None
        entry = self.entries.get((name, place))
        if entry is None:
            entry = self.entries[name, place] = Entry(name, place, status, confidence, [])
        elif status == VIDEO:
            entry.status = VIDEO
        elif confidence is not None:
            entry.status = status
            entry.confidence = min(confidence, entry.confidence or confidence)
        return entry

    def _first_cell(self, name: str, line: bytes) -> tuple[bytes, ...]:
        """As the line spells it, if it is the file's name."""
        spellings = (f"{cell}{self._delimiter}".encode() for cell in (f'"{name}"', name))
        return tuple(filter(line.startswith, spellings))


def _require_finished_run(results: Path) -> None:
    progress = results / layout.PROGRESS
    if not progress.exists():
        raise InvalidFile(
            f"{results} has no {layout.PROGRESS}, which names a run's inputs. Give the folder "
            "that `iriskit segment` wrote to, or run that again with --overwrite."
        )
    with open_to_read(progress) as database:
        if RunFacts(database).is_unfinished:  # its table may be of inputs that have changed since
            raise InvalidFile(f"The run in {results} was stopped. Repeat its command to finish it.")
