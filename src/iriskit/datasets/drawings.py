"""Read labels drawn as shapes: COCO files, as CVAT and Label Studio export them, and LabelMe's."""

import base64
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import cv2
import numpy as np

from iriskit.datasets.mask_files import CLASS_WORDS, check_size, mask_named
from iriskit.datasets.sample import Sample, split_named, subject_and_split
from iriskit.datasets.shapes import Drawing
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.io.image import read_grey
from iriskit.io.pixels import Grey

MAX_JSON_BYTES = 250_000_000  # parsed, a file takes about ten times its size
# A path that held only where the labels were drawn: from a root, a drive, a URL or a folder above,
# or through Label Studio's numbered project folder, which its export does not keep.
_FOREIGN_PATH = re.compile(r"/|[\w-]+:/|\.\./|\?d=|(images|upload)/\d+/[^/]+$")

_Size = tuple[int, int]  # height and width


@dataclass
class LeftOut:
    """What was passed over. It is no fault, but the user should hear of it."""

    images: list[Path] = field(default_factory=list)  # not drawn yet
    shapes: list[str] = field(default_factory=list)  # stray ones, each described


def read_json(path: Path) -> Any:
    if (size := path.stat().st_size) > MAX_JSON_BYTES:
        raise InvalidFile(
            f"{path} is {size / 1e6:,.0f} MB; the limit is {MAX_JSON_BYTES / 1e6:.0f} MB. "
            "Export the labels in several files."
        )
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidFile(f"{path} is not valid JSON: {error}.") from error


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except InvalidImage as error:
        raise InvalidFile(f"{failure}: {error}") from error
    except KeyError as error:
        raise InvalidFile(f"{failure}: it has no field or id {error}.") from error
    except (AttributeError, IndexError, OverflowError, TypeError, cv2.error) as error:
        raise InvalidFile(f"{failure}: a field is empty, or of the wrong type.") from error
    except ValueError as error:
        raise InvalidFile(f"{failure}: {error}.") from error


def read_coco(path: Path, name: str, problems: list[str], left_out: LeftOut) -> list[Sample]:
    """The samples of a COCO file, such as `annotations/instances_train.json`."""
    document = read_json(path)
    subset = path.stem.removeprefix("instances_")
    root = path.parent.parent if path.parent.name == "annotations" else path.parent
    places = [root / "images" / subset, root / "images", root]
    samples = []
    with _explained(f"{path} is not a well-formed COCO file"):
        categories = _by_id(document["categories"], "category")
        images = _by_id(document["images"], "image")
        drawings: dict[Any, list[Drawing]] = {number: [] for number in images}
        for note in document["annotations"]:
            if mask := _class(categories[note["category_id"]]["name"], path, problems):
                drawings[note["image_id"]] += _coco_shapes(mask, note, images[note["image_id"]])
        for number, image in images.items():
            written = _with_slashes(image["file_name"])
            file, folders = _locate(written, places) or (root / "images" / written, ())
            if kept := _without_strays(drawings[number], file, left_out):
                size = int(image["height"]), int(image["width"])
                reader = partial(_rasterise, path, file.name, size, kept)
                subject, split = subject_and_split(folders)
                samples.append(Sample(file, name, subject, split_named(subset) or split, (reader,)))
    return samples


def _by_id(entries: list[dict[str, Any]], kind: str) -> dict[Any, dict[str, Any]]:
    for number, count in Counter(entry["id"] for entry in entries).items():
        if count > 1:
            raise ValueError(f"the {kind} id {number} is used {count} times")
    return {entry["id"]: entry for entry in entries}


def _coco_shapes(mask: str, note: dict[str, Any], image: dict[str, Any]) -> list[Drawing]:
    shapes = note.get("segmentation")
    if shapes in (None, [], [[]]):
        return [Drawing(mask, "bounding box")]
    if isinstance(shapes, list):
        return [Drawing(mask, "polygon", _points(flat)) for flat in shapes]
    size = [int(image["height"]), int(image["width"])]
    if list(map(int, shapes.get("size", size))) != size:
        raise ValueError(f"the mask of annotation {note.get('id')} is not the size of its image")
    if isinstance(shapes["counts"], str):
        return [Drawing(mask, "compressed runs", encoded=shapes["counts"].encode())]
    return [Drawing(mask, "runs", np.array(shapes["counts"], float))]


def read_labelme(
    path: Path, folder: Path, name: str, problems: list[str], left_out: LeftOut
) -> Sample | None:
    """The sample in a LabelMe file, if it is drawn. A subfolder of `folder` is one person."""
    document = read_json(path)
    with _explained(f"{path} is not a well-formed LabelMe file"):
        drawings = [
            Drawing(
                mask,
                shape.get("shape_type") or "polygon",
                _points(shape["points"]),
                base64.b64decode(shape.get("mask") or ""),
            )
            for shape in document["shapes"]
            if (mask := _class(shape["label"], path, problems))
        ]
        written = _with_slashes(document["imagePath"])
        image = path.parent / written
        is_embedded = bool(document.get("imageData")) and not _is_file(image)
        if is_embedded:
            image = path
        elif found := _locate(written, [path.parent]):
            image = found[0]
        if not (kept := _without_strays(drawings, image, left_out)):
            return None
        size = int(document["imageHeight"]), int(document["imageWidth"])
    subject, split = subject_and_split(path.parent.relative_to(folder).parts)
    reader = partial(_rasterise, path, PurePosixPath(written).name, size, kept)
    sample = Sample(image, name, subject, split, (reader,))
    return replace(sample, image_reader=_embedded_image) if is_embedded else sample


def _embedded_image(path: Path) -> Grey:
    document = read_json(path)
    with _explained(f"The image within {path} cannot be read"):
        return read_grey(base64.b64decode(document["imageData"]))


def _points(coordinates: Any) -> Floats:
    return np.array(coordinates, float).reshape(-1, 2)


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (it never raises, even for a long URL)


def _locate(written: str, places: Sequence[Path]) -> tuple[Path, tuple[str, ...]] | None:
    """The image that a label file names, and the folders of that name which lead to it.

    Of a path from another machine, the longest end that exists in one of the `places` counts.
    """
    names = [PurePosixPath(written)]
    if _FOREIGN_PATH.match(written):
        # Label Studio names a local file `/data/local-files/?d=PATH`, and others by their URL.
        plain = written.rpartition("?d=")[2].partition("?")[0]
        for spelling in (plain, _with_slashes(unquote(plain))):
            parts = [part for part in spelling.split("/") if part not in ("", "..")]
            names += [PurePosixPath(*parts[start:]) for start in range(len(parts))]
    for name in names:
        for place in places:
            if _is_file(place / name):
                return place / name, name.parent.parts
    return None


def _class(label: str, path: Path, problems: list[str]) -> str | None:
    mask = mask_named(label)
    problem = f"{path} uses the unknown class {label!r}. The classes are: {CLASS_WORDS}."
    if mask is None and label.strip("_").lower() != "background" and problem not in problems:
        problems.append(problem)
    return mask


def _without_strays(drawings: Sequence[Drawing], image: Path, left_out: LeftOut) -> list[Drawing]:
    """An image's shapes, less those that enclose nothing and boxes beside a proper outline.

    A box that is all its class has stays, to be refused: it was meant as the label.
    """
    outlined = {drawing.mask for drawing in drawings if drawing.is_outline}
    kept = []
    for drawing in drawings:
        if drawing.is_slip or (drawing.mask in outlined and not drawing.is_outline):
            left_out.shapes.append(f"a {drawing.kind} of the {drawing.mask} in {image}")
        else:
            kept.append(drawing)
    if not kept:  # not drawn yet, or a closed eye: there is no telling which
        left_out.images.append(image)
    return kept


def _rasterise(
    source: Path, image: str, size: _Size, drawings: Sequence[Drawing], shape: tuple[int, ...]
) -> dict[str, Mask]:
    check_size(f"The drawing of {image} in {source}", size, shape)
    masks: dict[str, Mask] = {}
    for drawing in drawings:
        with _explained(f"{source}: the {drawing.mask} of {image} cannot be drawn"):
            masks[drawing.mask] = masks.get(drawing.mask, False) | drawing.raster(Box.of(shape))
    return masks
