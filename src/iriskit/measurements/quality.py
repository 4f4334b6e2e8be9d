"""How fit an eye's image is for recognition: measures first, and then a judgement of them.

The measures are modelled on ISO/IEC 29794-6, as two public implementations compute it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey, to_uint8

_RADIUS, _SHAPE = 80, (224, 224)  # measured at one size, so that the limits hold for any camera
_HARMONICS = 16


@dataclass(frozen=True)
class Quality:
    """Each measure runs from 0 to 100, unless its name gives a unit."""

    usable_area: float  # of the whole ring
    iris_sclera_contrast: float
    iris_pupil_contrast: float
    pupil_circularity: float
    grey_scale_bits: float
    iris_radius_pixels: float
    dilation: float
    concentricity: float
    margin: float
    sharpness: float
    motion_blur: float  # how much blurrier the blurriest direction is than the sharpest
    gaze_degrees: float  # from the camera's axis, by how oval the pupil and the limbus are

    @property
    def reasons(self) -> tuple[str, ...]:
        """What to change for a better image. Empty for a fit one."""
        return tuple(rule.advice for rule in _RULES if rule.fails(self, rule.fit))

    @property
    def is_fit(self) -> bool:
        return not self.reasons

    @property
    def faults(self) -> tuple[str, ...]:
        """Those of the reasons that are so bad that the image is useless for matching."""
        return tuple(rule.advice for rule in _RULES if rule.fails(self, rule.useless))

    @property
    def score(self) -> float:
        """From 0 to 100, to rank images by: the usable area, less for blur and dilation."""
        spoilers = min(self.sharpness / 50, 1), min(max((85 - self.dilation) / 35, 0), 1)
        return self.usable_area * math.prod(spoilers)


@dataclass(frozen=True)
class _Rule:
    value: Callable[[Quality], float]  # higher is better
    fit: float
    useless: float
    advice: str

    def fails(self, quality: Quality, limit: float) -> bool:
        return self.value(quality) < limit


_NEVER = -math.inf
_RULES = (
    _Rule(lambda q: q.usable_area, 70, 22, "open the eye wider, and keep glare and hair off it"),
    _Rule(lambda q: q.sharpness, 35, 12, "out of focus"),
    _Rule(lambda q: -q.motion_blur, -45, _NEVER, "blurred by motion: hold still"),
    _Rule(lambda q: q.iris_radius_pixels, 80, 30, "the iris is too small: move closer"),
    _Rule(lambda q: -q.gaze_degrees, -35, -55, "look at the camera"),
    _Rule(lambda q: q.margin, 80, _NEVER, "the iris is too near the edge: centre the eye"),
    _Rule(lambda q: -q.dilation, -70, -85, "the pupil is too wide: add visible light"),
    _Rule(lambda q: q.dilation, 20, _NEVER, "the pupil is too narrow: dim the room"),
    _Rule(lambda q: q.grey_scale_bits, 6, 3, "too few grey levels: correct the exposure"),
    _Rule(lambda q: q.iris_pupil_contrast, 30, _NEVER, "the pupil hardly shows: use near infrared"),
    _Rule(
        lambda q: q.iris_sclera_contrast, 5, _NEVER, "the iris's edge hardly shows: light it evenly"
    ),
    _Rule(lambda q: q.concentricity, 90, _NEVER, "the pupil is off centre: look at the camera"),
)


def measure(grey: Grey, eye: Eye) -> Quality:
    """Measure an eye in its image. A deep image is first stretched over 8 bits."""
    grey, limbus, pupil = to_uint8(grey), eye.limbus, eye.pupil
    view = View.on(limbus.centre, _RADIUS / limbus.radius, _SHAPE)
    picture, inside, (x, y) = view.cut(grey), view.inside(grey.shape), Box.of(_SHAPE).grid()
    outer, inner = (ellipse.transformed(view.matrix) for ellipse in (limbus, pupil))
    usable = (view.cut(eye.masks.usable.view(np.uint8)) > 0.5) & inside
    reach, pupil_reach = outer.reach(x, y), inner.reach(x, y)
    beside = inside & (reach > 1.1) & (reach < 1.25) & (np.abs(y - outer.y) < 0.4 * _RADIUS)
    sclera, iris, black = (
        float(np.median(picture[where] if where.any() else picture))
        for where in (beside, usable, pupil_reach < 0.8)
    )
    weber = abs(iris - black) / (20 + black)
    shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel() / grey.size
    shares = shares[shares > 0]
    height, width = grey.shape
    margins = (
        (min(limbus.x, width - 1 - limbus.x) / limbus.radius - 1) / 0.6,
        (min(limbus.y, height - 1 - limbus.y) / limbus.radius - 1) / 0.2,
    )
    oval = np.mean([_ovalness(ellipse) for ellipse in (pupil, limbus)])
    sharpness, motion_blur = _focus(picture, inside & (reach < 1.3))
    return Quality(
        usable_area=_percent(np.count_nonzero(usable) / (math.pi * (_RADIUS**2 - inner.radius**2))),
        iris_sclera_contrast=_percent(abs(sclera - iris) / max(sclera + iris - 2 * black, 1)),
        iris_pupil_contrast=_percent(weber / (0.75 + weber)),
        pupil_circularity=_circularity(picture, usable, inner),
        grey_scale_bits=float(-shares @ np.log2(shares)),
        iris_radius_pixels=limbus.radius,
        dilation=_percent(pupil.radius / limbus.radius),
        concentricity=_percent(1 - math.dist(pupil.centre, limbus.centre) / limbus.radius),
        margin=_percent(min(margins)),
        sharpness=sharpness,
        motion_blur=motion_blur,
        gaze_degrees=math.degrees(math.acos(math.exp(-abs(oval)))),
    )


def _percent(share: float) -> float:
    return 100 * min(max(float(share), 0.0), 1.0)


def _ovalness(ellipse: Ellipse) -> complex:
    """Two ellipses that are flattened across each other cancel out, as gaze flattens both alike."""
    turn = 2 * ellipse.angle
    return math.log(ellipse.a / ellipse.b) * complex(math.cos(turn), math.sin(turn))


def _focus(picture: Floats, near: Mask) -> tuple[float, float]:
    """Sharpness and motion blur, from how much of each direction's edges a little blur removes."""
    fine, coarse = (cv2.GaussianBlur(picture, (0, 0), sigma) for sigma in (1.0, 2.5))
    powers = []
    for level in (fine, coarse):  # of the Laplacian of Gaussian, and of its part in each direction
        xx, xy, yy = (cv2.Sobel(level, -1, 2 - n, n)[near] for n in range(3))
        parts = xx + yy, xx, yy, (xx + yy) / 2 + xy, (xx + yy) / 2 - xy
        powers.append(np.array([np.sqrt(np.abs(part)).mean() ** 2 for part in parts]) + 1e-9)
    whole, *directions = (powers[0] / powers[1] - 1).tolist()
    return _percent(whole / 3), _percent(1 - min(directions) / max(*directions, 1e-9))


def _circularity(picture: Floats, usable: Mask, pupil: Ellipse) -> float:
    """From the Fourier terms of the pupil's radius, traced on the image wherever it shows."""
    points, outward = polar.rays(pupil, 128)
    offsets = np.linspace(-0.25, 0.25, 21) * pupil.radius
    steep = np.maximum(np.diff(polar.sample_rays(picture, points, outward, offsets)), 0) ** 4
    found = steep @ (offsets[1:] + offsets[:-1]) / (2 * steep.sum(axis=1) + 1e-9)
    shows = polar.sample_rays(usable.view(np.uint8), points, outward, offsets[-1:])[:, 0]
    radii = np.hypot(*(points - pupil.centre).T) + found * shows
    terms = np.abs(np.fft.rfft(radii / radii.mean())[1 : _HARMONICS + 1]) / len(radii)
    return _percent(1 - 4 * math.sqrt(np.square(terms).sum()))
