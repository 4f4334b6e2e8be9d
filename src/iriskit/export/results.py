"""Read a folder of results back, for an export."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from iriskit.batch import layout
from iriskit.errors import InvalidFile, IriskitError
from iriskit.eye import Eye
from iriskit.io.files import checksum
from iriskit.io.image import read_grey, read_raw
from iriskit.io.pixels import Grey
from iriskit.io.tables import read_table
from iriskit.parallel.threads import map_in_threads

_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # as the table spells one that is no UTF-8


class Result(NamedTuple):
    image: Path
    stem: str  # the path of what is written for it, without a suffix
    masks: dict[str, Path]  # under "", ".eye1" and so on


def read_results(table: Path) -> list[Result]:
    """The images that have masks in a `results.csv`."""
    results: dict[str, Result] = {}
    stems: set[str] = set()
    for line, row in read_table(table, "mask"):
        if not row["mask"]:
            continue
        if (name := layout.name_of(row["mask"])) is None or not row.get("file"):
            raise InvalidFile(f"{table}, line {line}: it is not as `iriskit segment` writes it.")
        if name not in results:
            image = Path(_ESCAPED_BYTE.sub(lambda found: chr(int(found[1], 16)), row["file"]))
            parts = *name.split("/")[:-1], PureWindowsPath(image).stem.strip(". ") or "_"
            stem = layout.free_name(parts, lambda stem: stem.casefold() in stems)
            stems.add(stem.casefold())
            results[name] = Result(image, stem, {})
        mask = row["mask"].replace("\\", "/")
        eye = mask.removeprefix(f"{layout.MASKS}/{name}").removesuffix(".png")
        results[name].masks[eye] = table.parent / mask
    if not results:
        raise InvalidFile(f"{table} names no mask file. The frames of a video have none.")
    return list(results.values())


def load_result(result: Result) -> tuple[Grey, list[Eye]]:
    if not result.image.exists():
        raise missing_image(result.image)
    grey, eyes = read_grey(result.image), list(map(Eye.load, result.masks.values()))
    source = read_raw(next(iter(result.masks.values())))[1].get(layout.SOURCE)
    if source not in (None, str(checksum(result.image))) or any(
        eye.masks.shape != grey.shape for eye in eyes
    ):
        raise InvalidFile(f"{result.image} is not the file that was segmented, or it has changed.")
    return grey, eyes


def missing_image(image: Path) -> InvalidFile:
    return InvalidFile(f"{image} is missing. Run this where `iriskit segment` was run.")


def for_each(function: Callable[[Result], Any], results: Iterable[Result]) -> Iterator[Any]:
    """What the function returns for each result, or a message if its files cannot be read."""

    def attempt(result: Result) -> Any:
        try:
            return function(result)
        except IriskitError as error:
            return str(error)
        except FileNotFoundError as error:
            return f"{error.filename} is missing."

    return map_in_threads(attempt, results)
