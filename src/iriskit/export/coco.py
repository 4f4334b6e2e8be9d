"""A COCO data set, as CVAT imports it."""

import json
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iriskit.export.results import Result, for_each, load_result
from iriskit.geometry.shapes import Box, Mask
from iriskit.io.atomic import replacing
from iriskit.io.image import is_plain
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import Grey, to_uint8
from iriskit.masks import MASK_NAMES
from iriskit.version import VERSION

# Each class and its id. `usable` is left out, since it follows from the others.
_CATEGORY_IDS = {name: number for number, name in enumerate(MASK_NAMES[:-1], start=1)}


class _Entries(NamedTuple):
    """What one image adds to the COCO file, but for the ids, which count through all images."""

    image: dict[str, object]
    annotations: list[dict[str, object]]


def write_coco(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """A data set as CVAT lays it out: `annotations/instances_default.json` and `images/default`."""
    export_image = partial(_export_image, folder=out / "images/default")
    images: list[dict[str, object]] = []
    annotation_id = 0
    # The annotations are written as they come, since all of them may not fit in memory.
    with replacing(out / "annotations/instances_default.json") as draft, draft.open("w") as file:
        file.write('{"annotations": [')
        for outcome in for_each(export_image, results):
            if isinstance(outcome, str):
                yield outcome
                continue
            image_id = len(images) + 1
            images.append({"id": image_id, **outcome.image})
            for annotation in outcome.annotations:
                annotation_id += 1
                if annotation_id > 1:
                    file.write(",")
                numbered = {**annotation, "id": annotation_id, "image_id": image_id}
                file.write(json.dumps(numbered, separators=(",", ":")))
            yield None
        other_fields = {
            "info": {"description": f"Model-labelled by iriskit {VERSION}"},
            "licenses": [],
            "categories": [{"id": number, "name": name} for name, number in _CATEGORY_IDS.items()],
            "images": images,
        }
        file.write("], " + json.dumps(other_fields).removeprefix("{"))


def _export_image(result: Result, folder: Path) -> _Entries:
    grey, eyes = load_result(result)
    file_name = _copy_image(result, grey, folder)
    annotations = []
    for eye in eyes:
        for name, category_id in _CATEGORY_IDS.items():
            mask = getattr(eye.masks, name)
            if mask is not None and mask.any():
                annotations.append(_annotation(category_id, mask))
    height, width = grey.shape
    return _Entries({"file_name": file_name, "height": height, "width": width}, annotations)


def _copy_image(result: Result, grey: Grey, folder: Path) -> str:
    """Put the image into the folder, and return its name there."""
    if is_plain(result.image):
        name = result.stem + result.image.suffix
        with replacing(folder / name, private=True) as draft:
            shutil.copyfile(result.image, draft)
    else:  # tools differ in whether they turn it upright, or can open it at all
        name = f"{result.stem}.png"
        write_picture(folder / name, to_uint8(grey), private=True)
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
