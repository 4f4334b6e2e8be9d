"""Try to identify people from the report's thumbnails, given the true outlines and masks."""

import base64
import contextlib
import csv
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import iriskit
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage, read_grey
from iriskit.visualization.report.thumbnails import CARD, thumbnail


class Templates(NamedTuple):
    image: iriskit.Template
    thumbnail: iriskit.Template
    shrunk: iriskit.Template  # of the image merely shrunk to the thumbnail's size


def enlarged(picture, view, grey):
    size = grey.shape[::-1]
    flags = cv2.INTER_LANCZOS4
    return cv2.warpAffine(picture, view.inverse, size, None, flags, cv2.BORDER_REPLICATE)


def templates(grey, encoder):
    eye = iriskit.segment(grey)
    small = thumbnail(ReducedImage.whole(grey), (eye, eye.masks.labels()))
    view = View(np.array(small["matrix"]), CARD).halved()
    from_thumbnail = enlarged(read_grey(base64.b64decode(small["picture"])), view, grey)
    only_shrunk = enlarged(view.cut(grey), view, grey)
    return Templates(
        image=iriskit.encode(grey, eye, encoder=encoder),
        thumbnail=iriskit.encode(from_thumbnail, eye, encoder=encoder),
        shrunk=iriskit.encode(only_shrunk, eye, encoder=encoder),
    )


def print_matches(title, probes, references, names):
    """Search for each probe among the references of all other images."""
    threshold = iriskit.compare(references[0], references[1]).threshold
    is_same_eye = np.equal.outer(names, names)
    distances = iriskit.distances(probes, references)
    np.fill_diagonal(distances, np.inf)
    genuine = distances[is_same_eye & np.isfinite(distances)]
    nearest_is_right = is_same_eye[range(len(names)), distances.argmin(axis=1)]
    has_another_image = is_same_eye.sum(axis=1) > 1
    print(
        f"{title}: {np.sum(genuine <= threshold)} of {len(genuine)} genuine pairs match; "
        f"the right eye is nearest for {nearest_is_right[has_another_image].mean():.1%}"
    )


def main(corpus, encoder):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    rows = [row for row in rows if row["set"] in ("interval", "iitd", "lamp")]
    encoded = []
    names = []
    for row in rows[::2]:
        with contextlib.suppress(iriskit.IriskitError):
            encoded.append(templates(read_grey(corpus / row["image"]), encoder))
            names.append(f"{row['set']}/{row['subject']}/{row['eye']}")
    print(f"{encoder}: {len(names)} images of {len(set(names))} eyes")
    references = [each.image for each in encoded]
    print_matches("thumbnails", [each.thumbnail for each in encoded], references, names)
    print_matches("only shrunk", [each.shrunk for each in encoded], references, names)


if __name__ == "__main__":
    for name in ("learnt-2", "learnt-1"):
        main(Path(sys.argv[1]), name)
