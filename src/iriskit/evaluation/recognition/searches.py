"""Identification: enrol some of a set's images, and search for the others among them."""

from typing import NamedTuple

import numpy as np

from iriskit.evaluation.recognition.comparisons import NO_MATCH, Comparisons, Numbers, Trials
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold


class OpenSet(NamedTuple):
    found: Trials  # the searches for an enrolled eye, and whether they name it
    wrong_names: int  # in all searches


def within_ranks(comparisons: Comparisons, most: int) -> list[Trials]:
    """With each eye's first image enrolled, whether the right one is within rank 1, 2 and so on."""
    images = comparisons.images
    enrolled = _first_of_each_eye(comparisons)
    probes = _all_but(enrolled, comparisons)
    distances = comparisons.table[np.ix_(probes, enrolled)]
    to_own_eye = distances[images.eye[probes, None] == images.eye[enrolled]]
    as_near = np.count_nonzero(distances <= to_own_eye[:, None], axis=1)
    ranks = np.where(to_own_eye < NO_MATCH, as_near, np.inf)
    return [Trials.one_each(images.person[probes], ranks <= rank) for rank in range(1, most + 1)]


def open_set(comparisons: Comparisons) -> OpenSet:
    """With every second eye's first image enrolled, what `identify` names by default."""
    images = comparisons.images
    enrolled = _first_of_each_eye(comparisons)[::2]
    probes = _all_but(enrolled, comparisons)
    threshold = match_threshold(comparisons.encoder, FALSE_MATCH_RATE / len(enrolled))
    is_named = comparisons.table[np.ix_(probes, enrolled)] <= threshold
    is_own_eye = images.eye[probes, None] == images.eye[enrolled]
    has_enrolled_eye = is_own_eye.any(axis=1)
    found = Trials.one_each(images.person[probes[has_enrolled_eye]], is_named[is_own_eye])
    return OpenSet(found, int(np.count_nonzero(is_named & ~is_own_eye)))


def _first_of_each_eye(comparisons: Comparisons) -> Numbers:
    _, firsts = np.unique(comparisons.images.eye, return_index=True)
    return firsts


def _all_but(enrolled: Numbers, comparisons: Comparisons) -> Numbers:
    return np.setdiff1d(np.arange(len(comparisons.table)), enrolled)
