"""Which samples of a data set a run trains on, and which it is validated on."""

import math
from collections.abc import Container, Sequence

from iriskit.datasets.sample import Sample
from iriskit.training.recipe import Recipe

_VALIDATION_SIZE = 96  # images; few enough to score many times in a run


def needed_samples(samples: Sequence[Sample], *, has_teacher: bool) -> list[Sample]:
    """All that a run may open. An unlabelled image is of use only to a teacher."""

    def is_needed(sample: Sample) -> bool:
        if sample.is_labelled:
            return sample.split != "test"
        return (has_teacher or bool(sample.state)) and sample.split == "train"

    return [sample for sample in samples if is_needed(sample)]


def learnable(samples: Sequence[Sample], guessed: Container[Sample]) -> list[Sample]:
    """The samples of which something is known: from labels, or else from a teacher."""
    return [sample for sample in samples if sample.is_labelled or sample.state or sample in guessed]


def validation_samples(samples: Sequence[Sample], recipe: Recipe) -> list[Sample]:
    """Some labelled `val` samples, of the sets whose share is not zero."""
    validation = [sample for sample in samples if sample.is_labelled and sample.split == "val"]
    trained_for = [sample for sample in validation if recipe.shares.get(sample.set) != 0]
    return evenly_spaced(trained_for, _VALIDATION_SIZE)


def evenly_spaced(samples: Sequence[Sample], most: int) -> list[Sample]:
    stride = max(1, math.ceil(len(samples) / most))
    return list(samples[::stride])


def by_set(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    sets: dict[str, list[Sample]] = {}
    for sample in samples:
        sets.setdefault(sample.set, []).append(sample)
    return sets
