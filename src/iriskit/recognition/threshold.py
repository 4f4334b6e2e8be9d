"""From a false-match rate to the largest Hamming distance that counts as a match."""

import math
from statistics import NormalDist

from iriskit.recognition.encoder import Encoder

FALSE_MATCH_RATE = 1e-5  # the default: one stranger in 100,000 comparisons
HIGHEST_RATE = 0.1  # above it, the tail of a normal distribution no longer describes strangers
INDEPENDENT_TRIES = 12  # that the search over rotations amounts to, as `Calibration.spread` assumes
_SMALLEST_CHANCE = 1e-300  # near the smallest float


def require_rate(false_match_rate: float) -> None:
    if not 0 < false_match_rate <= HIGHEST_RATE:
        raise ValueError(
            f"A false-match rate lies above 0 and at most at {HIGHEST_RATE}, "
            f"unlike {false_match_rate}."
        )


def match_threshold(encoder: Encoder, false_match_rate: float) -> float:
    """The distance within which strangers fall at most this often."""
    require_rate(false_match_rate)
    chance_at_one_rotation = max(false_match_rate / INDEPENDENT_TRIES, _SMALLEST_CHANCE)
    return NormalDist(0.5, encoder.calibration.spread).inv_cdf(chance_at_one_rotation)


def stranger_chance(encoder: Encoder, distance: float) -> float:
    """How often a stranger falls within this distance: the inverse of `match_threshold`."""
    spreads = (0.5 - distance) / encoder.calibration.spread
    return min(INDEPENDENT_TRIES * math.erfc(spreads / math.sqrt(2)) / 2, 1.0)
