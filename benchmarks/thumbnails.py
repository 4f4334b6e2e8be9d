"""Try to identify people from the report's thumbnails, given the true outlines and masks."""

import base64
import contextlib
import csv
import sys
from pathlib import Path

import cv2
import numpy as np

import iriskit
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage, read_grey
from iriskit.visualization.report.thumbnails import CARD, thumbnail


def enlarged(picture, view, grey):
    size, flags = grey.shape[::-1], cv2.INTER_LANCZOS4
    return cv2.warpAffine(picture, view.inverse, size, None, flags, cv2.BORDER_REPLICATE)


def templates(grey):
    """Of the image, of its thumbnail, and of the image merely shrunk to that size."""
    eye = iriskit.segment(grey)
    small = thumbnail(ReducedImage.whole(grey), (eye, eye.masks.labels()))
    view = View(np.array(small["matrix"]), CARD).halved()
    pictures = read_grey(base64.b64decode(small["picture"])), view.cut(grey)
    return [iriskit.encode(p, eye) for p in (grey, *(enlarged(p, view, grey) for p in pictures))]


def main(corpus):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    found, names = [], []
    for row in [row for row in rows if row["set"] in ("interval", "iitd", "lamp")][::2]:
        with contextlib.suppress(iriskit.IriskitError):
            found.append(templates(read_grey(corpus / row["image"])))
            names.append("/".join(row[column] for column in ("set", "subject", "eye")))
    images, *probes = zip(*found, strict=True)
    same = np.equal.outer(names, names)
    threshold = iriskit.compare(*images[:2]).threshold
    print(f"{len(names)} images of {len(set(names))} eyes")
    for title, probe in zip(("thumbnails", "only shrunk"), probes, strict=True):
        table = iriskit.distances(probe, images)
        np.fill_diagonal(table, np.inf)
        genuine, first = table[same & np.isfinite(table)], same[range(len(same)), table.argmin(1)]
        print(
            f"{title}: {np.sum(genuine <= threshold)} of {len(genuine)} genuine pairs match; "
            f"the right eye is nearest for {first[same.sum(1) > 1].mean():.1%}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
