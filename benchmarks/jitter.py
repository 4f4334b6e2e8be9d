"""How much the tracked pupil jitters while a real image slides across an H.264 video."""

import argparse
import csv
import random
import tempfile
from pathlib import Path

import cv2
import numpy as np
from inputs import USUAL, write_video

import iriskit
from iriskit.io.image import read_grey

SETS = ("interval", "iitd", "africa", "mmu1", "lamp", "mmu2")
TIMES = np.arange(100)
SHIFTS = np.column_stack([25 * np.sin(TIMES / 11), 14 * np.sin(TIMES / 7 + 1)])


def sliding(grey):
    if (scale := USUAL[0] / grey.shape[1]) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for shift in SHIFTS + np.subtract(USUAL, grey.shape[::-1]) / 2:
        matrix = np.column_stack([np.eye(2), shift])
        yield cv2.warpAffine(grey, matrix, USUAL, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)


def jitter(video, model):
    """The standard deviations of x, y and radius. A frame without a result makes them infinite."""
    rows = list(iriskit.track(video, model=model))
    if [row["status"] for row in rows] != ["ok"] * len(SHIFTS):
        return np.full(3, np.inf)
    found = np.array([[row[f"pupil_{name}"] for name in ("x", "y", "radius")] for row in rows])
    return (found - np.pad(SHIFTS, ((0, 0), (0, 1)))).std(axis=0)


def main(corpus, split, count, model):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in SETS:
            images = [corpus / row["image"] for row in rows if row["set"] == name]
            results[name] = [
                jitter(write_video(Path(folder, "a.mp4"), sliding(read_grey(image))), model)
                for image in random.Random(0).sample(images, count)
            ]
    results["all"] = np.concatenate(list(results.values()))
    print("| set | x | y | radius | all three under 0.1 | the worst |\n| --- |" + " ---: |" * 5)
    for name, found in results.items():
        medians, worst = " | ".join(f"{v:.3f}" for v in np.median(found, 0)), np.max(found, 1)
        print(f"| {name} | {medians} | {sum(worst < 0.1)} of {len(worst)} | {max(worst):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=10, help="images of each set")
    parser.add_argument("--model")
    main(**vars(parser.parse_args()))
