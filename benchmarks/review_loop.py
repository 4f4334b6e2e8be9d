"""What training gains from correcting a model's least sure results in the review app.

The corrections are the corpus's labels, sent through the app's HTTP interface.
"""

import argparse
import base64
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from review_client import IRISKIT, Review

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.evaluation.run import evaluate
from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box
from iriskit.masks import IRIS, PUPIL, REFLECTION, labels_png

MODEL = "synthetic"
SET = "africa"


def labels_of(truth):
    """Only `usable` is labelled. Its hull stands for the opening, and the rest of that is noise."""
    usable = truth.masks["usable"]
    opening = filled_hull(usable)
    pupil = truth.pupil.raster(Box.of(usable.shape)) & opening & ~usable
    labels = np.zeros(usable.shape, np.uint8)
    labels[opening] = IRIS + REFLECTION
    labels[usable] = IRIS
    labels[pupil] = PUPIL
    return labels


def edits_for(truth):
    limbus = truth.limbus
    png = base64.b64encode(labels_png(labels_of(truth))).decode()
    return [
        {"do": "no_eye"},
        {"do": "add", "centre": limbus.centre, "edge": [limbus.x + limbus.radius, limbus.y]},
        {"do": "set", "eye": 0, "part": "limbus", "shape": asdict(limbus)},
        {"do": "set", "eye": 0, "part": "pupil", "shape": asdict(truth.pupil)},
        {"do": "labels", "eye": 0, "png": png},
    ]


def usable_iou(model, samples):
    results = evaluate(iriskit.Segmenter(model=model), samples)
    return np.mean([result.scores["usable_iou"] for result in results])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test", choices=("val", "test"), help="to score")
    parser.add_argument("--minutes", type=float, default=3, help="of training")
    parser.add_argument("--corrections", type=int, default=30, choices=range(1, 101), metavar="N")
    options = parser.parse_args()
    samples = [sample for sample in read_dataset(options.corpus, []) if sample.set == SET]
    pool = {str(sample.image): sample for sample in samples if sample.split == "train"}
    scored = [sample for sample in samples if sample.split == options.split]

    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results")
        tuned = Path(folder, "tuned")
        # Its exit status is 1 where an eye is missed.
        subprocess.run([*IRISKIT, "segment", *pool, "--model", MODEL, "--out", results])
        with Review(results) as review:
            for entry in review.get("list", sort="least_sure")["entries"][: options.corrections]:
                review.correct(entry["file"], edits_for(pool[entry["file"]].load()))
        training = ["--from", MODEL, "--max-minutes", str(options.minutes), "--out", tuned]
        subprocess.run([*IRISKIT, "train", results, *training], check=True)
        before = usable_iou(MODEL, scored)
        after = usable_iou(tuned, scored)
    print(f"usable IoU on {options.split}: {before:.4f} before, {after:.4f} after")
    print(f"{(after - before) / (1 - before):.1%} of the error is removed")


if __name__ == "__main__":
    main()
