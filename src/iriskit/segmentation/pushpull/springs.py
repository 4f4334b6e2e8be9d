"""Pulling and Pushing: each edge point is a spring, and their summed force moves the centre.

Values are by trial.
"""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats

_MAX_SEARCHES = 5  # for edge points
_NARROWING = 0.7  # each search's range, as a share of the one before
_MIN_SEARCH_RANGE = 3  # pixels to each side
_SAMPLES = 41  # along each ray
_RELAXATIONS = 8  # moves of the centre after each search
_GAIN = 1.5  # pixels that the centre moves for a pixel of the springs' mean stretch
_AT_REST = 0.15  # pixels that the centre still moves
_GLARE = 50  # grey levels above the usual ray's brightest; too large a glint to be filled in
_NEGLIGIBLE = 1e-6  # a spring's least strength, so that their sum is never zero


def directions(start: float, end: float) -> Floats:
    """Unit rays every five degrees through a sector. 0 degrees is right, and 90 is down."""
    angles = np.radians(np.arange(start, end + 1, 5))
    return np.column_stack([np.cos(angles), np.sin(angles)])


# The upper lid often hides the top of the pupil, and both lids hide the limbus but for its sides.
PUPIL_RAYS = directions(-60, 240)
RIGHT_RAYS = directions(-15, 50)
LEFT_RAYS = directions(130, 195)
LIMBUS_RAYS = np.concatenate([RIGHT_RAYS, LEFT_RAYS])


class Equilibrium(NamedTuple):
    """Where the springs have come to rest."""

    circle: Ellipse
    agreement: float  # the share of the springs whose edge point lies on the circle
    step: float  # the rise in grey level across it, which two thirds of the springs show


def pull_and_push(
    picture: Floats, start: Ellipse, outward: Floats, *, search_range: float, blur: float
) -> Equilibrium:
    """The circle at which springs along the `outward` rays come to rest.

    Edges are sought within `search_range` radii of it, and are about `blur` radii wide.
    """
    centre = np.array(start.centre)
    radius = start.radius
    for search in range(_MAX_SEARCHES):
        reach = max(search_range * _NARROWING**search * radius, _MIN_SEARCH_RANGE)
        points, strengths = _edge_points(picture, centre, radius, outward, reach=reach, blur=blur)
        previous_centre = centre
        centre, radius = _relax(points, strengths, centre, outward, tolerance=0.2 * reach + 0.5)
        if search > 0 and np.hypot(*(centre - previous_centre)) < _AT_REST:
            break

    misses = np.abs(_lengths(points, centre) - radius)
    agreement = float(np.mean(misses < 0.8 + 1.3 * blur * radius))
    clear_of_edge = radius * np.array([-4, 4]) * blur
    inner, outer = polar.sample_rays(picture, centre + radius * outward, outward, clear_of_edge).T
    step = float(np.sort(outer - inner)[len(outward) // 3])
    return Equilibrium(Ellipse(centre[0], centre[1], radius, radius), agreement, step)


def _edge_points(
    picture: Floats, centre: Floats, radius: float, outward: Floats, *, reach: float, blur: float
) -> tuple[Floats, Floats]:
    """The steepest rise on each ray within `reach` pixels of a circle, and how strong it is."""
    offsets = np.linspace(-reach, reach, _SAMPLES)
    spacing = offsets[1] - offsets[0]
    unwrapped = polar.sample_rays(picture, centre + radius * outward, outward, offsets)
    smooth = cv2.GaussianBlur(unwrapped, (0, 0), max(blur * radius, 0.8) / spacing, sigmaY=1.0)
    nearness = 1 - 0.5 * np.square(offsets[1:] / reach)
    rises = np.diff(smooth) * nearness
    points = centre + outward * (radius + offsets[rises.argmax(axis=1)] + spacing / 2)[:, None]

    strengths = np.maximum(rises.max(axis=1), 0)
    # A lash must not outweigh the rest.
    strengths = np.minimum(strengths, _median_high(strengths)) + _NEGLIGIBLE
    brightest = smooth.max(axis=1)
    strengths[brightest > _median_high(brightest) + _GLARE] = _NEGLIGIBLE
    return points, strengths


def _relax(
    points: Floats, strengths: Floats, centre: Floats, outward: Floats, *, tolerance: float
) -> tuple[Floats, float]:
    """The centre and the springs' rest length. One stretched past `tolerance` pixels goes slack."""
    radius = _median_high(_lengths(points, centre))
    for _ in range(_RELAXATIONS):
        lengths = _lengths(points, centre)
        stiffness = strengths / (1 + np.square((lengths - radius) / tolerance)) ** 2
        stiffness /= stiffness.sum()
        radius = float(stiffness @ lengths)
        centre = centre + _GAIN * (stiffness * (lengths - radius)) @ outward
    return centre, radius


def _lengths(points: Floats, centre: Floats) -> Floats:
    return np.hypot(*(points - centre).T)


def _median_high(values: Floats) -> float:
    """As `statistics.median_high`. It takes a fraction of the time of `np.median`."""
    return float(np.sort(values)[len(values) // 2])
