"""Error rates from the distances of genuine pairs (one eye) and impostor pairs (two eyes).

A pair without a template has distance 1, and so is never a match.
"""

import math

import numpy as np

from iriskit.geometry.shapes import Floats


def fnmr_at(genuine: Floats, impostor: Floats, rates: Floats) -> Floats:
    """The share of genuine pairs rejected by the laxest threshold for each false-match rate."""
    allowed = np.minimum((rates * len(impostor) + 1e-9).astype(int), len(impostor) - 1)
    return 1 - np.searchsorted(np.sort(genuine), np.sort(impostor)[allowed]) / len(genuine)


def equal_error_rate(genuine: Floats, impostor: Floats) -> float:
    """The least that the larger of the two error rates can be."""
    genuine = np.sort(genuine)
    accepted = genuine[genuine < 1]
    false_matches = np.searchsorted(np.sort(impostor), accepted, "right") / len(impostor)
    misses = 1 - np.arange(1, len(accepted) + 1) / len(genuine)
    return float(np.maximum(false_matches, misses).min(initial=1))


def decidability(genuine: Floats, impostor: Floats) -> float:
    """Daugman's d': the gap between the means, in spreads. Failed pairs are left out."""
    genuine, impostor = genuine[genuine < 1], impostor[impostor < 1]
    if min(len(genuine), len(impostor)) < 2:
        return 0.0
    spread = math.sqrt((genuine.var() + impostor.var()) / 2)
    return float(impostor.mean() - genuine.mean()) / max(spread, 1e-9)
