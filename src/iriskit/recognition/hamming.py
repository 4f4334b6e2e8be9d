"""Masked Hamming distances over rotations, as compiled kernels.

`rotated` holds the probe at every shift, with the probe itself in the middle.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from iriskit.parallel.compiled import kernel
from iriskit.recognition.chance import signs_of_chance, symmetry, weighed
from iriskit.recognition.encoder import Calibration
from iriskit.recognition.kernel_types import CODE, MASK, Array, EachWord, count_ones

ROUGH_SHIFTS = 14  # columns each way, of which every second is tried; 20 degrees of 256 columns
FINE_SHIFTS = 2  # columns each way from the best of those
_FINE_STEPS = 2 * FINE_SHIFTS + 1


class Cutoffs(NamedTuple):
    """Which pairs are worth each further step of the search."""

    drop_below_z: float  # of the first plane; such a pair is left at a half. 0 drops none.
    refine_above_z: float  # of the first plane
    refine_within: float  # or a distance at the rough rotation
    weigh_within: float  # a distance, within which a pair's own chance level is measured


@njit(inline="always")
def _count(
    first: Array, i: int, second: Array, j: int, plane: int, start: int, words: int
) -> tuple[int, int]:
    """In some words of one plane: how many bits differ, of how many that both templates trust."""
    differing = np.uint64(0)
    common = np.uint64(0)
    for word in range(words):
        at = np.uint64(start + word)  # unsigned, or Numba checks for an index from the end
        both = first[i, plane, MASK, at] & second[j, plane, MASK, at]
        differing += count_ones((first[i, plane, CODE, at] ^ second[j, plane, CODE, at]) & both)
        common += count_ones(both)
    return np.int64(differing), np.int64(common)  # type: ignore[return-value]


@njit(inline="always")
def _count_half(
    first: Array, i: int, second: Array, j: int, half: int, words: int
) -> tuple[int, int]:
    """The same over all planes, in the right (0) or the left (1) half of the iris."""
    differing = 0
    common = 0
    for plane in range(first.shape[1]):
        counts = _count(first, i, second, j, plane, half * (words // 2), words // 2)
        differing += counts[0]
        common += counts[1]
    return differing, common


@njit(inline="always")
def _comes_after(a: Array, b: Array) -> bool:
    """An order among templates, by the first word of their codes that differs."""
    for word in range(a.shape[2]):
        if a[0, CODE, word] != b[0, CODE, word]:
            return a[0, CODE, word] > b[0, CODE, word]
    return False


@njit(inline="always")
def _rotate(template: Array, shift: int, out: Array) -> None:
    source = template.view(np.uint16)
    target = out.view(np.uint16)
    planes, _, columns = source.shape  # a power of two
    for plane in range(planes):
        for kind in (CODE, MASK):
            for column in range(columns):
                target[plane, kind, column] = source[plane, kind, (column - shift) & (columns - 1)]


@njit(inline="always")
def _normalised(differing: int, common: int, calibration: Calibration) -> float:
    """Daugman's distance: the fewer the bits, the nearer it is held to a half."""
    if common < calibration.min_common_bits:
        return 1.0
    return 0.5 - (0.5 - differing / common) * math.sqrt(min(common / calibration.typical_bits, 1))


@njit(inline="always")
def _count_whole(first: Array, i: int, second: Array, j: int, words: int) -> tuple[int, int]:
    right = _count_half(first, i, second, j, 0, words)
    left = _count_half(first, i, second, j, 1, words)
    return right[0] + left[0], right[1] + left[1]


@kernel
def distance_at(
    rotated: Array, shift: int, gallery: Array, other: int, calibration: Calibration
) -> float:
    """The plain distance at one rotation of the whole iris."""
    differing, common = _count_whole(rotated, shift, gallery, other, gallery.shape[3])
    return _normalised(differing, common, calibration)


@njit(inline="always")
def _rough_rotation(
    rotated: Array, gallery: Array, other: int, is_reversed: bool, words: int
) -> tuple[int, float]:
    """The even shift at which the first plane agrees best, and its z-score, squared and signed."""
    middle = len(rotated) // 2
    best_shift = middle
    best = np.float32(-1e9)
    for shift in range(middle - ROUGH_SHIFTS, middle + ROUGH_SHIFTS + 1, 2):
        differing, common = _count(rotated, shift, gallery, other, 0, 0, words)
        surplus = np.float32(common - 2 * differing)
        agreement = surplus * abs(surplus) / np.float32(common + 1)
        if agreement > best or (is_reversed and agreement == best):
            best = agreement
            best_shift = shift
    return best_shift, best  # type: ignore[return-value]


@njit(inline="always")
def _fine_distance(
    rotated: Array,
    rough: int,
    gallery: Array,
    other: int,
    is_reversed: bool,
    calibration: Calibration,
    words: int,
) -> float:
    """Each half of the iris may take its own shift, which makes up for a misplaced centre."""
    middle = len(rotated) // 2
    counts = np.zeros((2, _FINE_STEPS, 2), np.int64)
    rotated_other = np.empty((1, *gallery.shape[1:]), np.uint64)
    for step in range(_FINE_STEPS):
        shift = rough - FINE_SHIFTS + step
        if is_reversed:
            _rotate(gallery[other], middle - shift, rotated_other[0])
        for half in range(2):
            if is_reversed:
                counts[half, step] = _count_half(rotated_other, 0, rotated, middle, half, words)
            else:
                counts[half, step] = _count_half(rotated, shift, gallery, other, half, words)
    nearest = 1.0
    for right in range(_FINE_STEPS):
        for left in range(max(0, right - FINE_SHIFTS), min(_FINE_STEPS, right + FINE_SHIFTS + 1)):
            differing = counts[0, right, 0] + counts[1, left, 0]
            common = counts[0, right, 1] + counts[1, left, 1]
            nearest = min(nearest, _normalised(differing, common, calibration))
    return nearest


def search(
    rotated: Array, gallery: Array, symmetries: Array, calibration: Calibration, cutoffs: Cutoffs
) -> tuple[Array, Array]:
    """The distance from a probe to each of a gallery, and the index of the rough rotation.

    `symmetries` keeps what `chance.symmetry` gave for the gallery's templates, and is 0 where that
    has not been needed yet.
    """
    each_word = (False,) * gallery.shape[3]
    return _search(rotated, gallery, symmetries, calibration, cutoffs, each_word)


@kernel
def _search(
    rotated: Array,
    gallery: Array,
    symmetries: Array,
    calibration: Calibration,
    cutoffs: Cutoffs,
    each_word: EachWord,
) -> tuple[Array, Array]:
    distances = np.full(len(gallery), 0.5, np.float32)
    shifts = np.zeros(len(gallery), np.int8)
    middle = len(rotated) // 2
    probe = rotated[middle]
    probe_symmetry = 0.0
    words = len(each_word)
    for other in range(len(gallery)):
        # Ties and the seam between the halves must not depend on which template is the probe.
        is_reversed = _comes_after(probe, gallery[other])
        rough, z_squared = _rough_rotation(rotated, gallery, other, is_reversed, words)
        shifts[other] = rough
        if cutoffs.drop_below_z > 0 and z_squared < cutoffs.drop_below_z**2:
            continue
        differing, common = _count_whole(rotated, rough, gallery, other, words)
        distance = _normalised(differing, common, calibration)
        if z_squared >= cutoffs.refine_above_z**2 or distance < cutoffs.refine_within:
            distance = _fine_distance(
                rotated, rough, gallery, other, is_reversed, calibration, words
            )
        if distance < cutoffs.weigh_within:
            probe_symmetry = probe_symmetry or symmetry(probe, each_word)
            symmetries[other] = symmetries[other] or symmetry(gallery[other], each_word)
            both = probe_symmetry * symmetries[other]
            if is_reversed:
                signs = signs_of_chance(gallery[other], probe, middle - rough, both, each_word)
            else:
                signs = signs_of_chance(probe, gallery[other], rough - middle, both, each_word)
            distance = weighed(distance, signs, calibration)
        distances[other] = distance
    return distances, shifts
