"""Which samples of a data set a run trains on, and which it is validated on."""

import math
from collections.abc import Sequence
from dataclasses import replace

from iriskit.datasets.sample import Sample
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter
from iriskit.training.recipe import Recipe

_VALIDATION_SIZE = 96  # images; few enough to score many times in a run


def needed_samples(samples: Sequence[Sample], *, has_teacher: bool) -> list[Sample]:
    """All that a run may open. An unlabelled image is of use only to a teacher."""

    def is_needed(sample: Sample) -> bool:
        if sample.is_labelled:
            return sample.split != "test"
        return has_teacher and sample.split == "train"

    return [sample for sample in samples if is_needed(sample)]


def training_samples(samples: Sequence[Sample], *, has_teacher: bool) -> list[Sample]:
    """The labelled `train` samples, and with a teacher the unlabelled ones that show an eye."""
    training = [sample for sample in samples if sample.split == "train"]
    labelled = [sample for sample in training if sample.is_labelled]
    if not has_teacher:
        return labelled
    return labelled + locate([sample for sample in training if not sample.is_labelled])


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


def locate(samples: Sequence[Sample]) -> list[Sample]:
    """The unlabelled samples in which the bundled model finds an eye, each told where it is."""
    segmenter = Segmenter(threads=1)

    def find(sample: Sample) -> Sample | None:
        eye = segmenter.surest(sample.image)
        return replace(sample, near=eye.limbus) if eye else None

    return [sample for sample in map_in_threads(find, samples) if sample]
