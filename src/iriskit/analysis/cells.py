"""Take a table from a file or from Python, and read its cells."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from iriskit.errors import InvalidFile
from iriskit.io.tables import read_table

Cells: TypeAlias = Mapping[str, Any]
TableSource: TypeAlias = str | os.PathLike[str] | Iterable[Cells]

_EMPTY = frozenset(("", "n/a", "na", "nan", "#n/a"))  # as BIDS, R, pandas and Excel write it


class Origin(NamedTuple):
    """Where rows come from, for messages."""

    name: str
    counts: str  # "line" in a file, "row" in Python

    def at(self, number: int) -> str:
        return f"{self.name}, {self.counts} {number}"


def numbered_rows(
    source: TableSource, key: str, name: str
) -> tuple[Origin, Iterator[tuple[int, Cells]]]:
    """A file must have the column `key`. Rows from Python are called `name`, and count from 1."""
    if isinstance(source, str | os.PathLike):
        return Origin(str(source), "line"), read_table(Path(source), key)
    return Origin(name, "row"), enumerate(map(_require_mapping, source), start=1)


def _require_mapping(row: object) -> Cells:
    if not isinstance(row, Mapping):
        raise TypeError(
            f"A row is a dict, not a {type(row).__name__}. Give one path, or a list of rows; "
            'of a DataFrame, give to_dict("records").'
        )
    return row


def number_in(cells: Cells, column: str) -> float:
    """NaN for an empty cell. The caller adds to an `InvalidFile` where the row stands."""
    cell = cells.get(column)
    if cell is None or cell == "":
        return math.nan
    try:
        number = float(cell)
    except (TypeError, ValueError):
        number = _spreadsheet_number(str(cell), column)
    if math.isinf(number):
        raise _no_number(str(cell), column)
    return number


def _spreadsheet_number(cell: str, column: str) -> float:
    if cell.lower() in _EMPTY:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise _no_number(cell, column) from None


def _no_number(cell: str, column: str) -> InvalidFile:
    return InvalidFile(
        f"{column} is {cell[:40]!r}, which is no plain number. Write it as in 1234.5, without a "
        "unit or a thousands separator."
    )


def text_in(cells: Cells, column: str) -> str | None:
    cell = cells.get(column)
    if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return None
    return str(cell)
