"""Read a CSV file as people and spreadsheets save it."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from iriskit.errors import InvalidFile

MAX_LINE = 1_000_000  # characters; far more than any row that iriskit writes


def bounded_lines(file: TextIO, path: Path) -> Iterator[str]:
    """The lines of a text file. One that is too long is refused before it fills the memory."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), start=1):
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

    Lines above the header, and empty rows, are passed over.
    """
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = bounded_lines(file, path)
            start, delimiter, header = _header(lines, path, key, spelling)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells) and (
                    spelling(cells[0]) != header[0] or key not in map(spelling, cells)
                ):
                    line = start + reader.line_num
                    if any("\0" in cell for cell in cells):
                        raise InvalidFile(f"{path}, line {line}: it holds bytes that are no text.")
                    if any(cells[len(header) :]):
                        raise InvalidFile(
                            f"{path}, line {line}: it has more cells than the header."
                        )
                    yield line, dict(zip(header, cells + [""] * len(header), strict=False))
    except UnicodeDecodeError as error:
        raise InvalidFile(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise InvalidFile(f"{path} is not a well-formed table: {error}.") from error


def _header(
    lines: Iterator[str], path: Path, key: str, spelling: Callable[[str], str]
) -> tuple[int, str, list[str]]:
    """The number of the line that names the column `key`, its delimiter and its columns."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [spelling(cell) for cell in cells]
            if key in header:
                if len(set(named := list(filter(None, header)))) < len(named):
                    twice = Counter(named).most_common(1)[0][0]
                    raise InvalidFile(f"{path} has the column {twice} twice.")
                return number, delimiter, header
    raise InvalidFile(f"{path} has no header with a column `{key}`.")
