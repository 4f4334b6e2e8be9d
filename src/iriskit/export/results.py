"""Read a folder of results back, for an export."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, TypeVar

from iriskit.batch import layout
from iriskit.errors import InvalidFile, IriskitError, message_of
from iriskit.eye import Eye
from iriskit.io.files import checksum
from iriskit.io.image import read_grey, read_text_field
from iriskit.io.pixels import Grey
from iriskit.io.tables import read_table
from iriskit.parallel.threads import map_in_threads

Exported = TypeVar("Exported")

_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # as the table spells one that is no UTF-8


class Result(NamedTuple):
    """One image of a `results.csv`."""

    image: Path
    stem: str  # the path of what is written for it, without a suffix
    masks: dict[str, Path]  # by each eye's suffix: "" for the first, then ".eye1" and so on


def read_results(table: Path) -> list[Result]:
    """The images that have masks in a `results.csv`."""
    results: dict[str, Result] = {}
    taken_stems: set[str] = set()
    for line, row in read_table(table, "mask"):
        if not row["mask"]:
            continue
        name = layout.name_of_mask(row["mask"])
        if name is None or not row.get("file"):
            raise InvalidFile(f"{table}, line {line}: it is not as `iriskit segment` writes it.")
        if name not in results:
            image = _unescaped_path(row["file"])
            stem = _free_stem(name, image, taken_stems)
            taken_stems.add(stem.casefold())
            results[name] = Result(image, stem, {})
        mask = row["mask"].replace("\\", "/")
        eye_suffix = mask.removeprefix(f"{layout.MASKS}/{name}").removesuffix(".png")
        results[name].masks[eye_suffix] = table.parent / mask
    if not results:
        raise InvalidFile(f"{table} names no mask file. The frames of a video have none.")
    return list(results.values())


def _unescaped_path(cell: str) -> Path:
    return Path(_ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), cell))


def _free_stem(name: str, image: Path, taken: set[str]) -> str:
    """The image's own stem, in the folders that its outputs have."""
    folders = name.split("/")[:-1]
    own_stem = PureWindowsPath(image).stem.strip(". ") or "_"
    return layout.free_name((*folders, own_stem), lambda stem: stem.casefold() in taken)


def load_result(result: Result) -> tuple[Grey, list[Eye]]:
    """An image and its eyes, if it is still the image in which they were found."""
    if not result.image.exists():
        raise missing_image(result.image)
    grey = read_grey(result.image)
    mask_files = list(result.masks.values())
    eyes = [Eye.load(file) for file in mask_files]
    noted_checksum = read_text_field(
        mask_files[0], layout.SOURCE_CHECKSUM_FIELD
    )  # `Eye.save` notes none
    has_changed = noted_checksum not in (None, str(checksum(result.image)))
    if has_changed or any(eye.masks.shape != grey.shape for eye in eyes):
        raise InvalidFile(f"{result.image} is not the file that was segmented, or it has changed.")
    return grey, eyes


def missing_image(image: Path) -> InvalidFile:
    return InvalidFile(f"{image} is missing. Run this where `iriskit segment` was run.")


def for_each(
    function: Callable[[Result], Exported], results: Iterable[Result]
) -> Iterator[Exported | str]:
    """What the function returns for each result, or a message if its files cannot be read."""

    def attempt(result: Result) -> Exported | str:
        try:
            return function(result)
        except IriskitError as error:
            return message_of(error, result.image)
        except FileNotFoundError as error:  # any other, such as a full disk, ends the export
            return message_of(error, error.filename)

    return map_in_threads(attempt, results)
