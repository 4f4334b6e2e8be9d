"""`Quality`: the measures of an eye's image, and the limits that judge them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

_FULL_SHARPNESS = 50  # from which `score` loses nothing; by trial
_HARMLESS_DILATION = 50  # %, up to which `score` loses nothing; by trial
_USELESS_DILATION = 85  # %; by trial
USELESS_SHARPNESS = 12  # between sharp pictures and those blurred by 4% of the iris's radius

_OUT_OF_FOCUS = "out of focus"
_IN_MOTION = "blurred by motion: hold still"
_NO_PUPIL = "no pupil shows: use near infrared"
_NO_LIMBUS = "no limbus shows: take in the whole iris, with some white beside it"


@dataclass(frozen=True)
class Quality:
    """Each measure runs from 0 to 100, unless its name gives a unit.

    Where the pupil or the limbus does not show, the measures that need it are None.
    """

    usable_area: float | None  # of the whole ring
    iris_sclera_contrast: float | None
    iris_pupil_contrast: float | None
    pupil_circularity: float | None
    grey_scale_bits: float
    iris_radius_pixels: float | None
    dilation: float | None
    concentricity: float | None
    margin: float | None
    sharpness: float | None  # by how narrow edges are
    motion_blur: float | None  # of the blurriest direction, against the sharpest
    gaze_degrees: float | None  # from the camera's axis, by how oval the outlines are
    texture: float | None  # how much of the iris's detail is a pattern, and not noise

    @property
    def reasons(self) -> tuple[str, ...]:
        """What to change for a better image. Empty for a fit one."""
        reasons = [rule.advice for rule in _RULES if rule.fit.excludes(self, rule.measure)]
        return (*self._missing_parts, *reasons)

    @property
    def is_fit(self) -> bool:
        return not self.reasons

    @property
    def faults(self) -> tuple[str, ...]:
        """Those of the reasons that are so bad that the image is useless for matching."""
        faults = [rule.advice for rule in _RULES if rule.useful.excludes(self, rule.measure)]
        # Motion makes an image useless through its sharpness, but asks for another cure.
        if _OUT_OF_FOCUS in faults and _IN_MOTION in self.reasons:
            faults.append(_IN_MOTION)
        return (*self._missing_parts, *faults)

    @property
    def score(self) -> float:
        """From 0 to 100, to rank images by: the usable area, less for blur and dilation.

        It is 0 for an image with faults.
        """
        if self.faults:
            return 0.0
        assert self.sharpness is not None  # a missing part is a fault
        assert self.dilation is not None
        assert self.usable_area is not None
        focus = min(self.sharpness / _FULL_SHARPNESS, 1)
        ring = (_USELESS_DILATION - self.dilation) / (_USELESS_DILATION - _HARMLESS_DILATION)
        return self.usable_area * focus * min(ring, 1)

    @property
    def _missing_parts(self) -> tuple[str, ...]:
        if self.iris_radius_pixels is None:
            return (_NO_LIMBUS,)
        return (_NO_PUPIL,) if self.dilation is None else ()


def lacks_detail(quality: Quality) -> bool:
    """Whether a picture is useless through blur or noise, which leave what all eyes share."""
    rules = (rule for rule in _RULES if rule.measure in ("sharpness", "texture"))
    return any(rule.useful.excludes(quality, rule.measure) for rule in rules)


class _Range(NamedTuple):
    least: float = -math.inf
    most: float = math.inf

    def excludes(self, quality: Quality, measure: str) -> bool:
        value = getattr(quality, measure)
        return value is not None and not self.least <= value <= self.most


class _Rule(NamedTuple):
    measure: str  # a field of `Quality`, whose unit the ranges have
    advice: str
    fit: _Range
    useful: _Range = _Range()


# Where a `fit` range is marked ISO, it is that of ISO/IEC 29794-6 as public implementations have
# it. All other limits were chosen by trial on near-infrared images.
_RULES = (
    _Rule(
        "usable_area",  # % of the ring
        "open the eye wider, and keep glare and hair off it",
        fit=_Range(least=70),  # ISO
        useful=_Range(least=22),
    ),
    _Rule(
        "sharpness",  # 35 stands for edges as wide as 2.5% of the iris's radius
        _OUT_OF_FOCUS,
        fit=_Range(least=35),
        useful=_Range(least=USELESS_SHARPNESS),
    ),
    _Rule(
        "motion_blur",  # %
        _IN_MOTION,
        fit=_Range(most=45),
    ),
    _Rule(
        "texture",  # correlation in %; a blank iris under noise stays below the second limit
        "the iris shows no pattern: use near infrared, and more light",
        fit=_Range(least=25),
        useful=_Range(least=22),
    ),
    _Rule(
        "iris_radius_pixels",
        "the iris is too small: move closer",
        fit=_Range(least=80),  # ISO
        useful=_Range(least=30),
    ),
    _Rule(
        "gaze_degrees",
        "look at the camera",
        fit=_Range(most=35),
        useful=_Range(most=55),
    ),
    _Rule(
        "margin",  # % of the margin that the standard asks for
        "the iris is too near the edge: centre the eye",
        fit=_Range(least=80),  # ISO
    ),
    _Rule(
        "dilation",  # % of the iris's radius
        "the pupil is too wide: add visible light",
        fit=_Range(most=70),  # ISO
        useful=_Range(most=_USELESS_DILATION),
    ),
    _Rule(
        "dilation",  # % of the iris's radius
        "the pupil is too narrow: dim the room",
        fit=_Range(least=20),  # ISO
    ),
    _Rule(
        "grey_scale_bits",
        "too few grey levels: correct the exposure",
        fit=_Range(least=6),  # ISO
        useful=_Range(least=3),
    ),
    _Rule(
        "iris_pupil_contrast",  # from Weber's ratio, as a share in %
        "the pupil hardly shows: use near infrared",
        fit=_Range(least=30),  # ISO
    ),
    _Rule(
        "iris_sclera_contrast",  # Michelson's, above the pupil's grey, in %
        "the iris's edge hardly shows: light it evenly",
        fit=_Range(least=5),  # ISO
    ),
    _Rule(
        "concentricity",  # 100 less the centres' distance, in % of the iris's radius
        "the pupil is off centre: look at the camera",
        fit=_Range(least=90),  # ISO
    ),
)
