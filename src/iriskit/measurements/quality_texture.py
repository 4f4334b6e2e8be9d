"""Whether an iris has a pattern, by a measure that noise cannot raise.

Crypts and furrows reach across the ring, so circles some way apart show the same pattern. Noise on
one circle says nothing about that on the next.
"""

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask

# All were chosen by trial. Pixels are those of an iris with a radius of 80.
_INNERMOST = 0.08  # share of the way from the pupil to the limbus, clear of both their edges
_OUTERMOST = 0.88
_RIM = 5  # pixels across the erosion of the mask, whose rim still holds some lid or glint
_COLUMNS = 256  # around the ring
_FINE_COLUMNS = 7  # a mean over so many removes most noise
_COARSE_COLUMNS = 97  # a mean over so many is lighting, not pattern
_GAPS = (3, 4, 5)  # pixels between circles: more than the grain of a sensor's noise
_OUTLIER = 2  # times the median detail; more is cut off, so that a stray lash counts for little
_FAINTEST = 0.15  # grey levels; detail under this is rounding
_LONGEST_STRIPES = 25  # pixels from crest to crest
_STRIPE_WINDOW = 65  # pixels over which stripes are taken to be of one strength
_STRIPES_LEFT = 0.4  # share of their strength that may remain when they are taken out
_SPECTRUM_SIDE = 160  # pixels: the iris's diameter


def texture_correlation(picture: Floats, usable: Mask, pupil: Ellipse, limbus: Ellipse) -> float:
    """Between the detail on neighbouring circles: near 0 for a blank iris, however noisy."""
    core = cv2.erode(usable.view(np.uint8), np.ones((_RIM, _RIM), np.uint8))
    places = _ring(pupil, limbus)
    clear = polar.sample(core, places).astype(np.float32)
    pairs = sum(float((clear[gap:] * clear[:-gap]).sum()) for gap in _GAPS)
    if not pairs:
        return 0.0

    smooth = np.asarray(cv2.GaussianBlur(picture, (3, 3), 0), np.float32)
    box = Box.of_pixels(core).slices
    stripes = _stripes(smooth[box], core[box].astype(np.float32))
    smooth[box] -= stripes
    detail = _detail(polar.sample(smooth, places), clear)

    covariance = sum(float((detail[gap:] * detail[:-gap]).sum()) for gap in _GAPS) / pairs
    variance = float(np.square(detail).sum() / clear.sum())
    leftover = _STRIPES_LEFT * float(stripes[core[box] > 0].std())
    return covariance / (variance + leftover**2 + _FAINTEST**2)


def _ring(pupil: Ellipse, limbus: Ellipse) -> Floats:
    """(rows, columns, 2) places on circles that are a pixel apart."""
    inner, _ = polar.rays(pupil, _COLUMNS)
    outer, _ = polar.rays(limbus, _COLUMNS)
    rows = round((_OUTERMOST - _INNERMOST) * (limbus.radius - pupil.radius))
    depths = np.linspace(_INNERMOST, _OUTERMOST, max(rows, 1))
    return inner + (outer - inner) * depths[:, None, None]


def _stripes(picture: Floats, weights: Floats) -> Floats:
    """The strongest straight wave on the iris. Banding and moiré would pass for a pattern."""
    window = (_STRIPE_WINDOW, _STRIPE_WINDOW)
    shares = np.maximum(cv2.blur(weights, window), 1e-3)

    def local_mean(values: Floats) -> Floats:
        return np.asarray(cv2.blur(values * weights, window) / shares, np.float32)

    detail = picture - local_mean(picture)
    per_column, per_row = _strongest_frequency(detail * weights)
    x, y = Box.of(picture.shape).grid()
    phase = 2 * np.pi * (per_column * x + per_row * y)
    stripes = np.zeros_like(picture)
    for wave in (np.cos(phase), np.sin(phase)):
        amplitude = 2 * local_mean(detail * wave)
        stripes += amplitude * wave
    return stripes


def _strongest_frequency(detail: Floats) -> tuple[float, float]:
    """Along x and y, in cycles to a pixel."""
    per_column = np.fft.rfftfreq(_SPECTRUM_SIDE)
    per_row = np.fft.fftfreq(_SPECTRUM_SIDE)
    is_short = np.square(per_row[:, None]) + np.square(per_column) > _LONGEST_STRIPES**-2
    strengths = np.abs(np.fft.rfft2(detail, (_SPECTRUM_SIDE, _SPECTRUM_SIDE))) * is_short
    row, column = np.unravel_index(strengths.argmax(), strengths.shape)
    return float(per_column[column]), float(per_row[row])


def _detail(sheet: Floats, clear: Floats) -> Floats:
    """What changes along each row at the scale of an iris's pattern, and 0 where it is hidden."""
    fine = _mean_around(sheet, clear, _FINE_COLUMNS)
    coarse = _mean_around(sheet, clear, _COARSE_COLUMNS)
    detail = (fine - coarse) * clear
    limit = _OUTLIER * float(np.median(np.abs(detail[clear > 0])))
    return np.clip(detail, -limit, limit)


def _mean_around(sheet: Floats, clear: Floats, columns: int) -> Floats:
    """A running mean of each row's clear cells. The rows close on themselves."""
    half = columns // 2
    both = np.dstack([sheet * clear, clear])
    wrapped = cv2.copyMakeBorder(both, 0, 0, half, half, cv2.BORDER_WRAP)
    means = cv2.blur(wrapped, (columns, 1))[:, half:-half]
    return np.asarray(means[..., 0] / np.maximum(means[..., 1], 1e-6), np.float32)
