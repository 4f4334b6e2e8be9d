"""A COCO data set, as CVAT imports it."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iriskit.export.results import Outcome, Picture, Result, for_each, load_pictures
from iriskit.geometry.shapes import Box, Mask
from iriskit.io.atomic import replacing
from iriskit.io.image import is_plain
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.masks import MASK_NAMES
from iriskit.version import VERSION

# Each class and its id. `usable` is left out, since it follows from the others.
_CATEGORY_IDS = {name: number for number, name in enumerate(MASK_NAMES[:-1], start=1)}


class _Entries(NamedTuple):
    """What one image adds to the COCO file, but for the ids, which count through all images."""

    image: dict[str, object]
    annotations: list[dict[str, object]]


def write_coco(results: list[Result], out: Path) -> Iterator[Outcome]:
    """A data set as CVAT lays it out: `annotations/instances_default.json` and `images/default`."""
    export_file = partial(_export_file, folder=out / "images/default")
    images: list[dict[str, object]] = []
    annotation_id = 0
    description = f"Model-labelled by iriskit {VERSION}"
    if any(result.decided for result in results):
        description += ", except where an annotation's origin is accepted or corrected by a person"
    # The annotations are written as they come, since all of them may not fit in memory.
    with replacing(out / "annotations/instances_default.json") as draft, draft.open("w") as file:
        file.write('{"annotations": [')
        for outcome in for_each(export_file, results):
            if isinstance(outcome, str):
                yield outcome
                continue
            for entries in outcome:
                image_id = len(images) + 1
                images.append({"id": image_id, **entries.image})
                for annotation in entries.annotations:
                    annotation_id += 1
                    if annotation_id > 1:
                        file.write(",")
                    numbered = {**annotation, "id": annotation_id, "image_id": image_id}
                    file.write(json.dumps(numbered, separators=(",", ":")))
            yield []  # an eye has annotations for the parts that it has
        other_fields = {
            "info": {"description": description},
            "licenses": [],
            "categories": [{"id": number, "name": name} for name, number in _CATEGORY_IDS.items()],
            "images": images,
        }
        file.write("], " + json.dumps(other_fields).removeprefix("{"))


def _export_file(result: Result, folder: Path) -> list[_Entries]:
    return [_export_picture(result, picture, folder) for picture in load_pictures(result)]


def _export_picture(result: Result, picture: Picture, folder: Path) -> _Entries:
    file_name = _copy_image(result, picture, folder)
    annotations = []
    for eye_suffix, eye in picture.eyes.items():
        attributes = {"attributes": {"origin": result.origin_of(eye_suffix)}}
        for name, category_id in _CATEGORY_IDS.items():
            mask = getattr(eye.masks, name)
            if mask is not None and mask.any():
                annotations.append(_annotation(category_id, mask) | attributes)
    height, width = picture.grey.shape
    return _Entries({"file_name": file_name, "height": height, "width": width}, annotations)


def _copy_image(result: Result, picture: Picture, folder: Path) -> str:
    """Put the image into the folder, and return its name there."""
    if is_plain(result.image):
        name = result.stem + result.image.suffix
        with replacing(folder / name, private=True) as draft:
            shutil.copyfile(result.image, draft)
    else:  # tools differ in whether they turn it upright, or can open it at all
        first_eye_suffix = "" if picture.is_whole_file else next(iter(picture.eyes))
        name = f"{result.stem}{first_eye_suffix}.png"
        write_picture(folder / name, to_uint8(picture.grey), private=True)
    return name


def _annotation(category_id: int, mask: Mask) -> dict[str, object]:
    box = Box.of_mask(mask)
    height, width = box.shape
    runs = _run_lengths(mask, box)
    return {
        "category_id": category_id,
        "segmentation": {"size": mask.shape, "counts": runs},
        "area": sum(runs[1::2]),
        "bbox": [box.left, box.top, width, height],
        "iscrowd": 1,  # COCO's mark of run lengths; with 0, CVAT turns the mask into polygons
    }


def _run_lengths(mask: Mask, box: Box) -> list[int]:
    """Runs go down the columns, and start with background. Only the box's columns are searched."""
    pixels = mask[:, box.left : box.right].ravel(order="F")
    pixels_before = box.left * mask.shape[0]
    run_starts = pixels_before + np.flatnonzero(np.diff(pixels, prepend=False, append=False))
    runs = np.diff(run_starts, prepend=0, append=mask.size).tolist()
    if runs[-1] == 0:  # the mask reaches the last pixel
        runs.pop()
    return runs
