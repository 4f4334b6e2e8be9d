"""A COCO data set, as CVAT imports it."""

import itertools
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from iriskit.export.results import Result, for_each, load_result
from iriskit.geometry.shapes import Box, Mask
from iriskit.io.atomic import replacing
from iriskit.io.image import is_plain
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.masks import MASK_NAMES
from iriskit.version import VERSION

_CLASSES = MASK_NAMES[:-1]  # `usable` follows from the others


def write_coco(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """A data set as CVAT lays it out: `annotations/instances_default.json` and `images/default`."""

    def convert(result: Result) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        grey, eyes = load_result(result)
        if is_plain(result.image):
            name = result.stem + result.image.suffix
            with replacing(out / "images/default" / name, private=True) as draft:
                shutil.copyfile(result.image, draft)
        else:  # tools differ in whether they turn it upright, or can open it at all
            name = f"{result.stem}.png"
            write_picture(out / "images/default" / name, to_uint8(grey), private=True)
        masks = ((kind, getattr(eye.masks, kind)) for eye in eyes for kind in _CLASSES)
        notes = [_annotation(kind, mask) for kind, mask in masks if mask is not None and mask.any()]
        return {"file_name": name, "height": grey.shape[0], "width": grey.shape[1]}, notes

    images, numbers = list[dict[str, Any]](), itertools.count(1)
    with replacing(out / "annotations/instances_default.json") as draft, draft.open("w") as file:
        file.write('{"annotations": [')
        for outcome in for_each(convert, results):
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
