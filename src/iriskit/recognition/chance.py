"""What two iris codes would have in common by chance, as compiled kernels.

A threshold supposes that bits are as independent as those of a sharp iris. Blur makes them fewer,
and a pattern that two pictures share makes them agree. Both show in the bits themselves: such codes
also agree when one is turned the wrong way or mirrored, and each resembles its own mirror image, as
no iris does. So this also protects templates that were stored long ago.

A z-score is an agreement in standard deviations of independent bits.
"""

import math
from typing import NamedTuple

import numpy as np

from iriskit.parallel.compiled import kernel
from iriskit.recognition.encoder import ROWS, Calibration
from iriskit.recognition.kernel_types import CODE, MASK, Array, EachWord, count_ones

_COLUMNS_IN_WORD = 4
_EACH_COLUMN = np.uint64(0x0001_0001_0001_0001)  # repeats a column's bits through a word
_NEAR = 12  # columns from the true rotation, within which one eye still agrees with itself
_STEP = 2  # columns between the wrong rotations that are tried; neighbours would say the same
_INNER_SHARE = 0.25  # of the bits in common, from the pupil outward: what few printed lenses cover
_ENOUGH_INNER_AGREEMENT = 0.3  # by trial; 0.5 is usual
_BEYOND_CHANCE = 8  # spreads; past the threshold of a search among a thousand million
_LEAST_TRUST = 0.25  # the inner ring alone does not make one eye look less alike than two


class Signs(NamedTuple):
    """What suggests that a pair agrees for another reason than being one eye."""

    symmetry: float  # the geometric mean of the two templates'
    spread: float  # of the pair's z-scores at wrong rotations, and mirrored
    peak: float  # the highest of those
    # One over the root of the bits in common. What is left of a ruined picture is mostly lids,
    # lashes and light, which are alike in everybody.
    scarcity: float
    inner_agreement: float  # low under a printed lens, which leaves the inner iris clear


@kernel
def _unrolled(template: Array, mirrored: bool) -> Array:
    """A template twice around, starting at each column of a word: any rotation is then a slice."""
    source = template.view(np.uint16)
    planes, _, columns = source.shape  # a power of two
    out = np.empty((_COLUMNS_IN_WORD, planes, 2, 2 * columns), np.uint16)
    ring = np.empty(2 * columns + _COLUMNS_IN_WORD, np.uint16)
    for plane in range(planes):
        for kind in (CODE, MASK):
            for column in range(len(ring)):
                at = (-1 - column if mirrored else column) & (columns - 1)
                ring[column] = source[plane, kind, np.uint64(at)]
            for start in range(_COLUMNS_IN_WORD):
                for column in range(2 * columns):
                    out[start, plane, kind, column] = ring[np.uint64(start + column)]
    return out.view(np.uint64)


@kernel
def _agreement(
    unrolled: Array, shift: int, other: Array, each_word: EachWord, rows: int
) -> tuple[int, int]:
    """In the innermost `rows`: the surplus of bits that agree, and the bits in common."""
    words = len(each_word)
    chosen = np.uint64((1 << rows) - 1) * _EACH_COLUMN
    column = -shift % (words * _COLUMNS_IN_WORD)
    start = column % _COLUMNS_IN_WORD
    offset = column // _COLUMNS_IN_WORD
    differing = np.uint64(0)
    common = np.uint64(0)
    for plane in range(len(other)):
        for word in range(words):
            here = np.uint64(word)
            there = np.uint64(word + offset)
            both = unrolled[start, plane, MASK, there] & other[plane, MASK, here] & chosen
            changes = unrolled[start, plane, CODE, there] ^ other[plane, CODE, here]
            differing += count_ones(changes & both)
            common += count_ones(both)
    return np.int64(common) - 2 * np.int64(differing), np.int64(common)  # type: ignore[return-value]


@kernel
def symmetry(template: Array, each_word: EachWord) -> float:
    """The highest z-score of a template with its own mirror image.

    Stripes and a blur in one direction are symmetric about an axis.
    """
    mirror_image = _unrolled(template, True)
    peak = 0.0
    for shift in range(len(each_word) * _COLUMNS_IN_WORD):
        surplus, common = _agreement(mirror_image, shift, template, each_word, ROWS)
        peak = max(peak, surplus * surplus / (common + 1))
    return math.sqrt(peak)


@kernel
def _z_score(agreement: tuple[int, int]) -> float:
    surplus, common = agreement
    return surplus / math.sqrt(common + 1)


@kernel
def _inner_agreement(unrolled: Array, rough_shift: int, other: Array, each_word: EachWord) -> float:
    """The z-score of the innermost bits, over that of all. Spread evenly, agreement gives 0.5."""
    whole = (0, 0)
    best_shift = rough_shift
    for shift in range(rough_shift - 1, rough_shift + 2):
        found = _agreement(unrolled, shift, other, each_word, ROWS)
        if found[0] > whole[0]:
            whole = found
            best_shift = shift
    inner = whole
    for rows in range(1, ROWS):
        inner = _agreement(unrolled, best_shift, other, each_word, rows)
        if inner[1] >= _INNER_SHARE * whole[1]:
            break
    return _z_score(inner) / max(_z_score(whole), 1.0)


@kernel
def signs_of_chance(
    first: Array, second: Array, shift: int, symmetries: float, each_word: EachWord
) -> Signs:
    """For a pair that agrees best at `shift`. `symmetries` is the product of its two."""
    columns = len(each_word) * _COLUMNS_IN_WORD
    upright = _unrolled(first, False)
    mirror_image = _unrolled(first, True)
    squares = 0
    bits = 1
    peak = 0.0
    for unrolled, skipped in ((upright, _NEAR + _STEP), (mirror_image, 0)):
        for wrong_shift in range(shift + skipped, shift + columns - skipped, _STEP):
            surplus, common = _agreement(unrolled, wrong_shift, second, each_word, ROWS)
            squares += surplus * surplus
            bits += common
            peak = max(peak, surplus * surplus / (common + 1))
    _, common = _agreement(upright, shift, second, each_word, ROWS)
    return Signs(
        symmetry=math.sqrt(symmetries),
        spread=math.sqrt(squares / bits),
        peak=math.sqrt(peak),
        scarcity=1 / math.sqrt(common + 1),
        inner_agreement=_inner_agreement(upright, shift, second, each_word),
    )


@kernel
def trust(signs: Signs, calibration: Calibration) -> float:
    """The share of a pair's agreement that counts as evidence. For most sharp pairs it is 1.

    The signs may be arrays, of many pairs.
    """
    chance_level = (
        calibration.symmetry_weight * signs.symmetry
        + calibration.spread_weight * signs.spread
        + calibration.peak_weight * signs.peak
        + calibration.scarcity_weight * signs.scarcity
        - calibration.allowance
    )
    by_chance = 1 / np.maximum(chance_level, 1.0)
    shortfall = np.maximum(1 - signs.inner_agreement / _ENOUGH_INNER_AGREEMENT, 0.0)
    by_inner_ring = 1 - calibration.inner_weight * shortfall
    return np.minimum(by_chance, np.maximum(by_inner_ring, _LEAST_TRUST))


@kernel
def weighed(distance: float, signs: Signs, calibration: Calibration) -> float:
    """A distance, drawn toward a half as far as the pair's agreement cannot be trusted.

    What is then still beyond any chance regains its scale, so that equal codes stay at 0.
    """
    agreement = 0.5 - distance
    share = trust(signs, calibration)
    certain = _BEYOND_CHANCE * calibration.spread
    if agreement * share <= certain:
        return 0.5 - agreement * share
    return distance * (0.5 - certain) / (0.5 - certain / share)
