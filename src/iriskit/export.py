"""What other tools read: rows of `results.csv`, and picture files."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray
from PIL import Image

from iriskit.atomic import replacing
from iriskit.errors import InvalidFile
from iriskit.eye import Eye

Row: TypeAlias = dict[str, Any]

_ELLIPSE = ("x", "y", "radius", "a", "b", "angle")
_PARABOLA = ("x", "y", "curvature", "angle")
COLUMNS = (
    *("file", "eye", "status", "confidence"),
    *(f"{name}_{part}" for name in ("pupil", "limbus") for part in _ELLIPSE),
    *(f"{name}_{part}" for name in ("upper_lid", "lower_lid") for part in _PARABOLA),
    *("width", "height", "mask", "message"),
)


def failure_row(file: str, status: str, message: str) -> Row:
    return dict.fromkeys(COLUMNS) | {"file": file, "status": status, "message": message}


def eye_row(file: str, number: int, eye: Eye) -> Row:
    row: Row = dict.fromkeys(COLUMNS)
    row |= {"file": file, "eye": number, "status": "ok", "confidence": eye.confidence}
    row["height"], row["width"] = eye.masks.shape
    for name in ("pupil", "limbus", "upper_lid", "lower_lid"):
        if shape := getattr(eye, name):
            row |= {f"{name}_{part}": value for part, value in asdict(shape).items()}
    return row | {"pupil_radius": eye.pupil.radius, "limbus_radius": eye.limbus.radius}


class Table:
    """Writes rows as CSV in which a file's name cannot become a spreadsheet's formula."""

    def __init__(self, file: Any, columns: Sequence[str]) -> None:
        self._writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        csv.writer(file).writerow(columns)

    def add(self, row: Mapping[str, Any]) -> None:
        self._writer.writerow({column: _cell(value) for column, value in row.items()})


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.7g}")
    # Text that starts so is a relative path, or a message that starts with one: "./" keeps it true.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"./{value}"
    return value


@contextmanager
def table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """A CSV file that appears at `path` once the block has ended."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield Table(file, columns)


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidFile(f"{folder} is not empty, and data is never written over. Choose another.")


def require_absent(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InvalidFile(f"{path} exists. Choose another folder, or add --overwrite.")


def read_column(path: Path, column: str) -> list[str]:
    """A column of a table that we wrote; empty if the table or the column is not there."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return [row[column] for row in csv.DictReader(file) if row.get(column)]


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with table(path, columns) as out:
        for row in rows:
            out.add(row)


def write_picture(path: Path, pixels: NDArray[Any]) -> None:
    """A grey, RGB or boolean array as JPEG or PNG, by the path's suffix."""
    with replacing(path) as draft:
        if path.suffix == ".jpg":
            Image.fromarray(pixels).save(draft, "JPEG", quality=92, subsampling=0)
        else:
            Image.fromarray(pixels).save(draft, "PNG", compress_level=3)
