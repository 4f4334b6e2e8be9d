"""The distances between all images of one set, and the genuine and impostor pairs among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Floats, Mask
from iriskit.recognition.encoder import Encoder
from iriskit.recognition.threshold import FALSE_MATCH_RATE, match_threshold

Numbers: TypeAlias = NDArray[np.intp]

NO_MATCH = 1  # the distance of a pair that lacks a template, or has too few bits in common


class Images(NamedTuple):
    """Each array has a value for each image."""

    eye: Numbers
    person: Numbers
    has_template: Mask
    quality: Floats  # `Quality.score`
    passes_gate: Mask  # it has a template and no `Quality.faults`, as enrolment demands


class Trials(NamedTuple):
    """What a rate counts. Each array has a value for each image that takes part."""

    person: Numbers
    events: NDArray[Any]  # how many of its trials count toward the rate
    trials: NDArray[Any]

    @classmethod
    def one_each(cls, person: Numbers, is_event: Mask) -> "Trials":
        return cls(person, is_event, np.ones(len(person)))

    @property
    def rate(self) -> float:
        return float(self.events.sum() / self.trials.sum())


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Every pair of one set's images. A genuine pair is of one eye, and an impostor pair of two."""

    images: Images
    table: Floats  # (images, images) of distances
    encoder: Encoder

    @property
    def threshold(self) -> float:
        """That of `is_match`, by default."""
        return match_threshold(self.encoder, FALSE_MATCH_RATE)

    @cached_property
    def genuine(self) -> Floats:
        """The distances, in rising order."""
        return self._sorted_distances(genuine=True)

    @cached_property
    def impostor(self) -> Floats:
        """The distances, in rising order."""
        return self._sorted_distances(genuine=False)

    @property
    def has_both_kinds(self) -> bool:
        return len(self.genuine) > 0 and len(self.impostor) > 0

    def only(self, chosen: Numbers | Mask) -> "Comparisons":
        """The comparisons among some of the images."""
        images = Images._make(values[chosen] for values in self.images)
        return Comparisons(images, self.table[np.ix_(chosen, chosen)], self.encoder)

    def gated(self) -> "Comparisons":
        """The comparisons among the images that pass the enrolment's quality gate."""
        return self if self.images.passes_gate.all() else self.only(self.images.passes_gate)

    def pairs(self, *, genuine: bool) -> Iterator[tuple[int, Numbers, Floats]]:
        """Each pair of one kind once: an image, the earlier ones, and its distances to them."""
        eyes = self.images.eye
        for image, eye in enumerate(eyes):
            is_same_eye = eyes[:image] == eye
            others = np.flatnonzero(is_same_eye if genuine else ~is_same_eye)
            yield image, others, self.table[image][others]

    def misses(self) -> Trials:
        """The genuine pairs that `is_match` rejects."""
        threshold = self.threshold
        rows = [distances for _, _, distances in self.pairs(genuine=True)]
        missed = np.array([np.count_nonzero(row > threshold) for row in rows])
        return Trials(self.images.person, missed, np.array([len(row) for row in rows]))

    def _sorted_distances(self, *, genuine: bool) -> Floats:
        rows = [distances for _, _, distances in self.pairs(genuine=genuine)]
        distances = np.concatenate(rows) if rows else np.empty(0)
        distances.sort()
        return distances
