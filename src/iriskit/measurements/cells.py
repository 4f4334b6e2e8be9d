"""From the cells of a `results.csv`, perhaps as a spreadsheet saved them, back to a `Row`."""

import math
from collections.abc import Mapping

from iriskit.measurements.rows import COLUMNS, SHAPE_COLUMNS, Row


def numbers_of(cells: Mapping[str, str]) -> Row:
    """A row without its text. A shape is None if the table lacks any of its numbers."""
    numbers = {column: number_of(cells.get(column, "")) for column in COLUMNS}
    for columns in SHAPE_COLUMNS.values():
        if any(numbers[column] is None for column in columns):
            numbers.update(dict.fromkeys(columns))
    return Row.from_dict(numbers)


def number_of(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))  # a decimal comma, as many spreadsheets save
    except ValueError:
        return None
    return number if math.isfinite(number) else None
