"""How much the tracked pupil jitters while a real image slides across an H.264 video."""

import argparse
import csv
import random
import tempfile
from pathlib import Path

import cv2
import numpy as np
from inputs import USUAL, translation, write_video
from markdown_table import print_header, print_row

import iriskit
from iriskit.io.image import read_grey

# The corpus's sets of near-infrared pictures.
SETS = ("interval", "iitd", "africa", "mmu1", "lamp", "mmu2")
FRAMES = np.arange(100)
# Each frame's x and y, in pixels: a smooth path that passes through all fractions of a pixel.
SHIFTS = np.column_stack([25 * np.sin(FRAMES / 11), 14 * np.sin(FRAMES / 7 + 1)])
STEADY = 0.1  # pixels; the table counts the videos whose jitter is under this


def sliding(grey):
    scale = USUAL[0] / grey.shape[1]
    if scale < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    centring = np.subtract(USUAL, grey.shape[::-1]) / 2
    for shift in SHIFTS:
        matrix = translation(shift + centring)
        yield cv2.warpAffine(grey, matrix, USUAL, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)


def jitter(video, model):
    """The standard deviations of x, y and radius. A frame without a result makes them infinite."""
    rows = list(iriskit.track(video, model=model))
    if [row["pupil_x"] is not None for row in rows] != [True] * len(SHIFTS):
        return np.full(3, np.inf)
    found = np.array([[row["pupil_x"], row["pupil_y"], row["pupil_radius"]] for row in rows])
    found[:, :2] -= SHIFTS
    return found.std(axis=0)


def main(corpus, split, count, model):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in SETS:
            images = [corpus / row["image"] for row in rows if row["set"] == name]
            results[name] = []
            for image in random.Random(0).sample(images, count):
                video = write_video(Path(folder, "a.mp4"), sliding(read_grey(image)))
                results[name].append(jitter(video, model))
    results["all"] = np.concatenate(list(results.values()))
    print_header("set", "x", "y", "radius", f"all three under {STEADY}", "the worst")
    for name, jitters in results.items():
        medians = [f"{median:.3f}" for median in np.median(jitters, axis=0)]
        worst = np.max(jitters, axis=1)
        print_row(name, *medians, f"{sum(worst < STEADY)} of {len(worst)}", f"{max(worst):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=10, help="images of each set")
    parser.add_argument("--model")
    main(**vars(parser.parse_args()))
