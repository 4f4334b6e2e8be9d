"""Keep each person in one split."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from iriskit.datasets.sample import Sample

_HELD_OUT = 0.1  # of a set's people, for each of val and test: the usual 80/10/10


class _Person(NamedTuple):
    set: str
    subject: str


def _person(sample: Sample) -> _Person:
    """An image of an unknown subject stands for a person of its own."""
    return _Person(sample.set, sample.subject or f"/{sample.image.name}")


def assign_splits(samples: Sequence[Sample]) -> list[Sample]:
    """Give a split to the samples that have none, by subject. The same data splits the same way."""
    splits = {_person(sample): sample.split for sample in samples if sample.split}
    waiting_by_set: dict[str, set[_Person]] = defaultdict(set)
    for person in map(_person, samples):
        if person not in splits:
            waiting_by_set[person.set].add(person)
    for people in waiting_by_set.values():
        splits |= _split_people(people)
    return [replace(sample, split=sample.split or splits[_person(sample)]) for sample in samples]


def _split_people(people: Set[_Person]) -> dict[_Person, str]:
    """At least one person is left for training. The next goes to test, and the next to val."""
    shuffled = sorted(people, key=_hash_of_subject)
    count = max(1, round(_HELD_OUT * len(people)))
    may_be_held_out = shuffled[:-1]
    splits = dict.fromkeys(shuffled, "train")
    splits |= dict.fromkeys(may_be_held_out[:count], "test")
    splits |= dict.fromkeys(may_be_held_out[count : 2 * count], "val")
    return splits


def _hash_of_subject(person: _Person) -> bytes:
    return hashlib.sha256(os.fsencode(person.subject)).digest()


def leaks(samples: Sequence[Sample]) -> list[str]:
    """People who stand in two splits, and images that are listed twice."""
    splits_by_person: dict[_Person, set[str]] = defaultdict(set)
    for sample in samples:
        if sample.subject:
            splits_by_person[_person(sample)].add(sample.split)
    problems = []
    for person, splits in splits_by_person.items():
        if len(splits) > 1:
            where = " and ".join(sorted(splits))
            problems.append(f"Subject {person.subject} of the set {person.set} is in {where}.")
    for image, count in Counter(sample.image for sample in samples).items():
        if count > 1:
            problems.append(f"{image} is listed {count} times.")
    return problems
