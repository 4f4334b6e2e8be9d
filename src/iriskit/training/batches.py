"""The stream of training batches. Batch number `n` depends only on the seed and `n`."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from iriskit.datasets.sample import Sample
from iriskit.models.weights import ModelInfo
from iriskit.training.examples import Example, close_look, mosaic, random_example
from iriskit.training.faces import face_example
from iriskit.training.recipe import Recipe
from iriskit.training.source_image import SourceImage
from iriskit.training.sources import FACES, Sources
from iriskit.training.teacher import Answer

_DETAILED_RADIUS = 32  # pixels of the image


class Batch(NamedTuple):
    images: Tensor  # (N, 1, H, W), standardised
    values: Tensor  # (N, planes, H/2, W/2), from 0 to 1, in half precision
    known: Tensor  # the same shape: true where `values` is known


class Batches(Dataset[Batch]):
    """Draws each example from a set, a rendering or a picture without an eye, by its share.

    With `recipe.echoes`, a batch here is only the fresh part of the one that is learnt from.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        recipe: Recipe,
        answers: Mapping[Sample, Answer] | None = None,
    ) -> None:
        self.recipe = recipe
        self._sources = Sources(samples, recipe, answers or {})

    @property
    def samples(self) -> list[Sample]:
        """Those that can be drawn, which leaves out the sets whose share is zero."""
        return [sample for members in self._sources.sets.values() for sample in members]

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, number])
        fresh_count = math.ceil(self.recipe.batch_size / self.recipe.echoes)
        if self.recipe.info.has_sightings:
            return _stack(self._close_and_far(rng, fresh_count))
        # Where preparing is the bottleneck, each image that is read or rendered serves two views.
        views = min(self.recipe.echoes, 2)
        examples = []
        for name in self._sources.choose(rng, math.ceil(fresh_count / views)):
            source = self._sources.draw(rng, name)
            for _ in range(views):
                examples.append(random_example(rng, source, self.recipe))
        return _stack(examples[:fresh_count])

    def _close_and_far(self, rng: np.random.Generator, count: int) -> list[Example]:
        """Close views one to an example, and far ones four."""
        examples: list[Example] = []
        quarters: list[Example] = []
        while len(examples) < count:
            (name,) = self._sources.choose(rng, 1)
            if name == FACES:
                quarters.append(face_example(rng, self._sources, self.recipe))
            else:
                source = self._sources.draw(rng, name)
                if rng.random() < _close_chance(source):
                    examples.append(random_example(rng, source, self.recipe))
                quarters.append(random_example(rng, source, self.recipe, is_far=True))
            if len(quarters) == 4:
                examples.append(mosaic(quarters))
                quarters = []
        return examples[:count]


def _close_chance(source: SourceImage) -> float:
    """How often an image is also shown close: more where it has detail to learn. By trial."""
    if not source.marks or source.marks[0].state == "shut":
        return 0.2
    return 0.7 if source.marks[0].place.radius > _DETAILED_RADIUS else 0.3


def close_looks(samples: Sequence[Sample], info: ModelInfo) -> Batch:
    """The samples as the engine's last look would show them, without augmentation."""
    return _stack([close_look(sample.load(), info) for sample in samples])


def _stack(examples: Sequence[Example]) -> Batch:
    images = np.stack([example.image[None] for example in examples], dtype=np.float32)
    values = np.stack([example.targets.values for example in examples])
    known = np.stack([example.targets.known for example in examples])
    return Batch(torch.from_numpy(images), torch.from_numpy(values).half(), torch.from_numpy(known))
