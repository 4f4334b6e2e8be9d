"""Read a time for each frame of a video: from a column of text, or from a NumPy file."""

import csv
import itertools
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iriskit.errors import InvalidFile
from iriskit.io.tables import bounded_lines, heading, read_table

Times: TypeAlias = NDArray[np.float64]  # seconds

_TIME_HEADING = re.compile(r"(?:.*[\W_])?(?:t|times?|time_?stamps?|pts|seconds)(?:[\W_].*)?")
_UNITS_IN_A_SECOND = {
    **dict.fromkeys(("s", "sec", "seconds"), 1),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e3),
    **dict.fromkeys(("us", "µs", "μs", "microseconds"), 1e6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e9),
}
_LONGEST_USUAL_STEP = 0.5  # seconds between frames; times further apart are likely in another unit
_MOST_LINES_ABOVE = 50  # the first time: titles, notes and the header
_AROUND_A_CELL = ' \t\r\n,;"'
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


class _Header(NamedTuple):
    column: str  # the heading of the times
    is_alone: bool  # whether the table has no other column


def read_timestamps(path: Path) -> Times:
    """Seconds that never run backward. Raises `InvalidFile` with the place of what is wrong."""
    if not path.is_file():
        raise InvalidFile(f"There is no file of timestamps at {path}.")
    if path.suffix.lower() == ".npy":
        return _in_seconds(checked_times(_load_array(path), str(path)), None, path)
    try:
        header = _find_header(path)
        return _in_seconds(_read_column(path, header), header, path)
    except UnicodeDecodeError as error:
        raise InvalidFile(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise InvalidFile(f"{path} is not a well-formed table: {error}.") from error


def checked_times(values: ArrayLike, name: str) -> Times:
    """An array as times, if it is a list of numbers that never run backward."""
    numbers = np.asarray(values)
    if numbers.ndim != 1 or numbers.dtype.kind not in "fiu":
        raise InvalidFile(f"{name} must be a plain list of numbers, one for each frame.")
    times = np.array(numbers, np.float64)
    is_wrong = ~np.isfinite(times)
    is_wrong[1:] |= times[1:] < times[:-1]
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InvalidFile(
            f"{name}, row {row + 1} (frame {row}): the time {times[row]} runs backward, or is no "
            "number."
        )
    return times


def _load_array(path: Path) -> NDArray[Any]:
    try:  # mapped, so that a damaged header cannot ask for more memory than the file holds
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError) as error:
        raise InvalidFile(f"{path} is damaged, or is no NumPy array of numbers.") from error


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig") as file:
        yield from enumerate(bounded_lines(file, path), start=1)


def _find_header(path: Path) -> _Header | None:
    """The last line above the numbers that names a column of times."""
    header = None
    for _, line in itertools.islice(_lines(path), _MOST_LINES_ABOVE):
        cells = _cells(line)
        columns = [heading(cell) for cell in cells if _TIME_HEADING.fullmatch(heading(cell))]
        if header and any(_number(cell) is not None for cell in cells):
            break
        if len(columns) > 1:
            raise InvalidFile(
                f"{path} has several columns of times ({', '.join(columns)}). Save a copy with one."
            )
        if columns:
            header = _Header(columns[0], is_alone=len(cells) == 1)
    return header


def _cells(line: str) -> list[str]:
    """Those that are not empty."""
    delimiter = max("\t;,", key=line.count)
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def _read_column(path: Path, header: _Header | None) -> Times:
    times = array("d")
    for line, cell in _time_cells(path, header):
        time = _number(cell)
        if time is None:
            raise InvalidFile(f'{path}, line {line}: "{cell[:40]}" is not a time in numbers.')
        if times and time < times[-1]:
            raise InvalidFile(
                f"{path}, line {line}: the time runs backward, {times[-1]} to {time}."
            )
        times.append(time)
    if not times:
        raise InvalidFile(
            f"{path} holds no times. Give one number to a line, or a table with a column `time_s`."
        )
    return checked_times(times, str(path))


def _time_cells(path: Path, header: _Header | None) -> Iterator[tuple[int, str]]:
    """Each with its line's number."""
    if header and not header.is_alone:
        return ((line, cells[header.column]) for line, cells in read_table(path, header.column))
    # A line is then one cell, and a comma in it is part of the number.
    cells = ((number, line.strip(_AROUND_A_CELL)) for number, line in _lines(path))
    if header is None:
        below_titles = itertools.dropwhile(lambda cell: _number(cell[1]) is None, cells)
        return (cell for cell in below_titles if cell[1])
    from_header = itertools.dropwhile(lambda cell: heading(cell[1]) != header.column, cells)
    return (cell for cell in from_header if heading(cell[1]) not in ("", header.column))


def _number(cell: str) -> float | None:
    """With a decimal point or comma. Where a number has both, the first one groups its digits."""
    grouping = "." if cell.rfind(",") > cell.rfind(".") else ","
    if re.match(rf"[+-]?[0-9]{{1,3}}(?:[{grouping}][0-9]{{3}})+[^0-9eE{grouping}]", cell):
        cell = cell.replace(grouping, "")
    plain = cell.replace(",", ".")
    return float(plain) if _NUMBER.fullmatch(plain) else None


def _in_seconds(times: Times, header: _Header | None, path: Path) -> Times:
    for word in re.split(r"[\W_]+", header.column) if header else ():
        if word in _UNITS_IN_A_SECOND:
            return times / _UNITS_IN_A_SECOND[word]
    if len(times) > 1 and (step := np.median(np.diff(times))) > _LONGEST_USUAL_STEP:
        raise InvalidFile(
            f"The times in {path} are {step:g} apart, which is slow for seconds. Say their unit, "
            "in a text file with the heading time_s, time_ms, time_us or time_ns."
        )
    return times
