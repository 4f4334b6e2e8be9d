"""Read a CSV file as people and spreadsheets save it."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from iriskit.errors import InvalidFile

MAX_LINE = 1_000_000  # characters; far more than any row that iriskit writes
_DELIMITERS = ",;\t"  # spreadsheets write semicolons where the comma is the decimal mark


class _Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def bounded_lines(file: TextIO, path: Path) -> Iterator[str]:
    """The lines of a text file. One that is too long is refused before it fills the memory."""
    number = 0
    while line := file.readline(MAX_LINE + 1):
        number += 1
        if len(line) > MAX_LINE:
            raise InvalidFile(
                f"{path}, line {number}: it is longer than the limit of {MAX_LINE:,} characters. "
                "Is this the right file?"
            )
        yield line


def heading(cell: str) -> str:
    """A heading in its usual spelling: "Pupil X" is `pupil_x`."""
    return "_".join(cell.lower().split())


def read_table(
    path: Path, key: str, spelling: Callable[[str], str] = heading
) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and rows of the table whose header names the column `key`.

    Lines above the header, empty rows, and repeats of the header are passed over.
    """
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = bounded_lines(file, path)
            header = _find_header(lines, path, key, spelling)
            reader = csv.reader(
                lines, delimiter=header.delimiter, skipinitialspace=True, strict=True
            )
            for written in reader:
                cells = [cell.strip() for cell in written]
                if not any(cells):
                    continue
                starts_as_header = spelling(cells[0]) == header.columns[0]
                if starts_as_header and key in map(spelling, cells):
                    continue
                line = header.line + reader.line_num
                yield line, _row(cells, header.columns, path, line)
    except UnicodeDecodeError as error:
        raise InvalidFile(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise InvalidFile(f"{path} is not a well-formed table: {error}.") from error


def _row(cells: list[str], columns: list[str], path: Path, line: int) -> dict[str, str]:
    """The cells by their columns. Those that are missing at the end are empty."""
    if any("\0" in cell for cell in cells):
        raise InvalidFile(f"{path}, line {line}: it holds bytes that are no text.")
    if any(cells[len(columns) :]):
        raise InvalidFile(f"{path}, line {line}: it has more cells than the header.")
    padded = cells + [""] * len(columns)
    return dict(zip(columns, padded, strict=False))


def _find_header(
    lines: Iterator[str], path: Path, key: str, spelling: Callable[[str], str]
) -> _Header:
    """Read up to the first line that names the column `key`."""
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            columns = [spelling(cell) for cell in cells]
            if key in columns:
                _require_unique(columns, path)
                return _Header(number, delimiter, columns)
    raise InvalidFile(f"{path} has no header with a column `{key}`.")


def _require_unique(columns: list[str], path: Path) -> None:
    uses = Counter(column for column in columns if column)
    commonest, count = uses.most_common(1)[0]
    if count > 1:
        raise InvalidFile(f"{path} has the column {commonest} twice.")
