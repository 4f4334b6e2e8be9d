"""Read LabelMe's files, of which there is one for each image that is drawn on."""

import base64
from functools import partial
from pathlib import Path, PurePosixPath

from iriskit.datasets.drawings import LeftOut, class_of, rasterise, without_strays, without_unknown
from iriskit.datasets.image_paths import is_file, locate, with_slashes
from iriskit.datasets.json_files import JsonObject, explaining_bad_fields, read_json
from iriskit.datasets.sample import Sample, subject_and_split
from iriskit.datasets.shapes import Drawing, as_points
from iriskit.io.image import read_grey
from iriskit.io.pixels import Grey


def is_labelme(document: object) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_labelme(
    path: Path, folder: Path, set_name: str, problems: list[str], left_out: LeftOut
) -> Sample | None:
    """The sample in a LabelMe file, if it is drawn. A subfolder of `folder` is one person."""
    document = read_json(path)
    with explaining_bad_fields(f"{path} is not a well-formed LabelMe file"):
        drawings = [_drawing(shape) for shape in document["shapes"]]
        drawings = without_unknown(drawings, path, problems)
        written = with_slashes(document["imagePath"])
        image = path.parent / written
        is_embedded = bool(document.get("imageData")) and not is_file(image)
        if is_embedded:
            image = path
        elif located := locate(written, [path.parent]):
            image = located.path
        kept = without_strays(drawings, image, left_out)
        if not kept:
            return None
        drawn_shape = int(document["imageHeight"]), int(document["imageWidth"])
    subject, split = subject_and_split(path.parent.relative_to(folder).parts)
    mask_reader = partial(rasterise, path, PurePosixPath(written).name, drawn_shape, kept)
    image_reader = _read_embedded_image if is_embedded else read_grey
    return Sample(image, set_name, subject, split, (mask_reader,), image_reader=image_reader)


def _drawing(shape: JsonObject) -> Drawing:
    kind = shape.get("shape_type") or "polygon"
    points = as_points(shape["points"])
    png = base64.b64decode(shape.get("mask") or "")
    return Drawing(class_of(shape["label"]), kind, points, png)


def _read_embedded_image(path: Path) -> Grey:
    document = read_json(path)
    with explaining_bad_fields(f"The image within {path} cannot be read"):
        return read_grey(base64.b64decode(document["imageData"]))
