"""Turn a folder of results into files that other tools read."""

import itertools
import json
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from iriskit import export
from iriskit.atomic import replacing, write_whole
from iriskit.batch import layout
from iriskit.datasets.names import folded
from iriskit.errors import InvalidFile, IriskitError
from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.image import Grey, is_plain, read_grey, read_raw, to_uint8
from iriskit.masks import MASK_NAMES
from iriskit.parallel import map_in_threads
from iriskit.recognition.sheet import unwrap
from iriskit.tables import read_table
from iriskit.version import VERSION

SHEET = 64, 512  # rows and columns of an unwrapped iris; the usual size, and OSIRIS's
_CONTOUR_POINTS = 64
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # as the table spells one that is no UTF-8
_CLASSES = MASK_NAMES[:-1]  # `usable` follows from the others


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


def _osiris(results: list[Result], out: Path) -> Iterator[str | None]:
    """OSIRIS's mask and parameter files, all in one folder.

    OSIRIS finds them by an image's name alone. An eye that cannot have that name gets a copy of its
    image under the one that it has.
    """
    names = _flat_names(results)

    def convert(result: Result) -> None:
        for number, file in result.masks.items():
            eye = Eye.load(file)
            stem = names[result.stem] + number
            if stem != _osiris_stem(result.image):
                grey, _ = _load(result)
                export.write_picture(out / f"{stem}.png", to_uint8(grey), private=True)
            export.write_picture(out / f"{stem}_mask.bmp", eye.masks.usable * np.uint8(255))
            lines = [_CONTOUR_POINTS, _CONTOUR_POINTS, _contour(eye.pupil), _contour(eye.limbus)]
            write_whole(out / f"{stem}_para.txt", "".join(f"{line}\n" for line in lines).encode())

    return _each(convert, results)


def _osiris_stem(image: Path) -> str:
    """As OSIRIS's `extractFileName`: no folders, and nothing from the last dot on."""
    return PureWindowsPath(image).name.rsplit(".", 1)[0]


def _flat_names(results: list[Result]) -> dict[str, str]:
    """A name for each result's stem. Of images that share one, none keeps it."""
    uses = Counter(
        folded(_osiris_stem(result.image) + number) for result in results for number in result.masks
    )
    taken = set(uses)
    names = {}
    for result in results:
        name = _osiris_stem(result.image)
        if any(uses[folded(name + number)] > 1 for number in result.masks):
            joined = result.stem.replace("/", "_")
            name = layout.free_name((joined,), lambda free: folded(free) in taken)
            taken.add(folded(name))
        names[result.stem] = name
    return names


def _contour(ellipse: Ellipse) -> str:
    """OSIRIS reads whole pixels, and radians that rise from +x toward -y."""
    steps = np.arange(_CONTOUR_POINTS)
    points = np.rint(polar.rays(ellipse, _CONTOUR_POINTS)[0][-steps]).astype(int).tolist()
    angles = 2 * np.pi * steps / _CONTOUR_POINTS
    return " ".join(f"{x} {y} {angle:.6f}" for (x, y), angle in zip(points, angles, strict=True))


def _unwrapped(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """Each iris as a rubber sheet, and its mask."""
    depths = (np.arange(SHEET[0]) + 0.5) / SHEET[0]

    def convert(result: Result) -> None:
        grey, eyes = _load(result)
        for number, eye in zip(result.masks, eyes, strict=True):
            stem, outlines = f"{out / result.stem}{number}", (eye.pupil, eye.limbus)
            texture, cover = unwrap(
                to_uint8(grey), eye.masks.usable, *outlines, depths, SHEET[1], 2
            )
            sheet = np.rint(texture).astype(np.uint8)
            export.write_picture(Path(f"{stem}_iris.png"), sheet, private=True)
            export.write_picture(Path(f"{stem}_mask.png"), (cover > 0.5) * np.uint8(255))

    return _each(convert, results)


def _coco(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """A data set as CVAT lays it out: `annotations/instances_default.json` and `images/default`."""

    def convert(result: Result) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        grey, eyes = _load(result)
        if is_plain(result.image):
            name = result.stem + result.image.suffix
            with replacing(out / "images/default" / name, private=True) as draft:
                shutil.copyfile(result.image, draft)
        else:  # tools differ in whether they turn it upright, or can open it at all
            name = f"{result.stem}.png"
            export.write_picture(out / "images/default" / name, to_uint8(grey), private=True)
        masks = ((kind, getattr(eye.masks, kind)) for eye in eyes for kind in _CLASSES)
        notes = [_annotation(kind, mask) for kind, mask in masks if mask is not None and mask.any()]
        return {"file_name": name, "height": grey.shape[0], "width": grey.shape[1]}, notes

    images, numbers = list[dict[str, Any]](), itertools.count(1)
    with replacing(out / "annotations/instances_default.json") as draft, draft.open("w") as file:
        file.write('{"annotations": [')
        for outcome in _each(convert, results):
            if not isinstance(outcome, str):
                images.append({"id": len(images) + 1, **outcome[0]})
                for note in outcome[1]:
                    note |= {"id": next(numbers), "image_id": len(images)}
                    file.write("," * (note["id"] > 1) + json.dumps(note, separators=(",", ":")))
            yield outcome if isinstance(outcome, str) else None
        rest = {
            "info": {"description": f"Model-labelled by iriskit {VERSION}"},
            "licenses": [],
            "categories": [{"id": n, "name": name} for n, name in enumerate(_CLASSES, start=1)],
            "images": images,
        }
        file.write("], " + json.dumps(rest)[1:])


def _annotation(kind: str, mask: Mask) -> dict[str, Any]:
    """Run lengths go down the columns, and start with background."""
    box, height = Box.of_mask(mask), mask.shape[0]
    changes = np.flatnonzero(np.diff(mask[:, box.slices[1]].T.ravel(), prepend=False, append=False))
    counts = np.diff(changes + box.left * height, prepend=0, append=mask.size).tolist()
    return {
        "category_id": _CLASSES.index(kind) + 1,
        "segmentation": {"size": mask.shape, "counts": counts if counts[-1] else counts[:-1]},
        "area": sum(counts[1::2]),
        "bbox": [box.left, box.top, *box.shape[::-1]],
        "iscrowd": 1,  # COCO's mark of run lengths; with 0, CVAT turns the mask into polygons
    }


def _load(result: Result) -> tuple[Grey, list[Eye]]:
    if not result.image.exists():
        raise _missing(result.image)
    grey, eyes = read_grey(result.image), list(map(Eye.load, result.masks.values()))
    source = read_raw(next(iter(result.masks.values())))[1].get(layout.SOURCE)
    if source not in (None, str(export.checksum(result.image))) or any(
        eye.masks.shape != grey.shape for eye in eyes
    ):
        raise InvalidFile(f"{result.image} is not the file that was segmented, or it has changed.")
    return grey, eyes


def _missing(image: Path) -> InvalidFile:
    return InvalidFile(f"{image} is missing. Run this where `iriskit segment` was run.")


def _each(function: Callable[[Result], Any], results: Iterable[Result]) -> Iterator[Any]:
    """What the function returns for each result, or a message if its files cannot be read."""

    def attempt(result: Result) -> Any:
        try:
            return function(result)
        except IriskitError as error:
            return str(error)
        except FileNotFoundError as error:
            return f"{error.filename} is missing."

    return map_in_threads(attempt, results)


def write(kind: str, results: list[Result], out: Path) -> Iterator[str | None]:
    """Fill an empty folder. Yields None for each image, or else why it was left out."""
    export.require_empty(out)
    if kind != "osiris" and not any(result.image.exists() for result in results):
        raise _missing(results[0].image)
    write_whole(out / layout.EXPORTED, b"")
    return {"coco": _coco, "osiris": _osiris, "unwrapped": _unwrapped}[kind](results, out)
