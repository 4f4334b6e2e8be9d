"""One match from several templates of one person, such as those of their two eyes.

A person is recognised in one of two ways, and each way has half of the false-match rate: one eye
is near enough by itself, or two eyes together are as rare among strangers as that.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.matching import Match, distances, match_with
from iriskit.recognition.template import Template
from iriskit.recognition.threshold import HIGHEST_RATE, match_threshold, stranger_chance

# Two templates that are nearer than this share of strangers may be of one eye, or share a fault.
# It is lax because a mistake costs little: two eyes are then only judged one at a time.
_RESEMBLANCE_RATE = 0.01
_WAYS = 2  # to be recognised, with several probes: by one eye, or by two together


class Probes:
    """One person's templates, in a search of so many `enrolled` ones at a false-match rate."""

    def __init__(
        self, templates: Sequence[Template], enrolled: int, false_match_rate: float
    ) -> None:
        self.templates = list({template.bits: template for template in templates}.values())
        self.can_fuse = len(self.templates) > 1
        self._encoder = load_encoder(templates[0].encoder)
        ways = _WAYS if self.can_fuse else 1
        self._rate_of_comparison = false_match_rate / (ways * len(self.templates) * enrolled)
        self.threshold = match_threshold(self._encoder, self._rate_of_comparison)

    @property
    def candidate_limit(self) -> float:
        """The distance within which the better eye of anyone who matches lies."""
        if not self.can_fuse:
            return self.threshold
        largest_chance = self._rate_of_comparison / self._pairings(enrolled=2)
        # `_chance_of_product` is at least the product, which bounds its logarithm.
        largest_product = largest_chance / (1 - math.log(largest_chance))
        # The smaller of two factors is at most the root of their product.
        return match_threshold(self._encoder, min(math.sqrt(largest_product), HIGHEST_RATE))

    def match(self, enrolled: Sequence[Template], name: str) -> Match:
        """How the probes compare with one name's templates. The rotation is the better eye's."""
        table = distances(self.templates, enrolled)
        row, column = divmod(int(table.argmin()), len(enrolled))
        probe = self.templates[row]
        better = match_with(probe, enrolled[column].bits, self.threshold, name)
        if not self.can_fuse:
            return better
        # Only another eye on both sides of the comparison is independent evidence.
        other_probes = _are_other_eyes(self.templates, probe)
        other_enrolled = _are_other_eyes(enrolled, enrolled[column])
        others = table[np.ix_(other_probes, other_enrolled)]
        if not others.size:
            return better
        fused = self._fused_distance(better.distance, float(others.min()), len(enrolled))
        return replace(better, distance=min(better.distance, fused))

    def _fused_distance(self, first: float, second: float, enrolled: int) -> float:
        """The distance at which one eye is as rare among strangers as these two are together."""
        product = stranger_chance(self._encoder, first) * stranger_chance(self._encoder, second)
        chance = _chance_of_product(product) * self._pairings(enrolled)
        if chance > HIGHEST_RATE:
            return first
        return max(match_threshold(self._encoder, chance), 0.0)

    def _pairings(self, enrolled: int) -> float:
        """The ways to pair two probes with two of a name's templates, for each single comparison.

        Of k probes and n templates there are k (k - 1) n (n - 1) / 2, and k n comparisons.
        """
        return (len(self.templates) - 1) * (enrolled - 1) / 2


def _chance_of_product(product: float) -> float:
    """How often two independent chances have a product this small (Fisher's method)."""
    product = max(product, math.ulp(0))  # two very good eyes underflow
    return product * (1 - math.log(product))


def _are_other_eyes(templates: Sequence[Template], known: Template) -> NDArray[np.bool_]:
    """Which of the templates are neither of a known one's stated side, nor like it."""
    alike_within = match_threshold(load_encoder(known.encoder), _RESEMBLANCE_RATE)
    is_unlike = distances([known], templates)[0] > alike_within
    # A template with few bits is unlike even itself.
    is_another = [template.bits != known.bits for template in templates]
    side = known.stated_side
    may_be_other_side = [side is None or other.stated_side != side for other in templates]
    return is_unlike & np.array(is_another) & np.array(may_be_other_side)
