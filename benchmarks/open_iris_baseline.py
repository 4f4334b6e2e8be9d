"""open-iris's encoder and matcher on our masks, beside ours on the same pairs.

open_iris_baseline.py CORPUS SET, in the environment of `make open-iris-check`

Their pipeline is slow, so it takes every second `test` image, all genuine pairs among them, and a
seeded sample of the impostor pairs.
"""

import itertools
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import iris
import numpy as np

import iriskit
from iriskit import open_iris
from iriskit.datasets.layouts import read_dataset
from iriskit.evaluation.metrics.recognition import equal_error_rate, fnmr_at
from iriskit.io.image import read_grey

IMPOSTORS = 10_000
pipeline = cache(open_iris.pipeline)


def templates(path):
    image = iris.IRImage(img_data=np.array(read_grey(path)), image_id="", eye_side="left")
    return pipeline(threads=1)(image)["iris_template"], iriskit.encode(path, threads=1)


def distances(pair):
    (theirs_a, ours_a), (theirs_b, ours_b) = pair
    theirs = iris.HammingDistanceMatcher().run(theirs_a, theirs_b) if theirs_a and theirs_b else 1
    return theirs, iriskit.compare(ours_a, ours_b).distance


def main(corpus, name):
    samples = [s for s in read_dataset(corpus, []) if (s.set, s.split) == (name, "test")][::2]
    pairs = {True: [], False: []}
    for (i, a), (j, b) in itertools.combinations(enumerate(samples), 2):
        pairs[(a.subject, a.eye) == (b.subject, b.eye)].append((i, j))
    pairs[False] = random.Random(0).sample(pairs[False], IMPOSTORS)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        made = list(pool.map(templates, [sample.image for sample in samples]))
        genuine, impostor = (
            np.array(
                list(pool.map(distances, [(made[i], made[j]) for i, j in own], chunksize=50))
            ).T
            for own in pairs.values()
        )
    refused = sum(theirs is None for theirs, _ in made)
    print(f"{len(made)} images, {refused} refused by open-iris; {genuine.shape[1]} genuine pairs")
    for title, *own in zip(("open-iris", "iriskit"), genuine, impostor, strict=True):
        (missed,) = fnmr_at(*own, np.array([1e-3]))
        print(f"{title}: EER {equal_error_rate(*own):.2%}, FNMR at FMR 1e-3 {missed:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
