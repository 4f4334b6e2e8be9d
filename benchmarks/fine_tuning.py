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

IMAGES, MINUTES = 50, 3


def main(corpus, base, name):
    samples = [sample for sample in read_dataset(Path(corpus), []) if sample.set == name]
    pool, tests = ([s for s in samples if s.split == split] for split in ("train", "test"))
    chosen = [pool[index] for index in np.random.default_rng(0).permutation(len(pool))[:IMAGES]]

    def iou(model):
        return np.mean(
            [result.quality for result in evaluate(iriskit.Segmenter(model=model), tests)]
        )

    start = load_trained(base)
    with tempfile.TemporaryDirectory() as out:
        recipe = fine_tuning(start.architecture, start.info)
        state = train(chosen, Path(out), recipe, start=start.weights, max_minutes=MINUTES)
        before, after = iou(base), iou(out)
    print(
        f"IoU {before:.4f} before, {after:.4f} after {state.step} steps in {state.seconds:.0f} s:"
    )
    print(f"{(after - before) / (1 - before):.1%} of the error is removed")


if __name__ == "__main__":
    main(*sys.argv[1:])
