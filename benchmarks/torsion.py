"""The error of torsion, while a real image is turned by known angles in an H.264 video."""

import argparse
import csv
import random
import tempfile
from pathlib import Path

import cv2
import numpy as np
from inputs import write_video
from jitter import SETS
from markdown_table import print_header, print_row

import iriskit
from iriskit.io.image import read_grey
from iriskit.io.video import read_frames
from iriskit.tracking.torsion import TorsionMeter

ANGLES = 15 * np.sin(np.linspace(0, 2 * np.pi, 20, endpoint=False) ** 1.02)  # degrees, all unlike
NOISE = 2.0  # grey levels, new in each frame
TARGET = 0.1  # degrees


def turning(grey):
    """The picture turns about its middle, so the iris moves as well."""
    height, width = (side // 2 * 2 for side in grey.shape)
    rng = np.random.default_rng(0)
    for angle in ANGLES:
        # OpenCV's angles run from +x toward -y.
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -angle, 1)
        turned = cv2.warpAffine(
            grey, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )
        yield np.clip(np.rint(rng.normal(turned, NOISE)), 0, 255).astype(np.uint8)


def tracked(video):
    tracker = iriskit.Tracker(threads=1)
    return [(frame.grey, tracker(frame.grey)[:1]) for frame in read_frames(video)]


def errors(frames):
    """Degrees, for each frame but the first. NaN without a torsion, and in the reference."""
    meter = TorsionMeter()
    found = np.array([(meter(grey, eyes) or [None])[0] for grey, eyes in frames], float)
    reference = np.argmax(np.isfinite(found))
    found[reference] = np.nan
    return np.abs(found - (ANGLES - ANGLES[reference]))[1:]


def images(corpus, split, name, count):
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if (row["split"], row["set"]) == (split, name)]
    return [corpus / row["image"] for row in random.Random(0).sample(rows, count)]


def print_table(results):
    print_header("set", "frames with a torsion", "mean error", f"within {TARGET}", "the worst")
    for name, each in (results | {"all": np.concatenate(list(results.values()))}).items():
        known = each[np.isfinite(each)]
        cells = ["", "", ""]
        if known.size:
            cells = [f"{known.mean():.3f}", f"{np.mean(known <= TARGET):.1%}", f"{known.max():.2f}"]
        print_row(name, f"{known.size / each.size:.0%}", *cells)


def main(corpus, split, count):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in SETS:
            videos = (
                write_video(Path(folder, "a.mp4"), turning(read_grey(image)))
                for image in images(corpus, split, name, count)
            )
            results[name] = np.concatenate([errors(tracked(video)) for video in videos])
    print_table(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=8, help="images of each set")
    main(**vars(parser.parse_args()))
