"""The polish: move the voted circles onto ellipses, by detectors that look across each boundary.

This step is ours, and its values are by trial. Unwrapped, every part of a boundary looks alike, so
one detector serves all the way round, and it can judge every pixel near the circle instead of
Canny's few. Lengths are in pixels of a close view.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.fitting import fit_ellipse
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.segmentation.boundary.detector import REACH, Detector, Patches, to_probability
from iriskit.segmentation.classical import Picture

_RAYS = 128  # the rows of an unwrapped ring
_SEARCH_RANGE = 12  # to each side of a circle, at most
# The columns of an unwrapped ring: that range, and room for a detector's patch.
OFFSETS = np.arange(-_SEARCH_RANGE - REACH, _SEARCH_RANGE + REACH + 1, dtype=np.float64)
_PEAK_REACH = 3  # the scores this near to a ray's best one place its crossing between pixels
_SUPPORT_DISTANCE = 3  # a crossing this far from an ellipse gives 1/e of its support
_MIN_PUPIL_PROBABILITY = 0.1  # the mean over the rays, below which a candidate is given up early
# The share of each outline that the confidence is taken from. The lids may well hide the rest.
_VISIBLE_PUPIL = 0.6
_VISIBLE_LIMBUS = 0.35

_FIT_TOLERANCES = (8, 4)  # in each round of a fit, crossings further off than this count little
_ROUNDNESS = 1e-2  # see `fit_ellipse`
# Points of an ellipse that is known already steady a fit where few rays show the boundary.
_GUIDE_POINTS = 16
_OWN_GUIDE_WEIGHT = 0.005  # of each, where 64 is the most that all crossings weigh
_OTHER_GUIDE_WEIGHT = 0.03


class _Pass(NamedTuple):
    pupil_range: int
    limbus_range: int
    ray_stride: int


_COARSE_TO_FINE = (
    _Pass(pupil_range=10, limbus_range=_SEARCH_RANGE, ray_stride=4),
    _Pass(pupil_range=4, limbus_range=6, ray_stride=2),
)


class Polished(NamedTuple):
    pupil: Ellipse
    limbus: Ellipse
    confidence: float


class _Crossings(NamedTuple):
    """Where each of some rays crosses a boundary, and how likely it is that it does."""

    points: Floats
    probabilities: Floats

    def distances(self, ellipse: Ellipse) -> Floats:
        """About how far outside an ellipse each point lies."""
        x, y = self.points.T
        return (ellipse.reach(x, y) - 1) * ellipse.radius

    def support(self, ellipse: Ellipse, share: float) -> float:
        """The mean probability of a crossing on an ellipse, over the best `share` of the rays."""
        nearness = np.exp(-np.square(self.distances(ellipse) / _SUPPORT_DISTANCE))
        count = round(share * len(self.points))
        return float(np.sort(self.probabilities * nearness)[-count:].mean())


def polish(
    detectors: dict[str, Detector], picture: Picture, pupil: Ellipse, limbus: Ellipse
) -> Polished | None:
    """The ellipses near two voted circles, or None where no pupil shows."""
    for pupil_range, limbus_range, ray_stride in _COARSE_TO_FINE:
        inner = _find_crossings(detectors["pupil_ring"], picture, pupil, pupil_range, ray_stride)
        if inner.probabilities.mean() < _MIN_PUPIL_PROBABILITY:
            return None
        pupil = _refit(inner, pupil)
        outer = _find_crossings(detectors["limbus_ring"], picture, limbus, limbus_range, ray_stride)
        limbus = _refit(outer, limbus, like=pupil)
    support = inner.support(pupil, _VISIBLE_PUPIL) * outer.support(limbus, _VISIBLE_LIMBUS)
    return Polished(pupil, limbus, confidence=float(np.sqrt(support)))


def unwrap(picture: Picture, ellipse: Ellipse) -> tuple[Picture, Floats, Floats]:
    """A ring around an ellipse, with `REACH` rows repeated at each end; and each row's ray."""
    points, outward = polar.rays(ellipse, _RAYS)
    ring = polar.sample_rays(picture, points, outward, OFFSETS)
    return np.concatenate([ring[-REACH:], ring, ring[:REACH]]), points, outward


def _find_crossings(
    detector: Detector, picture: Picture, ellipse: Ellipse, search_range: int, ray_stride: int
) -> _Crossings:
    """Search to each side of an ellipse, on one ray in `ray_stride`."""
    ring, points, outward = unwrap(picture, ellipse)
    offsets = np.arange(-search_range, search_range + 1)
    rays = np.arange(0, _RAYS, ray_stride)
    places = np.stack(np.meshgrid(offsets + _SEARCH_RANGE + REACH, rays + REACH), axis=-1)
    scores = detector.scores(Patches(ring), places.reshape(-1, 2)).reshape(len(rays), len(offsets))

    peaks = scores.max(axis=1, keepdims=True)
    is_near_peak = np.abs(offsets - offsets[scores.argmax(axis=1), None]) <= _PEAK_REACH
    softmax = np.exp(scores - peaks) * is_near_peak
    shifts = softmax @ offsets / softmax.sum(axis=1)
    return _Crossings(points[rays] + outward[rays] * shifts[:, None], to_probability(peaks[:, 0]))


def _refit(crossings: _Crossings, start: Ellipse, like: Ellipse | None = None) -> Ellipse:
    """The ellipse through the crossings. If they are few, it takes `like`'s place and shape."""
    full_weights = (64 / len(crossings.points)) * crossings.probabilities**2
    guide_weights = np.full(_GUIDE_POINTS, _OTHER_GUIDE_WEIGHT if like else _OWN_GUIDE_WEIGHT)
    ellipse = start
    for tolerance in _FIT_TOLERANCES:
        misses = np.square(crossings.distances(ellipse) / tolerance)
        weights = full_weights / (1 + misses) ** 2 + 1e-6
        guide = _resized(like, ellipse.radius) if like else ellipse
        fitted = fit_ellipse(
            np.concatenate([crossings.points, guide.points(_GUIDE_POINTS)]),
            np.concatenate([weights, guide_weights]),
            roundness=_ROUNDNESS,
        )
        if fitted and _is_plausible(fitted, start):
            ellipse = fitted
    return ellipse


def _resized(ellipse: Ellipse, radius: float) -> Ellipse:
    factor = radius / ellipse.radius
    return replace(ellipse, a=ellipse.a * factor, b=ellipse.b * factor)


def _is_plausible(fitted: Ellipse, start: Ellipse) -> bool:
    has_similar_size = 0.6 < fitted.radius / start.radius < 1.6
    is_roundish = fitted.b > 0.4 * fitted.a
    return has_similar_size and is_roundish
