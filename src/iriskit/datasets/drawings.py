"""Labels drawn as shapes: COCO files as CVAT exports them, and LabelMe's JSON files."""

import base64
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from iriskit.datasets.mask_files import CLASS_WORDS, check_size, mask_named
from iriskit.datasets.sample import Sample, split_named, subject_and_split
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.image import read_grey

_LASH_PEN = 2  # pixels, for lashes drawn as lines
_FINE = 4  # polygons are filled on a finer grid, as OpenCV also fills every pixel on their edge


@dataclass(frozen=True, eq=False)
class Drawing:
    """One shape of one class. Points count from the top-left corner, as both tools have them."""

    mask: str
    kind: str  # one of LabelMe's shape types, or "runs" for COCO's run lengths
    points: Floats
    picture: bytes = b""  # LabelMe's "mask" shape holds a PNG of its box


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidFile(f"{path} is not valid JSON: {error}.") from error


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InvalidFile(f"{failure}: it has no field or id {error}.") from error
    except (AttributeError, IndexError, TypeError, cv2.error) as error:
        raise InvalidFile(f"{failure}: a field is empty, or of the wrong type.") from error
    except ValueError as error:
        raise InvalidFile(f"{failure}: {error}.") from error


def read_coco(path: Path, name: str, problems: list[str]) -> list[Sample]:
    """The samples of a COCO file, such as `annotations/instances_train.json`."""
    document, subset = read_json(path), path.stem.removeprefix("instances_")
    root = path.parent.parent if path.parent.name == "annotations" else path.parent
    with _explained(f"{path} is not a well-formed COCO file"):
        categories = {category["id"]: category["name"] for category in document["categories"]}
        drawings: dict[Any, list[Drawing]] = {image["id"]: [] for image in document["images"]}
        for note in document["annotations"]:
            if mask := _class(categories[note["category_id"]], path, problems):
                drawings[note["image_id"]] += _coco_shapes(mask, note, path, problems)
        entries = []
        for image in document["images"]:
            file = Path(image["file_name"].replace("\\", "/"))
            places = [root / "images" / subset / file, root / "images" / file, root / file]
            found = next((place for place in places if place.exists()), places[1])
            size = int(image["height"]), int(image["width"])
            entries.append((found, file.parent.parts, path, size, drawings[image["id"]]))
    return _samples(entries, name, split_named(subset) or "", problems)


def _coco_shapes(mask: str, note: dict[str, Any], path: Path, problems: list[str]) -> list[Drawing]:
    shapes = note.get("segmentation")
    if isinstance(shapes, dict) and isinstance(shapes["counts"], list):
        return [Drawing(mask, "runs", np.array(shapes["counts"], float))]
    if isinstance(shapes, list) and shapes:
        return [Drawing(mask, "polygon", np.array(flat, float).reshape(-1, 2)) for flat in shapes]
    problems.append(
        f"{path}: annotation {note.get('id')} is neither a polygon nor a plain run-length mask."
    )
    return []


def read_labelme(
    files: Sequence[Path], folder: Path, name: str, problems: list[str]
) -> list[Sample]:
    """The samples of LabelMe's files, one to an image. A subfolder is taken to be one person."""
    entries = []
    for path in files:
        try:
            document = read_json(path)
            with _explained(f"{path} is not a well-formed LabelMe file"):
                drawings = [
                    Drawing(
                        mask,
                        shape.get("shape_type") or "polygon",
                        np.array(shape["points"], float).reshape(-1, 2),
                        base64.b64decode(shape.get("mask") or ""),
                    )
                    for shape in document["shapes"]
                    if (mask := _class(shape["label"], path, problems))
                ]
                image = path.parent / document["imagePath"].replace("\\", "/")
                size = int(document["imageHeight"]), int(document["imageWidth"])
            entries.append((image, path.parent.relative_to(folder).parts, path, size, drawings))
        except InvalidFile as error:
            problems.append(str(error))
    return _samples(entries, name, "", problems)


def _class(label: str, path: Path, problems: list[str]) -> str | None:
    mask = mask_named(label)
    problem = f"{path} uses the unknown class {label!r}. The classes are: {CLASS_WORDS}."
    if mask is None and label.strip("_").lower() != "background" and problem not in problems:
        problems.append(problem)
    return mask


_Entry = tuple[Path, tuple[str, ...], Path, tuple[int, int], list[Drawing]]


def _samples(entries: Sequence[_Entry], name: str, split: str, problems: list[str]) -> list[Sample]:
    samples = []
    for image, folders, source, size, drawings in entries:
        if not drawings:  # not labelled yet, or a closed eye: there is no telling which
            problems.append(f"{source} has no shape for {image.name}.")
        reader = partial(_rasterise, source, image.name, size, tuple(drawings))
        subject, named = subject_and_split(folders)
        samples.append(Sample(image, name, subject, split or named, (reader,)))
    return samples


def _rasterise(
    source: Path,
    image: str,
    size: tuple[int, int],
    drawings: Sequence[Drawing],
    shape: tuple[int, ...],
) -> dict[str, Mask]:
    check_size(f"The drawing of {image} in {source}", size, shape)
    masks: dict[str, Mask] = {}
    for drawing in drawings:
        with _explained(f"{source}: the {drawing.mask} of {image} cannot be drawn"):
            masks[drawing.mask] = masks.get(drawing.mask, False) | _draw(drawing, Box.of(shape))
    return masks


def _draw(drawing: Drawing, frame: Box) -> Mask:
    kind, points = drawing.kind, drawing.points
    if not np.isfinite(points).all():
        raise ValueError("a coordinate is not a number")
    if len(np.unique(points, axis=0)) < {"polygon": 3, "circle": 2}.get(kind, 1):
        raise ValueError(f"its {kind} has too few points")
    if kind == "runs":  # down the columns, starting with background
        if points.sum() != frame.right * frame.bottom:
            raise ValueError("run lengths do not add up to the image")
        runs = np.repeat(np.arange(len(points)) % 2 == 1, points.astype(int))
        return np.ascontiguousarray(runs.reshape(frame.shape[::-1]).T)
    if kind == "circle":
        (x, y), radius = points[0] - 0.5, math.dist(*points)
        return Ellipse(x, y, radius, radius).raster(frame)
    canvas = np.zeros(frame.shape, np.uint8)
    if kind == "mask":
        (left, top), patch = points[0].astype(int), read_grey(drawing.picture) > 0
        canvas[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
    elif kind in ("line", "linestrip") and drawing.mask == "eyelashes":
        cv2.polylines(canvas, [points.astype(np.int32)], False, (1,), _LASH_PEN)
    elif kind == "polygon":
        box = Box.around(points).within(frame)
        fine = np.zeros((box.shape[0] * _FINE, box.shape[1] * _FINE), np.uint8)
        if fine.size:
            cv2.fillPoly(fine, [np.floor((points - box[:2]) * _FINE).astype(np.int32)], (255,))
            canvas[box.slices] = (
                cv2.resize(fine, box.shape[::-1], interpolation=cv2.INTER_AREA) > 150
            )
    else:
        raise ValueError(f"a {kind} cannot outline the {drawing.mask}; draw a polygon")
    return canvas.view(bool)
