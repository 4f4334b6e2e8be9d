"""The `index.csv` layout: a row per image, with the paths of its masks and its ellipses."""

import csv
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from iriskit.datasets.mask_files import CLASS_WORDS, mask_named, read_binary_mask
from iriskit.datasets.sample import Sample, split_named
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Ellipse
from iriskit.masks import MASK_NAMES

ELLIPSE_PARTS = ("x", "y", "a", "b", "angle")
_EYES = {"left": "l", "os": "l", "right": "r", "od": "r"}


def read_index(path: Path, problems: list[str]) -> list[Sample]:
    """The samples that an index lists. Each row that cannot be read adds to `problems`."""
    samples = []
    for line, row in _rows(path):
        try:
            samples.append(_sample(row, path.parent))
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}")
    return samples


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and rows. Lines above the header, and empty rows, are passed over."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        start, delimiter, header = _header(lines, path)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and [_column(cell) for cell in cells] != header:
                line = start + reader.line_num
                if any(cells[len(header) :]):
                    raise InvalidFile(f"{path}, line {line}: it has more cells than the header.")
                yield line, dict(zip(header, cells, strict=False))
    except UnicodeDecodeError as error:
        raise InvalidFile(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise InvalidFile(f"{path} is not a well-formed table: {error}.") from error


def _column(cell: str) -> str:
    """A heading in its usual spelling: "Lashes mask" is `eyelashes_mask`."""
    column = "_".join(cell.lower().split())
    return f"{name}_mask" if (name := mask_named(column)) and column != "eye" else column


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The number of the line that names the `image` column, its delimiter and its columns."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_column(cell) for cell in cells]
            if "image" in header:
                if twice := {name for name in header if name and header.count(name) > 1}:
                    raise InvalidFile(f"{path} has the column {min(twice)} twice.")
                if unknown := [n for n in header if n.endswith("mask") and not mask_named(n)]:
                    raise InvalidFile(
                        f"{path} has the column {unknown[0]}, but the masks are: {CLASS_WORDS}."
                    )
                return number, delimiter, header
    raise InvalidFile(f"{path} has no header with an `image` column.")


def _sample(row: dict[str, str], folder: Path) -> Sample:
    def located(column: str) -> Path:
        return folder / row[column].replace("\\", "/")

    if not row.get("image"):
        raise ValueError("the image cell is empty.")
    split = split_named(row["split"]) if row.get("split") else ""
    if split is None:
        raise ValueError(f"the split {row['split']!r} is not train, val or test.")
    subject = row.get("subject", "").casefold()
    return Sample(
        located("image"),
        set=row.get("set") or folder.resolve().name,
        subject=re.sub(r"^0*(\d+?)(?:[.,]0+)?$", r"\1", subject),  # spreadsheets add and drop zeros
        split=split,
        eye=_EYES.get(side := row.get("eye", "").casefold(), side),
        readers=tuple(
            partial(read_binary_mask, name, located(f"{name}_mask"))
            for name in MASK_NAMES
            if row.get(f"{name}_mask")
        ),
        pupil=_ellipse(row, "pupil"),
        limbus=_ellipse(row, "limbus"),
    )


def _ellipse(row: dict[str, str], name: str) -> Ellipse | None:
    cells = {f"{name}_{part}": row.get(f"{name}_{part}", "") for part in ELLIPSE_PARTS}
    if not any(cells.values()):
        return None
    cells[f"{name}_angle"] = cells[f"{name}_angle"] or "0"
    ellipse = Ellipse(*(_number(column, cell) for column, cell in cells.items()))
    if ellipse.b <= 0:
        raise ValueError(f"the semi-axes of the {name} must be above zero.")
    return ellipse


def _number(column: str, cell: str) -> float:
    try:
        number = float(cell.replace(",", "."))  # a decimal comma, as many spreadsheets save
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{column} is {cell!r}, which is not a number.")
    return number
