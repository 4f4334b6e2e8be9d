"""Majority voting over several annotators' labels of one image."""

import itertools
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Mask
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, SCLERA


def majority(masks: Sequence[Mask]) -> Mask:
    """The pixels that more than half of the annotators marked."""
    return np.asarray(2 * np.sum(masks, axis=0, dtype=np.uint16) > len(masks))


def vote(labels: Sequence[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """The majority of label images with the values of `Masks.labels`.

    The vote is on the nested regions (eyeball, iris disc, pupil), so three different opinions leave
    no tie: the middle one wins.
    """
    voted = np.zeros(labels[0].shape, np.uint8)
    for level in (SCLERA, IRIS, PUPIL):
        voted += majority([one & 3 >= level for one in labels])
    for bit in (LASH, REFLECTION):
        voted[majority([one & bit > 0 for one in labels])] += bit
    return voted


def agreement(masks: Sequence[Mask]) -> float | None:
    """The mean IoU over all pairs of annotators; None where none of them marked anything."""
    pairs = [(np.sum(a & b), np.sum(a | b)) for a, b in itertools.combinations(masks, 2)]
    if not any(union for _, union in pairs):
        return None
    return fmean(overlap / union if union else 1.0 for overlap, union in pairs)
