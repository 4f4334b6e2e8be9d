"""What holds on real images without labels, and on pictures without an eye. Prints Markdown."""

import argparse
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from markdown_table import print_header, print_row
from reframing import REFRAMINGS

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box
from iriskit.io.image import read_grey
from iriskit.io.listing import find_images
from iriskit.parallel.threads import map_in_threads
from iriskit.training.retouch import blink
from iriskit.training.targets import outline_of

SETS = ("lamp", "mmu2")  # whole eyes in near infrared, without labels


def is_whole(eye):
    """One piece without holes, 1.5 to 3.2 iris diameters wide."""
    mask = eye.masks.eyeball
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if len(contours) != 1:
        return False
    _, width = Box.of_mask(mask).shape
    return 1.5 <= width / eye.limbus.radius / 2 <= 3.2


def has_lashes_beside(eye):
    """Lashes left or right of the iris cover at least a hundredth of its disc's area."""
    _, columns = np.nonzero(eye.masks.eyelashes)
    beside = np.count_nonzero(np.abs(columns - eye.limbus.x) > eye.limbus.radius)
    return beside >= 0.01 * np.pi * eye.limbus.radius**2


def checks(segmenter, number, sample, every):
    """For one image, whether each check holds. Without an eye, every one fails."""
    grey = read_grey(sample.image)
    rng = np.random.default_rng(number)
    eyes = segmenter.all(grey)
    whole_eyes = [eye for eye in eyes if eye.limbus]
    eye = max(whole_eyes, key=lambda eye: eye.confidence, default=None)
    held = {
        "an eye is found": bool(eye),
        "exactly one is found": len(eyes) == 1,
    }
    if "eyeball" in segmenter.mask_names:
        held["`eyeball` is whole, 1.5 to 3.2 iris diameters wide"] = bool(eye) and is_whole(eye)
        held["lashes are found beside the iris"] = bool(eye) and has_lashes_beside(eye)
    if not every or number % every:
        return held
    gap = np.full_like(grey, np.median(grey))
    pair = segmenter.all(np.hstack([grey, gap, grey[:, ::-1]]))
    held["both are found in a frame with its mirror image"] = len(pair) == 2
    for name, reframe in REFRAMINGS.items():
        held[name] = bool(eye) and is_found_again(segmenter, eye, *reframe(rng, grey, eye.limbus))
    return held


def is_found_again(segmenter, eye, image, matrix):
    """Whether the limbus in a reframed image lies within a DR of 0.1 of where it was moved to."""
    again = segmenter.surest(image)
    if again is None or again.limbus is None:
        return False
    return difference_rate((again.limbus, eye.limbus.transformed(matrix))) <= 0.1


def without_an_eye(samples):
    """Real skin from beside, above or below an eye, and real eyes closed by stretching the lid."""
    rng = np.random.default_rng(0)
    for sample in samples:
        labelled = sample.load()
        outline = outline_of(labelled)
        if outline and outline.is_whole and len(outline.hull):
            yield "eyes closed by retouching", blink(rng, labelled, outline).image
            iris = Box.of_mask(filled_hull(next(iter(labelled.masks.values()))))
            margin = round(0.3 * outline.limbus.radius)
            above = labelled.image[: max(0, iris.top - margin)]
            below = labelled.image[iris.bottom + margin :]
            skin = max(above, below, key=len)
            if len(skin) > 60:  # rows of pixels
                yield "skin and brows", skin


def print_checks(segmenter, samples, every):
    """For each of `SETS`."""
    table = {}  # by check and set, whether it held on each image
    for name in sorted({sample.set for sample in samples if sample.set in SETS}):
        members = enumerate(sample for sample in samples if sample.set == name)
        for held in map_in_threads(lambda job: checks(segmenter, *job, every), members):
            for check, holds in held.items():
                table.setdefault(check, {}).setdefault(name, []).append(holds)
    for number, (check, sets) in enumerate(table.items()):
        if number == 0:
            print_header("check", *sets)
        print_row(check, *(f"{fmean(held):.1%} of {len(held)}" for held in sets.values()))


def print_false_eyes(segmenter, pictures):
    """Each picture comes with the name of its kind."""
    found_by_kind = {}
    found = map_in_threads(segmenter.all, (picture for _, picture in pictures))
    for (kind, _), eyes in zip(pictures, found, strict=True):
        found_by_kind.setdefault(kind, []).append(bool(eyes))
    print_header("pictures without an eye", "eyes found")
    for kind, wrong in found_by_kind.items():
        print_row(kind, f"{sum(wrong)} of {len(wrong)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pictures", type=Path, help="a folder of pictures without an eye")
    parser.add_argument("--split", default="test")
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--model")
    parser.add_argument(
        "--every", type=int, default=4, help="reframe one image in so many, or none"
    )
    options = parser.parse_args()
    cv2.setNumThreads(1)
    segmenter = iriskit.Segmenter(options.engine, options.model, threads=1)
    samples = [s for s in read_dataset(options.corpus, []) if s.split == options.split]
    print_checks(segmenter, samples, options.every)
    print()
    labelled = [sample for sample in samples if sample.readers and sample.set != "pink"]
    pictures = list(without_an_eye(labelled[::3]))
    if options.pictures:
        pictures += [("other pictures", path) for path in find_images(options.pictures)]
    print_false_eyes(segmenter, pictures)


if __name__ == "__main__":
    main()
