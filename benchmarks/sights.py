"""Whether a model reports what a picture shows, and no more. Prints Markdown."""

import argparse
import math
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import repainting
from markdown_table import print_header, print_row

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.eye import open_eyes
from iriskit.geometry.pieces import outlines
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.io.image import read_grey
from iriskit.parallel.threads import map_in_threads

NEAR_INFRARED = ("interval", "iitd", "africa", "mmu1", "lamp", "mmu2")
PAINTED_A_SET = 30  # images
WEBCAM_SIDE = 640  # pixels
SIDES = {"l": "left", "r": "right"}


def is_within(found, truth, share):
    return found is not None and difference_rate((found, truth)) <= share


def shrunk(grey, scale):
    """The image at a smaller scale, and the 2x3 matrix into it."""
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shift = (scale - 1) / 2
    return small, np.array([[scale, 0, shift], [0, scale, shift]])


def near_infrared(segmenter, sample):
    eye = segmenter.surest(sample.image)
    yield "near infrared: a pupil is given", bool(eye and eye.pupil)
    if sample.set == "lamp":
        yield from side(eye, sample)


def side(eye, sample):
    seen = eye and eye.side
    yield f"`{sample.set}`: the side is right", seen == SIDES[sample.eye]
    yield f"`{sample.set}`: the side is wrong", seen not in (None, SIDES[sample.eye])


def repainted(segmenter, sample):
    """Against the same model's result on the image as it is. Without one, every check fails."""
    rng = np.random.default_rng(0)
    grey = read_grey(sample.image)
    eye = segmenter.surest(grey)
    is_whole = bool(eye and eye.pupil and eye.limbus)

    for paint in (repainting.dark_disc, repainting.inpainted):
        again = is_whole and segmenter.surest(paint(rng, grey, eye))
        yield f"{paint.__name__}: a pupil is given", not is_whole or bool(again and again.pupil)
        yield f"{paint.__name__}: the limbus is found", bool(again and again.limbus)
    for paint in (repainting.wide_disc, repainting.wide_zoom):
        for share in (0.75, 0.85):
            again = is_whole and segmenter.surest(paint(rng, grey, eye, share))
            error = math.inf
            if again and again.pupil:
                error = abs(again.pupil.radius / (share * eye.limbus.radius) - 1)
            yield f"{paint.__name__} at {share}: within 5%", error <= 0.05
            yield f"{paint.__name__} at {share}: off by over 15%, or none", error > 0.15

    again = None
    if is_whole:
        half_side = 0.68 * eye.limbus.b  # a square in a circle has 1 / sqrt(2)
        x, y = eye.limbus.centre
        box = Box.spanning(x - half_side, y - half_side, x + half_side, y + half_side)
        box = box.grown(-2).within(Box.of(grey.shape))
        again = segmenter.surest(grey[box.slices])
        pupil = eye.pupil.transformed(np.array([[1, 0, -box.left], [0, 1, -box.top]]))
    yield (
        "a crop inside the limbus: the pupil is right",
        bool(again) and is_within(again.pupil, pupil, 0.1),
    )
    yield "a crop inside the limbus: a limbus is invented", bool(again and again.limbus)


def portrait(segmenter, sample):
    grey = read_grey(sample.image)
    eye = segmenter.surest(grey)
    yield "`portraits`: limbus within a tenth", is_within(eye and eye.limbus, sample.limbus, 0.1)
    yield "`portraits`: a pupil is given", bool(eye and eye.pupil)
    if eye and eye.pupil:
        yield "`portraits`: given pupils within a fifth", is_within(eye.pupil, sample.pupil, 0.2)
    yield from side(eye, sample)
    for diameter in (12, 20):
        small, matrix = shrunk(grey, diameter / 2 / sample.limbus.radius)
        eye = segmenter.surest(small)
        is_right = is_within(eye and eye.limbus, sample.limbus.transformed(matrix), 0.25)
        yield f"`portraits` at {diameter} pixels: limbus within a quarter", is_right


def found(segmenter, sample):
    eye = segmenter.surest(sample.image)
    yield f"`{sample.set}`: found", bool(eye)
    yield f"`{sample.set}`: with both parts", bool(eye and eye.pupil and eye.limbus)


def pink(segmenter, sample):
    labelled = sample.load()
    y, x = np.nonzero(labelled.masks["pupil"])
    if len(x):
        eye = segmenter.surest(labelled.image)
        error = math.dist(eye.pupil.centre, (x.mean(), y.mean())) if eye and eye.pupil else math.inf
        yield "`pink`: centre within 5 pixels", error <= 5


def shut(segmenter, sample):
    sightings = segmenter.sightings(sample.image)
    yield "`shut`: called shut", bool(sightings) and not open_eyes(sightings)
    yield "`shut`: called open", bool(open_eyes(sightings))


def irises_of_face(path):
    """The two largest discs that are drawn for a face."""
    drawn = read_grey(path.parent.parent / "discs" / path.name) > 127
    contours = sorted(outlines(drawn), key=cv2.contourArea)[-2:]
    circles = map(cv2.minEnclosingCircle, contours)
    return [Ellipse(x, y, radius, radius) for (x, y), radius in circles]


def face(segmenter, path):
    irises = irises_of_face(path)
    grey = read_grey(path)
    small, matrix = shrunk(grey, WEBCAM_SIDE / max(grey.shape))
    small_irises = [iris.transformed(matrix) for iris in irises]
    for size, image, truths in (("full size", path, irises), ("640 pixels", small, small_irises)):
        eyes = segmenter.all(image)
        for truth in truths:
            is_found = any(
                math.dist(eye.place.centre, truth.centre) < truth.radius / 2 for eye in eyes
            )
            yield f"`faces` at {size}: irises found", is_found
        for eye in eyes:
            is_false = all(
                math.dist(eye.place.centre, iris.centre) > iris.radius for iris in truths
            )
            yield f"`faces` at {size}: eyes that are false", is_false


def jobs(corpus, split, every):
    """Each check, with the things to run it on."""
    samples = [sample for sample in read_dataset(corpus, []) if sample.split == split]

    def of(*sets):
        return [sample for sample in samples if sample.set in sets]

    painted = []
    for name in NEAR_INFRARED:
        members = of(name)
        painted += members[:: max(len(members) // PAINTED_A_SET, 1)][:PAINTED_A_SET]
    return {
        near_infrared: of(*NEAR_INFRARED)[::every],
        repainted: painted[::every],
        portrait: of("portraits"),
        found: of("upol", "open", "ubiris"),
        pink: of("pink"),
        shut: of("shut"),
        face: sorted((corpus / "faces" / "images").iterdir()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--model")
    parser.add_argument("--every", type=int, default=1, help="of the near-infrared images")
    parser.add_argument("--only", nargs="*", help="the checks to run, by their functions' names")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    segmenter = iriskit.Segmenter(model=options.model, threads=1)
    table = {}
    for check, inputs in jobs(options.corpus, options.split, options.every).items():
        if options.only and check.__name__ not in options.only:
            continue
        for results in map_in_threads(list, map(partial(check, segmenter), inputs)):
            for name, holds in results:
                table.setdefault(name, []).append(holds)
    print_header("check", "share", "count")
    for name, held in table.items():
        print_row(name, f"{np.mean(held):.1%}", f"{sum(held)} of {len(held)}")


if __name__ == "__main__":
    main()
