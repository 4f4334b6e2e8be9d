"""Read a folder of results back, for an export."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from iriskit.batch import layout
from iriskit.batch.reviewed import read_reviewed
from iriskit.decisions.decision import Content, Decision
from iriskit.decisions.drawing import DrawnEye
from iriskit.errors import InvalidFile, IriskitError, message_of
from iriskit.eye import Eye, Part, is_saved_eye, stored_masks
from iriskit.io.files import checksum
from iriskit.io.image import ImageSource, images_in, read_grey, read_text_field
from iriskit.io.pixels import Grey
from iriskit.io.tables import read_table
from iriskit.masks import LASH, REFLECTION, SCLERA, read_labels_png
from iriskit.measurements.cells import numbers_of
from iriskit.measurements.rows import Row
from iriskit.parallel.threads import map_in_threads

Exported = TypeVar("Exported")
# Who made an eye's labels. "edited" is a mask file that was saved by another program.
Origin: TypeAlias = Literal["model-labelled", "accepted", "corrected", "edited"]

_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # as the table spells one that is no UTF-8


class DecidedEye(NamedTuple):
    eye: DrawnEye
    place: int  # which of a record's images
    shape: tuple[int, int]


class Result(NamedTuple):
    """One file of a `results.csv`."""

    image: Path
    stem: str  # the path of what is written for it, without a suffix
    masks: dict[str, Path]  # by each eye's suffix: "" for the first, then ".eye1" and so on
    rows: dict[str, Row]  # the numbers in the table, by the same suffixes
    decided: dict[str, DecidedEye]  # what a person accepted or drew, by the other suffixes
    content: Content | None  # that those were decided on

    @property
    def eye_suffixes(self) -> list[str]:
        return [*self.masks, *self.decided]

    def name_of(self, eye_suffix: str) -> str:
        """What to call an eye in a message."""
        return str(self.masks.get(eye_suffix) or f"An eye of {self.image}")

    def origin_of(self, eye_suffix: str) -> Origin:
        if decided := self.decided.get(eye_suffix):
            return "corrected" if decided.eye.is_edited else "accepted"
        return "model-labelled" if is_saved_eye(self.masks[eye_suffix]) else "edited"


class Picture(NamedTuple):
    """One image of a result's file, of which a record may hold several."""

    source: ImageSource  # the file, or one image of a record
    grey: Grey
    eyes: dict[str, Eye]  # by their suffixes
    is_whole_file: bool


class LeftOut(NamedTuple):
    """An eye that a format cannot hold, since a part of it was not seen."""

    eye_suffix: str
    missing_part: Part


Outcome: TypeAlias = list[LeftOut] | str  # of exporting one result; text says why all of it failed


class Results(NamedTuple):
    files: list[Result]
    rejected: int  # pictures
    note: str | None  # on decisions that could not be used


def read_results(table: Path) -> Results:
    """The images of a `results.csv` that have masks, or eyes that a person accepted or drew."""
    reviewed = read_reviewed(table.parent)
    results: dict[str, Result] = {}
    decided: dict[str, dict[int, Decision]] = {}  # by the same keys
    taken_stems: set[str] = set()
    for line, row in read_table(table, "mask"):
        file = row.get("file", "")
        content = None if row.get("frame") else reviewed.contents.get(file)
        if not row["mask"] and not content:
            continue
        name = layout.name_of_mask(row["mask"]) if row["mask"] else ""
        if name is None or not file:
            raise InvalidFile(f"{table}, line {line}: it is not as `iriskit segment` writes it.")
        key = file if content else name
        if key not in results:
            image = _unescaped_path(file)
            stem = _free_stem(name, image, taken_stems)
            taken_stems.add(stem.casefold())
            results[key] = Result(image, stem, {}, {}, {}, content)
            decided[key] = reviewed.store.decisions(content) if content else {}
        numbers = numbers_of(row)
        if row["mask"] and (numbers.record_image or 0) not in decided[key]:
            mask = row["mask"].replace("\\", "/")
            eye_suffix = mask.removeprefix(f"{layout.MASKS}/{name}").removesuffix(".png")
            results[key].masks[eye_suffix] = table.parent / mask
            results[key].rows[eye_suffix] = numbers
    for key, decisions in decided.items():
        _add_decided_eyes(results[key], decisions)
    files = [result for result in results.values() if result.eye_suffixes]
    if not files and any(decided.values()):
        raise InvalidFile(f"Each image of {table} was rejected, or shows no open eye.")
    if not files:
        raise InvalidFile(f"{table} names no mask file. The frames of a video have none.")
    rejected = sum(one.is_rejected for by_place in decided.values() for one in by_place.values())
    return Results(files, rejected, reviewed.note)


def _add_decided_eyes(result: Result, decisions: dict[int, Decision]) -> None:
    """They are numbered from the left, with the numbers that the model's eyes leave free."""
    suffixes = (f".eye{number}" if number else "" for number in itertools.count())
    free = (suffix for suffix in suffixes if suffix not in result.masks)
    for place, decision in decisions.items():
        eyes = [] if decision.is_rejected else [eye for eye in decision.eyes if not eye.is_shut]
        for eye in sorted(eyes, key=lambda eye: eye.place.centre if eye.place else ()):
            result.decided[next(free)] = DecidedEye(eye, place, decision.shape)


def _unescaped_path(cell: str) -> Path:
    return Path(_ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), cell))


def _free_stem(name: str, image: Path, taken: set[str]) -> str:
    """The image's own stem, in the folders that its outputs have."""
    folders = name.split("/")[:-1]
    own_stem = PureWindowsPath(image).stem.strip(". ") or "_"
    return layout.free_name((*folders, own_stem), lambda stem: stem.casefold() in taken)


def load_pictures(result: Result) -> Iterator[Picture]:
    """The file's images that have eyes, if it is still the file in which they were found."""
    if not result.image.exists():
        raise missing_image(result.image)
    images = images_in(result.image)
    changed = InvalidFile(f"{result.image} is not the file that was segmented, or it has changed.")
    eyes = {eye_suffix: load_eye(result, eye_suffix) for eye_suffix in result.eye_suffixes}
    noted = {read_text_field(file, layout.SOURCE_CHECKSUM_FIELD) for file in result.masks.values()}
    noted.discard(None)  # `Eye.save` and paint programs note none
    if result.content:
        noted.add(str(result.content.checksum))
    if noted - {str(checksum(result.image))}:
        raise changed
    eyes_by_place: defaultdict[int, dict[str, Eye]] = defaultdict(dict)
    for eye_suffix, eye in eyes.items():
        eyes_by_place[_place_of(eye_suffix, result, len(images))][eye_suffix] = eye
    for place, own_eyes in sorted(eyes_by_place.items()):
        grey = read_grey(images[place])
        if any(eye.masks.shape != grey.shape for eye in own_eyes.values()):
            raise changed
        yield Picture(images[place], grey, own_eyes, is_whole_file=len(images) == 1)


def _place_of(eye_suffix: str, result: Result, image_count: int) -> int:
    """Which of a file's images an eye belongs to."""
    if image_count == 1:
        return 0
    if decided := result.decided.get(eye_suffix):
        return decided.place
    mask_file = result.masks[eye_suffix]
    place = read_text_field(mask_file, layout.SOURCE_IMAGE_FIELD) or ""
    if not place.isdecimal() or int(place) >= image_count:
        raise InvalidFile(
            f"{mask_file} was edited, and no longer says which image of {result.image} it belongs "
            "to. Write each image as a record of its own with write_records, and segment those."
        )
    return int(place)


def load_eye(result: Result, eye_suffix: str) -> Eye:
    """One eye of an image. Where its mask was edited, the ellipses are those in the table."""
    if decided := result.decided.get(eye_suffix):
        return decided.eye.to_eye(decided.shape)
    return eye_in_mask_file(result.masks[eye_suffix], result.rows[eye_suffix])


def eye_in_mask_file(file: Path, row: Row) -> Eye:
    if is_saved_eye(file):
        return Eye.load(file)
    if not (row.pupil or row.limbus) or row.confidence is None:
        raise InvalidFile(
            f"{file} was edited, which dropped its ellipses, and the table lacks them too. "
            "Export from a table with all the columns of results.csv."
        )
    labels = read_labels_png(file)
    if row.width and row.height and labels.shape != (row.height, row.width):
        raise InvalidFile(
            f"{file} was edited to another size. Save it as {row.width:.0f} x {row.height:.0f} "
            "pixels, as its image is."
        )
    is_beyond_disc = labels & ~np.uint8(LASH | REFLECTION) <= SCLERA
    # As from an engine that knows nothing beyond the iris, and always gives a limbus.
    on_iris_only = row.limbus is not None and not labels[is_beyond_disc].any()
    masks = stored_masks(labels, row.pupil, row.limbus, on_iris_only=on_iris_only)
    return Eye(row.pupil, row.limbus, row.upper_lid, row.lower_lid, masks, row.confidence)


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
