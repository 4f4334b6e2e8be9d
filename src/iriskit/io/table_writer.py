"""Write CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from iriskit.io.atomic import replacing

FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that starts so


class Table:
    """Writes rows as CSV in which a file's name cannot become a spreadsheet's formula."""

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        csv.writer(file).writerow(columns)

    def add(self, row: Mapping[str, object]) -> None:
        self._writer.writerow({column: _cell(column, value) for column, value in row.items()})


def _cell(column: str, value: object) -> object:
    if isinstance(value, float):
        if column == "time_s":
            return round(value, 6)  # microseconds, however long the video
        return float(f"{value:.7g}")
    return as_written(value) if isinstance(value, str) else value


def as_written(text: str) -> str:
    """A text as a reader of the table gets it."""
    # Text that starts so is a relative path, or a message that starts with one: "./" keeps it true.
    if text.lstrip().startswith(FORMULA_STARTS):
        text = f"./{text}"
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def new_table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """A CSV file that appears at `path` once the block has ended."""
    with replacing(path) as draft, open_table(draft, columns) as table:
        yield table


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """A CSV file that is written in place."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield Table(file, columns)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with new_table(path, columns) as table:
        for row in rows:
            table.add(row)
