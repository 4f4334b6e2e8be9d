"""Try to identify people from the report's thumbnails, given the true outlines and masks."""

import argparse
import base64
import contextlib
import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import iriskit
from iriskit.geometry.shapes import Box
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage, read_grey
from iriskit.visualization.report.thumbnails import CARD, card_view, thumbnail

SETS = ("interval", "iitd", "lamp")
IMAGES_OF_AN_EYE = 4


def picture_of(grey, result=None):
    small = thumbnail(ReducedImage.whole(grey), result)
    return read_grey(base64.b64decode(small["picture"]))


def found_at(grey, eye, *, size=1.0, shift=0.0):
    """The thumbnail and its view, had the limbus been found this large and so many radii aside."""
    true = eye.limbus
    limbus = replace(true, x=true.x + shift * true.radius, a=true.a * size, b=true.b * size)
    wrong = replace(eye, limbus=limbus)
    return picture_of(grey, (wrong, eye.masks.labels())), card_view(wrong.place)


def pictures(grey, eye):
    """What the report would show of an iris in each case, and the view that each picture is."""
    shrunk = card_view(eye.place).halved()
    return {
        "rightly segmented": found_at(grey, eye),
        "found at 0.7 of its size": found_at(grey, eye, size=0.7),
        "found at 0.4 of its size": found_at(grey, eye, size=0.4),
        "found at 0.25 of its size": found_at(grey, eye, size=0.25),
        "unfound, beside another find": found_at(grey, eye, shift=2),
        "no eye found": (picture_of(grey), View.fitting(Box.of(grey.shape), CARD)),
        "only shrunk to 32 pixels": (shrunk.cut(grey), shrunk),
    }


def enlarged(picture, view, grey):
    size = grey.shape[::-1]
    flags = cv2.INTER_CUBIC
    return cv2.warpAffine(picture, view.inverse, size, None, flags, cv2.BORDER_REPLICATE)


def print_matches(title, probes, references, names):
    """Search for each probe, which is given by its image's number, among all references."""
    if not probes:
        print(f"  {title}: none can be encoded")
        return
    threshold = iriskit.compare(references[0], references[1]).threshold
    numbers = list(probes)
    distances = iriskit.distances(list(probes.values()), references)
    is_own_image = np.equal.outer(numbers, range(len(references)))
    is_same_eye = np.equal.outer(names, names)[numbers]
    own = distances[is_own_image]
    genuine = distances[is_same_eye & ~is_own_image]
    nearest = np.where(is_own_image, np.inf, distances).argmin(axis=1)
    nearest_is_right = is_same_eye[range(len(numbers)), nearest]
    print(
        f"  {title}: {np.sum(genuine <= threshold)} of {len(genuine)} genuine pairs match, "
        f"and {np.sum(own <= threshold)} of {len(own)} their own image; "
        f"the right eye is nearest for {nearest_is_right.mean():.0%}"
    )


def images_by_eye(corpus, split, eyes_of_a_set):
    paths = {name: defaultdict(list) for name in SETS}
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["split"] == split and row["set"] in SETS:
                paths[row["set"]][row["subject"], row["eye"]].append(corpus / row["image"])
    chosen = []
    for of_set in paths.values():
        eyes = [images for images in of_set.values() if len(images) >= IMAGES_OF_AN_EYE]
        chosen += [images[:IMAGES_OF_AN_EYE] for images in eyes[:eyes_of_a_set]]
    return chosen


def main(eyes, encoder):
    references = []
    names = []
    probes = defaultdict(dict)
    for name, paths in enumerate(eyes):
        for grey in map(read_grey, paths):
            try:
                eye = iriskit.segment(grey)
                references.append(iriskit.encode(grey, eye, encoder=encoder))
            except iriskit.IriskitError:
                continue
            for title, (picture, view) in pictures(grey, eye).items():
                of_case = probes[title]
                with contextlib.suppress(iriskit.IriskitError):
                    probe = iriskit.encode(enlarged(picture, view, grey), eye, encoder=encoder)
                    of_case[len(names)] = probe
            names.append(name)
    print(f"{encoder}: {len(names)} images of {len(set(names))} eyes")
    for title, of_case in probes.items():
        print_matches(title, of_case, references, names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--eyes", type=int, default=15, help="of each of the three sets")
    parser.add_argument("--encoders", nargs="+", default=["learnt-2", "learnt-1"])
    arguments = parser.parse_args()
    sample = images_by_eye(arguments.corpus, arguments.split, arguments.eyes)
    for encoder_name in arguments.encoders:
        main(sample, encoder_name)
