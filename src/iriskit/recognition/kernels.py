"""Masked Hamming distances over rotations."""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy.typing import NDArray

from iriskit.recognition.template import COLUMNS, FEWEST_BITS, FILTERS

Array = NDArray[Any]
SHIFTS = 15  # columns each way, which is 21 degrees
WORDS = COLUMNS // 4  # of 64 bits, in one filter's code


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_ones: Any = _popcount  # Numba supplies its first argument


@njit(inline="always")
def _count(turned: Array, shift: int, gallery: Array, other: int, plane: int) -> tuple[int, int]:
    """How many bits of one filter differ, of how many that both templates trust."""
    differing = common = np.uint64(0)
    for word in range(WORDS):
        both = turned[shift, plane, 1, word] & gallery[other, plane, 1, word]
        differing += _ones((turned[shift, plane, 0, word] ^ gallery[other, plane, 0, word]) & both)
        common += _ones(both)
    return np.int64(differing), np.int64(common)  # type: ignore[return-value]


@njit(cache=True, nogil=True, fastmath=True)
def distance_at(turned: Array, shift: int, gallery: Array, other: int, typical: int) -> float:
    """Daugman's normalised distance: the fewer the bits, the nearer it is held to a half."""
    differing = common = 0
    for plane in range(FILTERS):
        counts = _count(turned, shift, gallery, other, plane)
        differing, common = differing + counts[0], common + counts[1]
    if common < FEWEST_BITS:
        return 1.0
    return 0.5 - (0.5 - differing / common) * math.sqrt(min(common / typical, 1))


@njit(cache=True, nogil=True, fastmath=True)
def search(turned: Array, gallery: Array, typical: int, least: float) -> tuple[Array, Array]:
    """The distance from a probe to each of a gallery, and the index of the best rotation.

    `turned` holds the probe at every shift. The first filter alone picks among the even shifts;
    all filters then try that one and its neighbours. A pair whose first filter agrees by less than
    `least` (in spreads of independent bits) is left at a half.
    """
    distances, shifts = np.full(len(gallery), 0.5, np.float32), np.zeros(len(gallery), np.int8)
    middle = len(turned) // 2
    for other in range(len(gallery)):
        best, rough = np.float32(-1e9), middle
        for shift in range(middle - SHIFTS + 1, middle + SHIFTS, 2):
            differing, common = _count(turned, shift, gallery, other, 0)
            lead = np.float32(common - 2 * differing)
            agreement = lead * abs(lead) / np.float32(common + 1)
            if agreement > best:
                best, rough = agreement, shift
        if least <= 0 or best >= least * least:
            nearest = 2.0
            for shift in range(rough - 1, rough + 2):
                distance = distance_at(turned, shift, gallery, other, typical)
                if distance < nearest:
                    nearest, shifts[other] = distance, shift
            distances[other] = nearest
    return distances, shifts
