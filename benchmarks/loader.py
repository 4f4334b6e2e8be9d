"""How fast training runs with its data loader, against the same batches held in memory."""

import itertools
import sys
import time
from pathlib import Path

from markdown_table import print_header, print_row

from iriskit.datasets.layouts import read_dataset
from iriskit.training.batches import Batches
from iriskit.training.hardware import Hardware
from iriskit.training.learner import Learner
from iriskit.training.recipe import PRESETS

WARM_UP = 10  # steps that are not timed, while the loader's workers start
STEPS = 60  # that are timed


def images_a_second(learner, batches):
    for batch in itertools.islice(batches, WARM_UP):
        learner.step(batch, 0.5)
    start = time.perf_counter()
    for batch in itertools.islice(batches, STEPS):
        learner.step(batch, 0.5)
    return STEPS * learner.recipe.batch_size / (time.perf_counter() - start)


def main(data):
    samples = [s for s in read_dataset(data, []) if s.is_labelled and s.split == "train"]
    hardware = Hardware()
    print_header("preset", "images/s from memory", "with the loader", "share")
    for preset in ("compact", "small"):
        stream = Batches(samples, PRESETS[preset])
        learner = Learner(stream.recipe, hardware.launch(), {}, pretrained=False)
        in_memory = [stream[number] for number in range(10)]
        held = images_a_second(learner, itertools.cycle(in_memory))
        loaded = images_a_second(learner, hardware.load(stream, itertools.count()))
        print_row(f"`{preset}`", f"{held:.1f}", f"{loaded:.1f}", f"{loaded / held:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
