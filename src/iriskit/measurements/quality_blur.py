"""How blurred an eye is, by two measures that noise cannot lower.

Noise passes for fine detail, so neither asks how much of that there is. Both ask how wide edges
are, and give the sigma of the Gaussian that would blur a perfect step as much, in % of the iris's
radius. The pupil's edge can be soft in a sharp eye, and the strongest edges can be a camera's
artefacts, so each is a check on the other.
"""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats, Mask

_NARROWEST = 0.7  # % of the iris's radius: about what resampling alone does to an edge
_WIDEST = 14.0  # % of the iris's radius: a wider edge looks like a ramp in the profiles below

# The pupil's edge. Lengths are in % of the iris's radius, and all were chosen by trial.
_RAYS = 256  # about one to a pixel of a wide pupil's edge
_SECTORS = 16  # each finds the edge anew, as no pupil is a true ellipse
_OFFSETS = np.arange(-12.0, 13.0)  # of a ray's samples, outward from the pupil's outline
_SHIFTS = np.linspace(-5, 5, 15)  # where the edge may really lie
_WIDTHS = np.geomspace(_NARROWEST, _WIDEST, 62)  # steps of 5%
_FEWEST_RAYS = 16  # a sixteenth of the edge
_LEAST_EXPLAINED = 0.6  # share of the profiles' variance that a step must explain to be an edge
_MODEL_ERROR = 0.003  # share of a profile's variance within which all fits are as good
_DIRECTION_POWER = 8  # of the cosine that weighs a sector: half at 24 degrees from a direction

# The strongest edges, such as those of glints, lashes and lids. Chosen by trial.
_FINE_SIGMA = 1.0  # % of the iris's radius
_COARSE_SIGMA = 3.1  # % of the iris's radius
_STRONGEST_SHARE = 0.02  # of the pixels
_LEAST_PROMINENCE = 14  # their power over the median: 7 in pure noise, from 20 in a sharp eye
_STRIDE = 7  # one pixel in so many is enough for a quantile
_SOBEL_VARIANCE = 0.5  # pixels squared: the blur that Sobel's kernel adds


class EdgeWidths(NamedTuple):
    """Of the pupil's edge, in % of the iris's radius."""

    overall: float
    narrowest: float  # in any one direction
    widest: float


def pupil_edge_widths(
    picture: Floats, usable: Mask, pupil: Ellipse, iris_radius: float
) -> EdgeWidths | None:
    """From blurred steps fitted to profiles across the edge. None if the edge does not show."""
    profiles, ray_counts = _sector_profiles(picture, usable, pupil, iris_radius)
    if ray_counts.sum() < _FEWEST_RAYS:
        return None
    profiles -= profiles.mean(axis=1, keepdims=True)
    variance = np.square(profiles).sum(axis=1, keepdims=True)
    heights = np.einsum("so,hwo->shw", profiles, _blurred_steps())
    explained = np.square(
        np.maximum(heights.max(axis=1), 0)
    )  # (sectors, widths), at the best shift
    if ray_counts @ explained.max(axis=1) <= _LEAST_EXPLAINED * (ray_counts @ variance[:, 0]):
        return None
    # The negative log-likelihood where each sector has noise of its own, so that one which a lash
    # or a glint spoils counts for little.
    residual = variance * (1 + _MODEL_ERROR) - explained
    misfit = ray_counts[:, None] * np.log(residual + 1e-6)

    angles = np.arange(_SECTORS) * (2 * np.pi / _SECTORS)
    alignment = np.cos(angles[:, None] - angles) ** _DIRECTION_POWER
    shows = alignment @ ray_counts >= _FEWEST_RAYS / 2
    by_direction = _WIDTHS[(alignment[shows] @ misfit).argmin(axis=1)]
    overall = float(_WIDTHS[misfit.sum(axis=0).argmin()])
    return EdgeWidths(
        overall,
        narrowest=float(by_direction.min(initial=overall)),
        widest=float(by_direction.max(initial=overall)),
    )


def _sector_profiles(
    picture: Floats, usable: Mask, pupil: Ellipse, iris_radius: float
) -> tuple[Floats, Floats]:
    """Each sector's mean grey at each offset, and the number of clear rays that it is from."""
    points, outward = polar.rays(pupil, _RAYS)
    offsets = _OFFSETS * iris_radius / 100
    greys = polar.sample_rays(picture, points, outward, offsets)
    on_iris = polar.sample_rays(usable.view(np.uint8), points, outward, offsets)
    quarter = len(offsets) // 4
    is_clear: Mask = on_iris[:, -quarter:].min(axis=1) > 0
    if is_clear.any():  # a glint makes the pupil's end of a ray as bright as the iris
        inner_greys = greys[:, :quarter].mean(axis=1)
        is_clear &= inner_greys < greys[is_clear, -quarter:].mean()
    ray_counts = is_clear.reshape(_SECTORS, -1).sum(axis=1).astype(np.float32)
    sums = (greys * is_clear[:, None]).reshape(_SECTORS, -1, len(offsets)).sum(axis=1)
    return sums / np.maximum(ray_counts, 1)[:, None], ray_counts


@functools.cache
def _blurred_steps() -> Floats:
    """Of shape (shifts, widths, offsets), each with a mean of 0 and a length of 1."""
    in_sigmas = (_OFFSETS - _SHIFTS[:, None, None]) / _WIDTHS[:, None]
    steps = np.vectorize(math.erf)(in_sigmas / math.sqrt(2))
    steps -= steps.mean(axis=-1, keepdims=True)
    return np.asarray(steps / np.linalg.norm(steps, axis=-1, keepdims=True), np.float32)


def strongest_edges_width(picture: Floats, inside: Mask, iris_radius: float) -> float:
    """From how much steeper the strongest edges are at a fine scale than at a coarse one."""
    if not inside.any():
        return _WIDEST
    pixel = 100 / iris_radius  # in % of the iris's radius
    fine = _gradient(picture, inside, _FINE_SIGMA / pixel)
    coarse = _gradient(picture, inside, _COARSE_SIGMA / pixel)
    ratio = min(_steepening(fine, coarse), _slanted_steepening(fine, coarse))
    if ratio <= 1:
        return _WIDEST
    # A step of width w, seen at a scale s, has a squared gradient in proportion to 1 / (w² + s²).
    width_squared = (_COARSE_SIGMA**2 - ratio * _FINE_SIGMA**2) / (ratio - 1)
    width_squared -= _SOBEL_VARIANCE * pixel**2
    return min(math.sqrt(max(width_squared, _NARROWEST**2)), _WIDEST)


class _Gradient(NamedTuple):
    x: Floats
    y: Floats


def _gradient(picture: Floats, inside: Mask, sigma: float) -> _Gradient:
    smooth = cv2.GaussianBlur(picture, (0, 0), sigma)
    along_x = np.asarray(cv2.Sobel(smooth, -1, 1, 0), np.float32)
    along_y = np.asarray(cv2.Sobel(smooth, -1, 0, 1), np.float32)
    return _Gradient(along_x[inside], along_y[inside])


def _steepening(fine: _Gradient, coarse: _Gradient) -> float:
    """The fine squared gradient over the coarse one, on the strongest edges and without noise.

    It is 0 where no edge stands out from the noise.
    """
    fine_power = np.square(fine.x) + np.square(fine.y)
    coarse_power = np.square(coarse.x) + np.square(coarse.y)
    strongest = _strongest(coarse_power)
    edge_power = float(coarse_power[strongest].mean())
    if edge_power <= _LEAST_PROMINENCE * _quantile(coarse_power, 0.5):
        return 0.0
    # Most pixels lie on no edge. Noise's power is exponential, so its median gives its mean.
    noise = _quantile(fine_power, 0.5) / math.log(2)
    return (float(fine_power[strongest].mean()) - noise) / edge_power


def _slanted_steepening(fine: _Gradient, coarse: _Gradient) -> float:
    """The same for the product of x and y, to which noise adds nothing.

    Nor do edges along rows and columns, such as those of an enlarged picture's square pixels.
    """
    coarse_product = coarse.x * coarse.y
    fine_product = fine.x * fine.y * np.sign(coarse_product)
    strength = np.abs(coarse_product)
    strongest = _strongest(strength)
    return float(fine_product[strongest].mean() / (strength[strongest].mean() + 1e-9))


def _strongest(coarse: Floats) -> Mask:
    """Edges are chosen at the coarse scale, where noise is weak."""
    return coarse >= _quantile(coarse, 1 - _STRONGEST_SHARE)


def _quantile(values: Floats, share: float) -> float:
    """Roughly, and several times as fast as `np.quantile`."""
    sample = values[::_STRIDE]
    rank = int(share * len(sample))
    return float(np.partition(sample, rank)[rank])
