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

IMPOSTORS = 10_000  # pairs; ten of them lie past an FMR of 1e-3
pipeline = cache(open_iris.pipeline)


def templates(path):
    """Theirs, which is None where they refuse the image, and ours."""
    image = iris.IRImage(img_data=np.array(read_grey(path)), image_id="", eye_side="left")
    theirs = pipeline(threads=1)(image)["iris_template"]
    return theirs, iriskit.encode(path, threads=1)


def distances(pair):
    """Theirs and ours."""
    (theirs_a, ours_a), (theirs_b, ours_b) = pair
    theirs = iris.HammingDistanceMatcher().run(theirs_a, theirs_b) if theirs_a and theirs_b else 1
    return theirs, iriskit.compare(ours_a, ours_b).distance


def genuine_and_impostor_pairs(samples):
    """Each pair is two indices."""
    genuine = []
    impostor = []
    for (i, a), (j, b) in itertools.combinations(enumerate(samples), 2):
        if a.subject == b.subject and a.eye == b.eye:
            genuine.append((i, j))
        else:
            impostor.append((i, j))
    return genuine, random.Random(0).sample(impostor, IMPOSTORS)


def distances_of_pairs(pool, encoded, pairs):
    """A row for each pair, with their distance and ours."""
    jobs = [(encoded[i], encoded[j]) for i, j in pairs]
    return np.array(list(pool.map(distances, jobs, chunksize=50)))


def main(corpus, name):
    samples = [s for s in read_dataset(corpus, []) if s.set == name and s.split == "test"][::2]
    genuine_pairs, impostor_pairs = genuine_and_impostor_pairs(samples)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        encoded = list(pool.map(templates, [sample.image for sample in samples]))
        genuine = distances_of_pairs(pool, encoded, genuine_pairs)
        impostor = distances_of_pairs(pool, encoded, impostor_pairs)
    refused = sum(theirs is None for theirs, _ in encoded)
    print(f"{len(encoded)} images, {refused} refused by open-iris; {len(genuine)} genuine pairs")
    for column, title in enumerate(("open-iris", "iriskit")):
        eer = equal_error_rate(genuine[:, column], impostor[:, column])
        (fnmr,) = fnmr_at(genuine[:, column], impostor[:, column], np.array([1e-3]))
        print(f"{title}: EER {eer:.2%}, FNMR at FMR 1e-3 {fnmr:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
