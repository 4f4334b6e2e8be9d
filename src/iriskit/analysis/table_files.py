"""Write a table of columns as CSV."""

import math
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from iriskit.analysis.tables import Columns
from iriskit.io.table_writer import FORMULA_STARTS, write_table

_ROWS_AT_ONCE = 10_000  # as Python's values, which take several times an array's memory
_CLOCK_COLUMNS = ("start_s", "end_s", "onset_s")


def write_columns(path: Path, table: Columns) -> None:
    write_table(path, list(table), _rows(table))


def _rows(table: Columns) -> Iterator[dict[str, object]]:
    for start in range(0, len(table["file"]), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        columns = [_cells(name, values[part]) for name, values in table.items()]
        for cells in zip(*columns, strict=True):
            yield dict(zip(table, cells, strict=True))


def _cells(column: str, values: NDArray[Any]) -> list[Any]:
    cells = values.tolist()
    if column == "trial_type":
        return [label and as_text(label) for label in cells]
    if column in _CLOCK_COLUMNS:  # the table rounds a float to 7 digits, too few for a clock
        return [Decimal(repr(round(seconds, 6))) for seconds in cells]
    if values.dtype.kind == "f":
        return [None if math.isnan(number) else number for number in cells]
    return cells


def as_text(label: str) -> str:
    """A label that a spreadsheet will not run. The table's own guard suits only paths."""
    return f"'{label}" if label.lstrip().startswith(FORMULA_STARTS) else label
