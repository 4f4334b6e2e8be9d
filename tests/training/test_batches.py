from dataclasses import replace

import torch

from iriskit.training.batches import Batches
from iriskit.training.recipe import PRESETS

SMALL = PRESETS["small"]


def test_a_batch_depends_only_on_the_seed_and_its_number(samples, batch):
    def images(seed, number):
        stream = Batches(samples, replace(SMALL, batch_size=4, seed=seed))
        return stream[number].images

    assert torch.equal(images(0, 0), batch.images)
    assert not torch.equal(images(1, 0), batch.images)
    assert not torch.equal(images(0, 1), batch.images)
