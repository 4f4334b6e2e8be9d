"""Keep each person in one split."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from iriskit.datasets.sample import Sample

_HELD_OUT = 0.1  # of a set's people, for each of val and test


def _person(sample: Sample) -> tuple[str, str]:
    """An image of an unknown subject stands for a person of its own."""
    return sample.set, sample.subject or f"/{sample.image.name}"


def assign_splits(samples: Sequence[Sample]) -> list[Sample]:
    """Give a split to the samples that have none, by subject. The same data splits the same way."""
    splits = {_person(sample): sample.split for sample in samples if sample.split}
    waiting: dict[str, set[str]] = defaultdict(set)
    for name, subject in map(_person, samples):
        if (name, subject) not in splits:
            waiting[name].add(subject)
    for name, subjects in waiting.items():
        order = sorted(subjects, key=lambda subject: hashlib.sha256(os.fsencode(subject)).digest())
        each = max(1, round(_HELD_OUT * len(order)))
        held_out = (["test"] * each + ["val"] * each)[: len(order) - 1]
        for rank, subject in enumerate(order):
            splits[name, subject] = held_out[rank] if rank < len(held_out) else "train"
    return [replace(sample, split=sample.split or splits[_person(sample)]) for sample in samples]


def leaks(samples: Sequence[Sample]) -> list[str]:
    """People who stand in two splits, and images that are listed twice."""
    splits: dict[tuple[str, str], set[str]] = defaultdict(set)
    for sample in samples:
        if sample.subject:
            splits[_person(sample)].add(sample.split)
    return [
        f"Subject {subject} of the set {name} is in {' and '.join(sorted(found))}."
        for (name, subject), found in splits.items()
        if len(found) > 1
    ] + [
        f"{image} is listed {count} times."
        for image, count in Counter(sample.image for sample in samples).items()
        if count > 1
    ]
