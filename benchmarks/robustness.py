"""What holds on real images without labels, and on pictures without an eye. Prints Markdown."""

import argparse
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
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


def is_whole(eye):
    """One piece without holes, 1.5 to 3.2 iris diameters wide."""
    mask = eye.masks.eyeball
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return len(contours) == 1 and 1.5 <= Box.of_mask(mask).shape[1] / eye.limbus.radius / 2 <= 3.2


def has_lashes_beside(eye):
    """Lashes left or right of the iris cover at least a hundredth of its disc's area."""
    _, columns = np.nonzero(eye.masks.eyelashes)
    beside = np.count_nonzero(np.abs(columns - eye.limbus.x) > eye.limbus.radius)
    return beside >= 0.01 * np.pi * eye.limbus.radius**2


def checks(segmenter, number, sample, every):
    """For one image, whether each check holds. Without an eye, every one fails."""
    grey, rng = read_grey(sample.image), np.random.default_rng(number)
    eyes = segmenter.all(grey)
    eye = max(eyes, key=lambda eye: eye.confidence, default=None)
    held = {
        "an eye is found": bool(eye),
        "exactly one is found": len(eyes) == 1,
    }
    if "eyeball" in segmenter.mask_names:
        held["`eyeball` is whole, 1.5 to 3.2 iris diameters wide"] = bool(eye) and is_whole(eye)
        held["lashes are found beside the iris"] = bool(eye) and has_lashes_beside(eye)
    if not every or number % every:
        return held
    pair = segmenter.all(np.hstack([grey, np.full_like(grey, np.median(grey)), grey[:, ::-1]]))
    held["both are found in a frame with its mirror image"] = len(pair) == 2
    for name, reframe in REFRAMINGS.items():
        held[name] = False
        if eye:
            image, matrix = reframe(rng, grey, eye.limbus)
            if again := segmenter.surest(image):
                held[name] = difference_rate((again.limbus, eye.limbus.transformed(matrix))) <= 0.1
    return held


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
            parts = (
                labelled.image[: max(0, iris.top - margin)],
                labelled.image[iris.bottom + margin :],
            )
            if len(skin := max(parts, key=len)) > 60:
                yield "skin and brows", skin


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

    table = {}
    for name in sorted({sample.set for sample in samples if not sample.is_labelled}):
        members = enumerate(sample for sample in samples if sample.set == name)
        for held in map_in_threads(lambda job: checks(segmenter, *job, options.every), members):
            for check, holds in held.items():
                table.setdefault(check, {}).setdefault(name, []).append(holds)
    for number, (check, sets) in enumerate(table.items()):
        if not number:
            print(f"| check | {' | '.join(sets)} |\n| --- |{' ---: |' * len(sets)}")
        print(f"| {check} |", *(f"{fmean(held):.1%} of {len(held)} |" for held in sets.values()))

    pictures = list(without_an_eye([sample for sample in samples if sample.is_labelled][::3]))
    if options.pictures:
        pictures += [("other pictures", path) for path in find_images(options.pictures)]
    counts = {}
    found = map_in_threads(segmenter.all, (picture for _, picture in pictures))
    for (kind, _), eyes in zip(pictures, found, strict=True):
        counts.setdefault(kind, []).append(bool(eyes))
    print("\n| pictures without an eye | eyes found |\n| --- | ---: |")
    for kind, wrong in counts.items():
        print(f"| {kind} | {sum(wrong)} of {len(wrong)} |")


if __name__ == "__main__":
    main()
