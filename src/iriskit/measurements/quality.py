"""Measure how fit an eye's image is for recognition. `quality_limits` judges the measures.

They are modelled on ISO/IEC 29794-6, as two public implementations compute it. Those of blur,
texture and gaze are our own.
"""

import math
from dataclasses import fields
from typing import Any, NamedTuple

import cv2
import numpy as np

from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey, to_uint8
from iriskit.measurements.quality_blur import pupil_edge_widths, strongest_edges_width
from iriskit.measurements.quality_limits import USELESS_SHARPNESS, Quality
from iriskit.measurements.quality_texture import texture_correlation

__all__ = ["Quality", "measure"]

_RADIUS = 80  # pixels; every iris is measured at one size, so that the limits hold for any camera
_SIDE = 200  # pixels of the close-up, which reaches a quarter of a radius past the limbus
_HISTOGRAM_PIXELS = 640 * 480  # of a larger image, about so many stand for all

# Where greys are read, in radii of the limbus or the pupil. Chosen by trial.
_SCLERA_FROM = 1.1
_SCLERA_TO = 1.25
_SCLERA_HALF_HEIGHT = 0.4
_PUPIL_TO = 0.8

# From the standard's formulas.
_SIDE_MARGIN = 0.6  # iris radii
_TOP_MARGIN = 0.2  # iris radii, also below
_WEBER_OFFSET = 20  # grey levels added to the pupil's
_WEBER_HALF = 0.75  # the ratio that gives a contrast of 50
_HARMONICS = 16  # Fourier terms of the pupil's radius

# Edges' width in % of the iris's radius, and its `sharpness`. The middle one lies between real
# sharp pictures and those blurred by a sigma of 4%, as `benchmarks/quality.py` measures them.
_SHARPNESS_OF_WIDTH = {1.0: 100, 3.1: USELESS_SHARPNESS, 10.0: 0}
_PUPIL_WEIGHT = 0.4  # of its edge in that width, against the strongest edges; by trial
_NATURAL_WIDTH = 2.0  # % of the iris's radius; differences under it are anatomy, not motion


class _CloseUp(NamedTuple):
    """The eye at a fixed size, with the limbus's centre in the middle."""

    picture: Floats
    inside: Mask  # the pixels that the image has
    usable: Mask
    pupil: Ellipse
    limbus: Ellipse


class _Greys(NamedTuple):
    """Medians, from 0 to 255."""

    sclera: float
    iris: float
    pupil: float


def measure(grey: Grey, eye: Eye) -> Quality:
    """Measure an eye in its image. A deep image is first stretched over 8 bits."""
    grey = to_uint8(grey)
    pupil = eye.pupil
    limbus = eye.limbus
    if pupil is None or limbus is None or eye.masks.usable is None:
        return _without_a_ring(grey, limbus)
    close = _close_up(grey, pupil, limbus, eye.masks.usable)
    greys = _median_greys(close)
    sharpness, motion_blur = _focus(close)
    texture = texture_correlation(close.picture, close.usable, close.pupil, close.limbus)
    off_centre = math.dist(pupil.centre, limbus.centre) / limbus.radius
    return Quality(
        usable_area=_usable_area(close),
        iris_sclera_contrast=_iris_sclera_contrast(greys),
        iris_pupil_contrast=_iris_pupil_contrast(greys),
        pupil_circularity=_circularity(close),
        grey_scale_bits=_entropy(grey),
        iris_radius_pixels=limbus.radius,
        dilation=_percent(pupil.radius / limbus.radius),
        concentricity=_percent(1 - off_centre),
        margin=_margin(limbus, grey.shape),
        sharpness=sharpness,
        motion_blur=motion_blur,
        gaze_degrees=_gaze_degrees(pupil, limbus),
        texture=_percent(texture),
    )


def _without_a_ring(grey: Grey, limbus: Ellipse | None) -> Quality:
    """The few measures that need no pupil."""
    measures: dict[str, Any] = dict.fromkeys(field.name for field in fields(Quality))
    measures["grey_scale_bits"] = _entropy(grey)
    if limbus:
        measures["iris_radius_pixels"] = limbus.radius
        measures["margin"] = _margin(limbus, grey.shape)
    return Quality(**measures)


def _percent(share: float) -> float:
    return 100 * min(max(float(share), 0.0), 1.0)


def _close_up(grey: Grey, pupil: Ellipse, limbus: Ellipse, usable: Mask) -> _CloseUp:
    view = View.on(limbus.centre, _RADIUS / limbus.radius, (_SIDE, _SIDE))
    inside = view.inside(grey.shape)
    return _CloseUp(
        picture=view.cut(grey),
        inside=inside,
        usable=(view.cut(usable.view(np.uint8)) > 0.5) & inside,
        pupil=pupil.transformed(view.matrix),
        limbus=limbus.transformed(view.matrix),
    )


def _usable_area(close: _CloseUp) -> float:
    ring = math.pi * (close.limbus.radius**2 - close.pupil.radius**2)
    return _percent(np.count_nonzero(close.usable) / max(ring, 1))


def _median_greys(close: _CloseUp) -> _Greys:
    sparse = np.s_[::2, ::2]  # a quarter of the pixels gives the same medians
    picture = close.picture[sparse]
    x, y = (axis[sparse] for axis in Box.of(close.picture.shape).grid())

    def median(where: Mask) -> float:
        return float(np.median(picture[where] if where.any() else picture))

    reach = close.limbus.reach(x, y)
    is_level = np.abs(y - close.limbus.y) < _SCLERA_HALF_HEIGHT * _RADIUS
    is_beside = is_level & (reach > _SCLERA_FROM) & (reach < _SCLERA_TO)
    return _Greys(
        sclera=median(is_beside & close.inside[sparse]),
        iris=median(close.usable[sparse]),
        pupil=median(close.pupil.reach(x, y) < _PUPIL_TO),
    )


def _iris_sclera_contrast(greys: _Greys) -> float:
    above_pupil = greys.sclera + greys.iris - 2 * greys.pupil
    return _percent(abs(greys.sclera - greys.iris) / max(above_pupil, 1))


def _iris_pupil_contrast(greys: _Greys) -> float:
    weber = abs(greys.iris - greys.pupil) / (_WEBER_OFFSET + greys.pupil)
    return _percent(weber / (_WEBER_HALF + weber))


def _entropy(grey: Grey) -> float:
    step = max(1, int(math.sqrt(grey.size / _HISTOGRAM_PIXELS)))
    sample = grey[::step, ::step]
    shares = cv2.calcHist([sample], [0], None, [256], [0, 256]).ravel() / sample.size
    shares = shares[shares > 0]
    return float(-shares @ np.log2(shares))


def _margin(limbus: Ellipse, shape: tuple[int, ...]) -> float:
    height, width = shape
    beside = min(limbus.x, width - 1 - limbus.x) / limbus.radius - 1
    above_or_below = min(limbus.y, height - 1 - limbus.y) / limbus.radius - 1
    return _percent(min(beside / _SIDE_MARGIN, above_or_below / _TOP_MARGIN))


def _gaze_degrees(pupil: Ellipse, limbus: Ellipse) -> float:
    """A circle seen from an angle is flattened by that angle's cosine."""
    ovalness = (pupil.ovalness + limbus.ovalness) / 2
    flattening = math.exp(-abs(ovalness))
    return math.degrees(math.acos(flattening))


def _focus(close: _CloseUp) -> tuple[float, float]:
    """Sharpness and motion blur."""
    strongest = strongest_edges_width(close.picture, close.inside, _RADIUS)
    pupil = pupil_edge_widths(close.picture, close.usable, close.pupil, _RADIUS)
    if pupil is None:
        return _sharpness(strongest), 0.0
    # Blurs add as variances. Motion widens one direction, but that alone is a noisy measure.
    pupil_variance = pupil.overall * pupil.widest
    width = math.sqrt(_PUPIL_WEIGHT * pupil_variance + (1 - _PUPIL_WEIGHT) * strongest**2)
    narrowest = pupil.narrowest**2 + _NATURAL_WIDTH**2
    widest = pupil.widest**2 + _NATURAL_WIDTH**2
    return _sharpness(width), _percent(1 - narrowest / widest)


def _sharpness(width: float) -> float:
    return float(np.interp(width, list(_SHARPNESS_OF_WIDTH), list(_SHARPNESS_OF_WIDTH.values())))


def _circularity(close: _CloseUp) -> float:
    """From the Fourier terms of the pupil's radius, traced on the image wherever it shows."""
    points, outward = polar.rays(close.pupil, 128)
    offsets = np.linspace(-0.25, 0.25, 21) * close.pupil.radius
    rises = np.diff(polar.sample_rays(close.picture, points, outward, offsets))
    weights = np.maximum(rises, 0) ** 4  # so that the steepest rise all but decides
    midpoints = (offsets[1:] + offsets[:-1]) / 2
    edge_offsets = weights @ midpoints / (weights.sum(axis=1) + 1e-9)
    shows = polar.sample_rays(close.usable.view(np.uint8), points, outward, offsets[-1:])[:, 0]
    radii = np.hypot(*(points - close.pupil.centre).T) + edge_offsets * shows
    terms = np.abs(np.fft.rfft(radii / radii.mean())[1 : _HARMONICS + 1]) / len(radii)
    return _percent(1 - 4 * math.sqrt(np.square(terms).sum()))  # 4 spreads real pupils; by trial
