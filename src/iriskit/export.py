"""What other tools read: tables, and picture files."""

import csv
import functools
import io
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from iriskit.atomic import replacing, write_whole
from iriskit.errors import InvalidFile

_PICTURES: dict[str, tuple[str, dict[str, Any]]] = {
    ".jpg": ("JPEG", {"quality": 92, "subsampling": 0}),
    ".png": ("PNG", {"compress_level": 3}),
    ".bmp": ("BMP", {}),
}


class Table:
    """Writes rows as CSV in which a file's name cannot become a spreadsheet's formula."""

    def __init__(self, file: Any, columns: Sequence[str]) -> None:
        self._writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        csv.writer(file).writerow(columns)

    def add(self, row: Mapping[str, Any]) -> None:
        self._writer.writerow({column: _cell(column, value) for column, value in row.items()})


def _cell(column: str, value: Any) -> Any:
    if isinstance(value, float):
        # Seven digits, but microseconds in the timestamps of a long video.
        return round(value, 6) if column == "time_s" else float(f"{value:.7g}")
    # Text that starts so is a relative path, or a message that starts with one: "./" keeps it true.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"./{value}"
    return value


@contextmanager
def table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    """A CSV file that appears at `path` once the block has ended."""
    with replacing(path) as draft, open_table(draft, columns) as opened:
        yield opened


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield Table(file, columns)


def checksum(path: Path) -> int:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 20), b"")
        return functools.reduce(lambda total, block: zlib.crc32(block, total), blocks, 0)


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidFile(f"{folder} is not empty, and data is never written over. Choose another.")


def require_absent(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise InvalidFile(f"{path} exists. Choose another folder, or add --overwrite.")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with table(path, columns) as out:
        for row in rows:
            out.add(row)


def encoded(pixels: NDArray[Any], suffix: str) -> bytes:
    """A grey, RGB or boolean array as a JPEG, BMP or PNG file."""
    kind, options = _PICTURES[suffix]
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def write_picture(path: Path, pixels: NDArray[Any], *, private: bool = False) -> None:
    write_whole(path, encoded(pixels, path.suffix), private=private)
