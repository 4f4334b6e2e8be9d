"""Majority voting over several annotators' labels of one image."""

import itertools
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Mask
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, SCLERA, classes_of


def majority(masks: Sequence[Mask]) -> Mask:
    """The pixels that more than half of the annotators marked."""
    votes = np.sum(masks, axis=0, dtype=np.uint16)
    return np.asarray(2 * votes > len(masks))


def vote(labels: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """The majority of label images with the values of `Masks.labels`.

    The vote is on the nested regions (eyeball, iris disc, pupil), so three different opinions leave
    no tie: the middle one wins.
    """
    voted = np.zeros(labels[0].shape, np.uint8)
    for level in (SCLERA, IRIS, PUPIL):
        voted += majority([classes_of(label) >= level for label in labels])
    for bit in (LASH, REFLECTION):
        is_marked = majority([(label & bit) > 0 for label in labels])
        voted[is_marked] += bit
    return voted


def agreement(masks: Sequence[Mask]) -> float | None:
    """The mean IoU over all pairs of annotators; None where none of them marked anything."""
    ious: list[float] = []
    is_any_marked = False
    for first, second in itertools.combinations(masks, 2):
        union = np.sum(first | second)
        if union:
            is_any_marked = True
            ious.append(np.sum(first & second) / union)
        else:
            ious.append(1.0)  # these two agree that there is nothing
    return fmean(ious) if is_any_marked else None
