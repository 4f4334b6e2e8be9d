"""Read a COCO file, as CVAT and Label Studio export it."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from iriskit.datasets.drawings import LeftOut, class_of, rasterise, without_strays, without_unknown
from iriskit.datasets.image_paths import Located, locate, with_slashes
from iriskit.datasets.json_files import JsonObject, explaining_bad_fields, read_json
from iriskit.datasets.sample import Sample, split_named, subject_and_split
from iriskit.datasets.shapes import Drawing, as_points


def is_coco(document: object) -> bool:
    return isinstance(document, dict) and "annotations" in document


def read_coco(path: Path, set_name: str, problems: list[str], left_out: LeftOut) -> list[Sample]:
    """The samples of a COCO file, such as `annotations/instances_train.json`."""
    document = read_json(path)
    subset = path.stem.removeprefix("instances_")
    root = path.parent.parent if path.parent.name == "annotations" else path.parent
    samples = []
    with explaining_bad_fields(f"{path} is not a well-formed COCO file"):
        categories = _by_id(document["categories"], "category")
        images = _by_id(document["images"], "image")
        drawings: dict[object, list[Drawing]] = {image_id: [] for image_id in images}
        for annotation in document["annotations"]:
            category = categories[annotation["category_id"]]
            image_id = annotation["image_id"]
            drawn = _drawings(class_of(category["name"]), annotation, images[image_id])
            drawings[image_id] += without_unknown(drawn, path, problems)
        for image_id, image in images.items():
            file, folders = _locate_image(image["file_name"], root, subset)
            kept = without_strays(drawings[image_id], file, left_out)
            if not kept:
                continue
            reader = partial(rasterise, path, file.name, _shape(image), kept)
            subject, split = subject_and_split(folders)
            samples.append(Sample(file, set_name, subject, split_named(subset) or split, (reader,)))
    return samples


def _by_id(entries: list[JsonObject], kind: str) -> dict[object, JsonObject]:
    for entry_id, count in Counter(entry["id"] for entry in entries).items():
        if count > 1:
            raise ValueError(f"the {kind} id {entry_id} is used {count} times")
    return {entry["id"]: entry for entry in entries}


def _locate_image(file_name: str, root: Path, subset: str) -> Located:
    """Where the image is, or else where it should be."""
    written = with_slashes(file_name)
    places = [root / "images" / subset, root / "images", root]
    return locate(written, places) or Located(root / "images" / written, ())


def _shape(image: JsonObject) -> tuple[int, int]:
    return int(image["height"]), int(image["width"])


def _drawings(mask: str, annotation: JsonObject, image: JsonObject) -> list[Drawing]:
    """An annotation's segmentation is a list of polygons, or run lengths, or missing."""
    segmentation = annotation.get("segmentation")
    if segmentation in (None, [], [[]]):
        return [Drawing(mask, "points" if annotation.get("keypoints") else "bounding box")]
    if isinstance(segmentation, list):
        return [Drawing(mask, "polygon", as_points(polygon)) for polygon in segmentation]
    shape = _shape(image)
    if tuple(map(int, segmentation.get("size", shape))) != shape:
        raise ValueError(
            f"the mask of annotation {annotation.get('id')} is not the size of its image"
        )
    counts = segmentation["counts"]
    if isinstance(counts, str):
        return [Drawing(mask, "compressed runs", encoded=counts.encode())]
    return [Drawing(mask, "runs", np.array(counts, float))]
