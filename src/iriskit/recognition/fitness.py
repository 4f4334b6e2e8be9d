"""Whether a template is of any use for matching.

Bits say much less than their picture did: noise on a blurred iris gives a code like a sharp one's.
So they are judged only where the picture's faults are unknown.
"""

from typing import NamedTuple

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.recognition.encoder import encoder_names, load_encoder
from iriskit.recognition.template import Template

_TOO_FEW_BITS = "too little of the iris is in the template: open the eye wider"
_TOO_SMOOTH = "the iris code has no fine detail: the picture was out of focus"
_NOISE = "the iris code is noise: the picture showed no pattern"
_PERIODIC = "the iris code is mostly stripes: remove the flicker or moiré"

_MIN_SHARE_OF_TYPICAL_BITS = (
    0.25  # of the encoder's `typical_bits`: about the least usable area of a picture
)
_LEAST_FILTERED = 0.3  # correlation of neighbouring columns: 0 for random bits, 0.7 after a filter
_DETAIL_COLUMNS = 3  # apart; about a quarter of the filters' wavelengths
_MOST_REPEATED = 0.55  # correlation with itself; clean pictures' codes reach 0.42
_LEAST_PERIOD = 16  # columns; nearer ones are alike through the filters alone


class _Limits(NamedTuple):
    """Correlations between bits, from -1 to 1."""

    most_around: float  # `_DETAIL_COLUMNS` apart
    least_across: float  # in neighbouring rows


# For the encoders whose templates were saved without their faults. Each limit lies at the edge of
# what real near-infrared pictures give, as `benchmarks/quality.py` measures them.
_LIMITS = {
    "learnt-1": _Limits(most_around=0.28, least_across=0.23),
    "gabor-1": _Limits(most_around=0.22, least_across=0.53),
}


def faults_of(template: Template) -> tuple[str, ...]:
    """Why a template is useless: its picture's faults or, where unknown, what its bits show."""
    if template.faults is not None:
        return template.faults
    if template.encoder not in encoder_names():
        return ()
    if (
        template.usable_bits
        < _MIN_SHARE_OF_TYPICAL_BITS * load_encoder(template.encoder).calibration.typical_bits
    ):
        return (_TOO_FEW_BITS,)
    if template.encoder not in _LIMITS:
        return ()
    return _faults_of_code(_signs(template), _LIMITS[template.encoder])


def _faults_of_code(signs: Floats, limits: _Limits) -> tuple[str, ...]:
    if _correlation(signs, np.roll(signs, 1, axis=1)) < _LEAST_FILTERED:
        return ()  # no filter gave these bits, so they tell of no picture
    # Only the first is named, since each of these faults also upsets the later measures.
    if _repetition(signs) > _MOST_REPEATED:
        return (_PERIODIC,)
    if _correlation(signs, np.roll(signs, _DETAIL_COLUMNS, axis=1)) > limits.most_around:
        return (_TOO_SMOOTH,)
    # The filters smooth even noise around the ring, but much less across it.
    if _correlation(signs[..., 1:], signs[..., :-1]) < limits.least_across:
        return (_NOISE,)
    return ()


def _signs(template: Template) -> Floats:
    """The code as (planes, columns, rows) of 1 and -1, with 0 where it is masked."""
    bits = np.unpackbits(template.words[..., None].view(np.uint8), axis=-1, bitorder="little")
    code = bits[:, 0].astype(np.float32)
    mask = bits[:, 1]
    return np.asarray((2 * code - 1) * mask, np.float32)


def _correlation(a: Floats, b: Floats) -> float:
    products = a * b
    return float(products.sum()) / max(int(np.count_nonzero(products)), 1)


def _repetition(signs: Floats) -> float:
    """The code's greatest likeness to itself, turned by any angle or mirrored on any axis.

    Spokes repeat around the ring. Straight stripes do not, but they are symmetric.
    """
    turned, mirrored = _overlaps(signs)
    turned_pairs, mirrored_pairs = _overlaps(np.abs(signs))
    usable = np.count_nonzero(signs)

    def likeness(overlap: Floats, pairs: Floats) -> Floats:
        # A correlation, drawn toward 0 where few bits overlap.
        return np.asarray(overlap / np.sqrt((pairs + 1) * usable))

    far_turns = likeness(turned, turned_pairs)[_LEAST_PERIOD:-_LEAST_PERIOD]
    return float(max(far_turns.max(), likeness(mirrored, mirrored_pairs).max()))


def _overlaps(signs: Floats) -> tuple[Floats, Floats]:
    """The size of the summed products of a code with itself: at each turn, and for each axis."""
    spectrum = np.fft.rfft(signs, axis=1)
    turned = np.fft.irfft(np.square(np.abs(spectrum)).sum(axis=(0, 2)))
    # A mirror negates an odd filter's bits and keeps an even one's, so each plane counts alone.
    mirrored = np.fft.irfft(np.square(spectrum).sum(axis=2))
    return np.abs(turned), np.abs(mirrored).sum(axis=0)
