"""The stream of training batches. Batch number `n` depends only on the seed and `n`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from iriskit.datasets.sample import Sample
from iriskit.models.weights import ModelInfo
from iriskit.training.examples import Example, close_look, random_example
from iriskit.training.recipe import Recipe
from iriskit.training.sources import Sources
from iriskit.training.targets import outline_of


class Batch(NamedTuple):
    images: Tensor  # (N, 1, H, W), standardised
    values: Tensor  # (N, planes, H/2, W/2), from 0 to 1, in half precision
    known: Tensor  # the same shape: true where `values` is known


class Batches(Dataset[Batch]):
    """Draws each example from a set, a rendering or a picture without an eye, by its share.

    With `recipe.echoes`, a batch here is only the fresh part of the one that is learnt from.
    """

    def __init__(self, samples: Sequence[Sample], recipe: Recipe) -> None:
        self.recipe = recipe
        self._sources = Sources(samples, recipe)

    @property
    def samples(self) -> list[Sample]:
        """Those that can be drawn, which leaves out the sets whose share is zero."""
        return [sample for members in self._sources.sets.values() for sample in members]

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, number])
        fresh_count = math.ceil(self.recipe.batch_size / self.recipe.echoes)
        # Where preparing is the bottleneck, each image that is read or rendered serves two views.
        views = min(self.recipe.echoes, 2)
        examples = []
        for name in self._sources.choose(rng, math.ceil(fresh_count / views)):
            source = self._sources.draw(rng, name)
            outline = outline_of(source.labelled)
            for _ in range(views):
                examples.append(random_example(rng, source, outline, self.recipe))
        return _stack(examples[:fresh_count])


def close_looks(samples: Sequence[Sample], info: ModelInfo) -> Batch:
    """The samples as the engine's last look would show them, without augmentation."""
    return _stack([close_look(sample.load(), info) for sample in samples])


def _stack(examples: Sequence[Example]) -> Batch:
    images = np.stack([example.image[None] for example in examples], dtype=np.float32)
    values = np.stack([example.targets.values for example in examples])
    known = np.stack([example.targets.known for example in examples])
    return Batch(torch.from_numpy(images), torch.from_numpy(values).half(), torch.from_numpy(known))
