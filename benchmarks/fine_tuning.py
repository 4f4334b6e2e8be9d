"""What three minutes of fine-tuning on 50 images of a new camera gain on its test split.

Usage: fine_tuning.py CORPUS BASE_MODEL SET, where the base model has not been trained on the set.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.evaluation.run import evaluate
from iriskit.training.loop import train
from iriskit.training.model_files import load_trained
from iriskit.training.recipe import fine_tuning

IMAGES = 50  # about what a user would label
MINUTES = 3


def mean_iou(model, samples):
    results = evaluate(iriskit.Segmenter(model=model), samples)
    return np.mean([result.quality for result in results])


def main(corpus, base, name):
    samples = [sample for sample in read_dataset(Path(corpus), []) if sample.set == name]
    pool = [sample for sample in samples if sample.split == "train"]
    tests = [sample for sample in samples if sample.split == "test"]
    order = np.random.default_rng(0).permutation(len(pool))
    chosen = [pool[index] for index in order[:IMAGES]]
    start = load_trained(base)
    with tempfile.TemporaryDirectory() as out:
        recipe = fine_tuning(start.architecture, start.info)
        state = train(chosen, Path(out), recipe, start=start.weights, max_minutes=MINUTES)
        before = mean_iou(base, tests)
        after = mean_iou(out, tests)
    print(
        f"IoU {before:.4f} before, {after:.4f} after {state.step} steps in {state.seconds:.0f} s:"
    )
    print(f"{(after - before) / (1 - before):.1%} of the error is removed")


if __name__ == "__main__":
    main(*sys.argv[1:])
