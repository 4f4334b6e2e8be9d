"""The error of torsion, while real images and rendered eyes turn by known angles in H.264."""

import argparse
import cmath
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
from iriskit.synthetic.eyeball import Camera, Eyeball, EyeballRenderer, Pose
from iriskit.tracking.torsion import TorsionMeter

ANGLES = 15 * np.sin(np.linspace(0, 2 * np.pi, 20, endpoint=False) ** 1.02)  # degrees, all unlike
# Grey levels, new in each frame. A picture's own noise turns with it, and so flatters.
NOISES = (0, 2)
TARGET = 0.1  # degrees
CAMERA = Camera((400, 300), 650, (0.0, 0.0, 55.0))
PUPIL_RADII = (1.2, 2.6)  # millimetres
WIDEST_GAZES = (0, 10, 25)  # degrees
RENDERED = range(100, 104)  # identities that nothing was tuned on


def turning(grey, noise):
    """The picture turns about its middle, so the iris moves as well."""
    height, width = (side // 2 * 2 for side in grey.shape)
    rng = np.random.default_rng(0)
    for angle in ANGLES:
        # OpenCV's angles run from +x toward -y.
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -angle, 1)
        turned = cv2.warpAffine(
            grey, matrix, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )
        yield np.clip(np.rint(rng.normal(turned, noise)), 0, 255).astype(np.uint8)


def rolling(identity, widest):
    """Only the eyeball turns, under still lids and lamps, while gaze and pupil change too."""
    render = EyeballRenderer(Eyeball.of(identity), CAMERA)
    rng = np.random.default_rng(identity)
    yield render(Pose())
    for angle in ANGLES[1:]:
        gaze = cmath.rect(widest * np.sqrt(rng.random()), rng.uniform(0, 2 * np.pi))
        yield render(Pose(gaze.real, gaze.imag, angle, rng.uniform(*PUPIL_RADII)))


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


def errors_in(recordings):
    with tempfile.TemporaryDirectory() as folder:
        videos = (write_video(Path(folder, "a.mp4"), frames) for frames in recordings)
        return np.concatenate([errors(tracked(video)) for video in videos])


def print_errors(name, degrees):
    known = degrees[np.isfinite(degrees)]
    cells = ["", "", ""]
    if known.size:
        cells = [f"{known.mean():.3f}", f"{np.mean(known <= TARGET):.0%}", f"{known.max():.2f}"]
    print_row(name, f"{known.size / degrees.size:.0%}", *cells)


def main(corpus, split, count):
    print_header("eyes", "frames with a torsion", "mean error", f"within {TARGET}", "the worst")
    for noise in NOISES:
        real = []
        for name in SETS:
            paths = images(corpus, split, name, count)
            real.append(errors_in(turning(read_grey(path), noise) for path in paths))
            print_errors(f"`{name}`, noise {noise}", real[-1])
        print_errors(f"all real, noise {noise}", np.concatenate(real))
    for widest in WIDEST_GAZES:
        recordings = (rolling(identity, widest) for identity in RENDERED)
        print_errors(f"rendered, gaze to {widest} degrees", errors_in(recordings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=5, help="images of each set")
    main(**vars(parser.parse_args()))
