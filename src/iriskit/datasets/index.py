"""The `index.csv` layout: a row per image, with the paths of its masks and its ellipses."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from iriskit.datasets.image_paths import with_slashes
from iriskit.datasets.mask_files import CLASS_WORDS, mask_named, read_binary_mask
from iriskit.datasets.sample import CLOSED, NO_EYE, MaskReader, Sample, split_named
from iriskit.datasets.sides import side_named
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Ellipse
from iriskit.io.names import folded
from iriskit.io.tables import heading, read_table
from iriskit.masks import MASK_NAMES

ELLIPSE_PARTS = ("x", "y", "a", "b", "angle")  # its columns are `pupil_x` and so on
_STATES = {"closed": CLOSED, "shut": CLOSED, "no_eye": NO_EYE}  # any other is an open eye
_WHOLE_NUMBER = re.compile(r"^0*(\d+?)(?:[.,]0+)?$")  # spreadsheets add and drop zeros


def read_index(path: Path, problems: list[str]) -> list[Sample]:
    """The samples that an index lists. Each row that cannot be read adds to `problems`."""
    samples = []
    set_names: dict[str, str] = {}  # each is spelled as in its first row
    for line, row in _rows(path):
        try:
            sample = _sample(row, path.parent)
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}")
        else:
            set_name = set_names.setdefault(folded(sample.set), sample.set)
            samples.append(replace(sample, set=set_name))
    return samples


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for line, row in read_table(path, "image", _column):
        for column in row:
            if column.endswith("mask") and not mask_named(column):
                raise InvalidFile(
                    f"{path} has the column {column}, but the masks are: {CLASS_WORDS}."
                )
        yield line, row


def _column(cell: str) -> str:
    """A heading in its usual spelling: "Lashes mask" is `eyelashes_mask`."""
    column = heading(cell)
    if column == "eye":  # it tells left from right, and is no eyeball mask
        return column
    mask = mask_named(column)
    return f"{mask}_mask" if mask else column


def _sample(row: dict[str, str], folder: Path) -> Sample:
    if not row.get("image"):
        raise ValueError("the image cell is empty.")
    split = split_named(row["split"]) if row.get("split") else ""
    if split is None:
        raise ValueError(f"the split {row['split']!r} is not train, val or test.")
    subject = folded(row.get("subject", ""))
    side = row.get("eye", "").casefold()
    return Sample(
        folder / with_slashes(row["image"]),
        set=row.get("set") or folder.resolve().name,
        subject=_WHOLE_NUMBER.sub(r"\1", subject),
        split=split,
        eye=side_named(side) or side,
        state=_STATES.get(heading(row.get("state", "")), ""),
        readers=_mask_readers(row, folder),
        pupil=_ellipse(row, "pupil"),
        limbus=_ellipse(row, "limbus"),
    )


def _mask_readers(row: dict[str, str], folder: Path) -> tuple[MaskReader, ...]:
    readers = []
    for name in MASK_NAMES:
        if written := row.get(f"{name}_mask"):
            readers.append(partial(read_binary_mask, name, folder / with_slashes(written)))
    return tuple(readers)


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
