"""Masked Hamming distances over rotations."""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy.typing import NDArray

from iriskit.parallel.compiled import kernel
from iriskit.recognition.template import COLUMNS, FEWEST_BITS, FILTERS

Array = NDArray[Any]
SHIFTS, PLAY = 14, 2  # columns each way for the rough search and the fine one: 22 degrees in all
_LIKENESS = 6.5
_HALF = COLUMNS // 8  # words of 64 bits in half of one filter's code


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_ones: Any = _popcount  # Numba supplies its first argument


@njit(inline="always")
def _count(turned: Array, shift: int, gallery: Array, other: int, plane: int, words: Any) -> Any:
    """How many bits of one filter differ, of how many that both templates trust."""
    differing = common = np.uint64(0)
    for word in words:
        at = np.uint64(word)
        both = turned[shift, plane, 1, at] & gallery[other, plane, 1, at]
        differing += _ones((turned[shift, plane, 0, at] ^ gallery[other, plane, 0, at]) & both)
        common += _ones(both)
    return np.int64(differing), np.int64(common)


@njit(inline="always")
def _count_half(turned: Array, shift: int, gallery: Array, other: int, half: int) -> Any:
    differing = common = 0
    for plane in range(FILTERS):
        counts = _count(
            turned, shift, gallery, other, plane, range(half * _HALF, (half + 1) * _HALF)
        )
        differing, common = differing + counts[0], common + counts[1]
    return differing, common


@njit(inline="always")
def _comes_after(a: Array, b: Array) -> bool:
    """An order among templates, by the first word of their codes that differs."""
    for word in range(2 * _HALF):
        if a[0, 0, word] != b[0, 0, word]:
            return a[0, 0, word] > b[0, 0, word]
    return False


@njit(inline="always")
def _turn(template: Array, columns: int, out: Array) -> None:
    source, target = template.view(np.uint16), out.view(np.uint16)
    for plane in range(FILTERS):
        for kind in range(2):
            for column in range(COLUMNS):
                target[plane, kind, column] = source[
                    plane, kind, (column - columns) & (COLUMNS - 1)
                ]


@njit(inline="always")
def _normalised(differing: int, common: int, typical: int) -> float:
    """Daugman's distance: the fewer the bits, the nearer it is held to a half."""
    if common < FEWEST_BITS:
        return 1.0
    return 0.5 - (0.5 - differing / common) * math.sqrt(min(common / typical, 1))


@kernel
def distance_at(turned: Array, shift: int, gallery: Array, other: int, typical: int) -> float:
    right = _count_half(turned, shift, gallery, other, 0)
    left = _count_half(turned, shift, gallery, other, 1)
    return _normalised(right[0] + left[0], right[1] + left[1], typical)


@kernel
def search(turned: Array, gallery: Array, typical: int, least: float) -> tuple[Array, Array]:
    """The distance from a probe to each of a gallery, and the index of the rough rotation.

    `turned` holds the probe at every shift. The first filter alone picks among the even shifts.
    Where it shows a likeness, all filters try the shifts nearby, and each half of the iris may take
    its own, which makes up for a misplaced centre. A pair whose first filter agrees by less than
    `least` (in spreads of independent bits) is left at a half.
    """
    distances, shifts = np.full(len(gallery), 0.5, np.float32), np.zeros(len(gallery), np.int8)
    middle, counts = len(turned) // 2, np.zeros((2, 2 * PLAY + 1, 2), np.int64)
    spare = np.empty((2 * PLAY + 1, *gallery.shape[1:]), np.uint64)
    for other in range(len(gallery)):
        # Ties and the seam between the halves must not depend on which template is the probe.
        is_reversed = _comes_after(turned[middle], gallery[other])
        best, rough = np.float32(-1e9), middle
        for shift in range(middle - SHIFTS, middle + SHIFTS + 1, 2):
            differing, common = _count(turned, shift, gallery, other, 0, range(2 * _HALF))
            lead = np.float32(common - 2 * differing)
            agreement = lead * abs(lead) / np.float32(common + 1)
            if agreement > best or (is_reversed and agreement == best):
                best, rough = agreement, shift
        shifts[other] = rough
        if least > 0 and best < least * least:
            continue
        if best < _LIKENESS * _LIKENESS:
            distances[other] = distance_at(turned, rough, gallery, other, typical)
            continue
        for step in range(2 * PLAY + 1):
            shift = rough - PLAY + step
            if is_reversed:
                _turn(gallery[other], middle - shift, spare[step])
            for half in range(2):
                if is_reversed:
                    counts[half, step] = _count_half(spare, step, turned, middle, half)
                else:
                    counts[half, step] = _count_half(turned, shift, gallery, other, half)
        nearest = 1.0
        for right in range(2 * PLAY + 1):
            for left in range(max(0, right - PLAY), min(2 * PLAY, right + PLAY) + 1):
                differing = counts[0, right, 0] + counts[1, left, 0]
                common = counts[0, right, 1] + counts[1, left, 1]
                nearest = min(nearest, _normalised(differing, common, typical))
        distances[other] = nearest
    return distances, shifts
