"""Distillation: a trained model labels what people have left open, once, before training starts.

It sees each picture clean and close. The student then has to give that answer from small, spoilt
and distant views too, in which the teacher itself would fail.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.sample import CLOSED, NO_EYE, Labelled, Sample
from iriskit.eye import Eye, ShutEye, open_eyes
from iriskit.geometry.shapes import Ellipse
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter

# Chosen by trial.
_MIN_CONFIDENCE = 0.7  # of an eye that no label confirms
_TOLERANCE = 0.25  # of a labelled ellipse's radius, for its centre and its size
_MIN_OVERLAP = 0.6  # the IoU with a labelled mask


@dataclass(frozen=True, eq=False)
class Guess:
    """A teacher's answer for one image."""

    labels: NDArray[np.uint8]  # as `Masks.labels` gives them
    pupil: Ellipse | None
    limbus: Ellipse | None


@dataclass(frozen=True, eq=False)
class PackedGuess:
    """A `Guess` in a few kilobytes, since one is kept for every image."""

    packed_labels: bytes
    shape: tuple[int, int]
    pupil: Ellipse | None
    limbus: Ellipse | None

    @classmethod
    def of(cls, eye: Eye) -> Self:
        packed = zlib.compress(eye.masks.labels().tobytes(), level=1)
        return cls(packed, eye.masks.shape, eye.pupil, eye.limbus)

    def unpacked(self) -> Guess:
        labels = np.frombuffer(zlib.decompress(self.packed_labels), np.uint8)
        return Guess(labels.reshape(self.shape), self.pupil, self.limbus)


Answer = PackedGuess | ShutEye


def ask_teacher(model: Path, samples: Sequence[Sample]) -> dict[Sample, Answer]:
    """The teacher's answer for each sample on which it is sure, or agrees with the labels."""
    segmenter = Segmenter(model=model, threads=1)

    def ask(sample: Sample) -> Answer | None:
        if sample.state == NO_EYE:
            return None
        labelled = sample.load()
        sightings = sorted(segmenter.sightings(labelled.image), key=lambda seen: -seen.confidence)
        if sample.state == CLOSED:
            return next((seen for seen in sightings if isinstance(seen, ShutEye)), None)
        for eye in open_eyes(sightings):
            if _agrees(eye, labelled):
                return PackedGuess.of(eye)
        return None

    answers = zip(samples, map_in_threads(ask, samples), strict=True)
    return {sample: answer for sample, answer in answers if answer}


def _agrees(eye: Eye, labelled: Labelled) -> bool:
    """By the most telling label that there is."""
    if labelled.limbus:
        return eye.limbus is not None and _is_about(eye.limbus, labelled.limbus)
    for name in ("iris", "usable", "pupil", "eyeball"):
        if name in labelled.masks:
            found = getattr(eye.masks, name)
            truth = labelled.masks[name]
            if found is None:
                return False
            overlap = np.count_nonzero(found & truth)
            return bool(overlap > _MIN_OVERLAP * np.count_nonzero(found | truth))
    if labelled.pupil:
        return eye.pupil is not None and _is_about(eye.pupil, labelled.pupil)
    return eye.confidence >= _MIN_CONFIDENCE


def _is_about(found: Ellipse, truth: Ellipse) -> bool:
    error = max(math.dist(found.centre, truth.centre), abs(found.radius - truth.radius))
    return error < _TOLERANCE * truth.radius
