"""Rough circles in an overview, from which the springs start. Values are by trial."""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.segmentation.pushpull.springs import LEFT_RAYS, RIGHT_RAYS

_PUPIL_RADII = 2.0 * 1.3 ** np.arange(11)  # those that are tried, in pixels of a halved overview
_MAX_SPOTS = 3  # in one overview
_BLACK = 30  # grey level, about half of what `classical.prepare` gives the darkest parts
_LIMBUS_RADII = np.geomspace(1.15, 6.5, 110)  # those that are tried, in pupil radii
_ASYMMETRY = 22  # steps of `_LIMBUS_RADII` by which the left and the right side may well differ


class Spot(NamedTuple):
    contrast: float
    circle: Ellipse


def dark_spots(picture: Floats) -> list[Spot]:
    """Discs that are darker than all of their left, right and lower side; the clearest first.

    He et al. take the rough centre from a trained detector, which we do not have.
    """
    halved = np.asarray(cv2.pyrDown(picture), np.float32)
    smooth = np.asarray(cv2.blur(halved, (3, 3)), np.float32)
    best_contrast = np.zeros(halved.shape, np.float32)
    best_radius = np.zeros(halved.shape, np.float32)
    for radius in _PUPIL_RADII:
        contrast = _disc_contrast(halved, smooth, radius)
        best_radius[contrast > best_contrast] = radius
        np.maximum(best_contrast, contrast, out=best_contrast)

    spots = []
    for _ in range(_MAX_SPOTS):
        _, peak, _, (x, y) = cv2.minMaxLoc(best_contrast)
        if peak <= 0:
            break
        radius = 2 * float(best_radius[y, x])
        spots.append(Spot(peak, Ellipse(2 * x, 2 * y, radius, radius)))
        cv2.circle(best_contrast, (x, y), round(radius), (0,), cv2.FILLED)  # for the next peak
    return spots


def _disc_contrast(picture: Floats, smooth: Floats, radius: float) -> Floats:
    """How much like a pupil a disc of this radius is, around each pixel."""
    height, width = picture.shape
    patch = 2 * round(0.25 * radius) + 1
    out = round(1.3 * radius + 1)
    diagonal = round(0.7 * out)
    patch_means = np.pad(cv2.blur(picture, (patch, patch)), out, mode="edge")
    # No patch lies above the disc, where a lid and its lashes may be as dark.
    shifts = (-out, 0), (out, 0), (0, out), (-diagonal, diagonal), (diagonal, diagonal)
    around = [patch_means[out + y : out + y + height, out + x : out + x + width] for x, y in shifts]

    core = 2 * round(0.65 * radius) + 1
    inside = cv2.blur(picture, (core, core))
    # A pupil is evenly dark, which an iris around one is not, and nearly the darkest thing.
    unevenness = inside - cv2.erode(smooth, np.ones((core, core), np.uint8))
    return (np.minimum.reduce(around) - inside - 1.5 * unevenness) * radius**0.3 / (inside - _BLACK)


def rough_limbus(picture: Floats, pupil: Ellipse) -> Ellipse:
    """From the strongest pair of rises, left and right of the pupil, that lie about as far out."""
    distances = pupil.radius * _LIMBUS_RADII
    left_rises = _rises(picture, pupil, LEFT_RAYS, distances)
    right_rises = _rises(picture, pupil, RIGHT_RAYS, distances)
    steps = np.arange(len(left_rises))
    symmetry = np.exp(-np.square(np.subtract.outer(steps, steps) / _ASYMMETRY))
    _, _, _, (right, left) = cv2.minMaxLoc(np.add.outer(left_rises, right_rises) * symmetry)
    radius = (distances[left] + distances[right]) / 2
    return Ellipse(pupil.x + distances[right] - radius, pupil.y, radius, radius)


def _rises(picture: Floats, pupil: Ellipse, outward: Floats, distances: Floats) -> Floats:
    """How much the picture brightens at each distance from the pupil's centre, on most rays."""
    unwrapped = polar.sample_rays(picture, np.array([pupil.centre]), outward, distances)
    slopes = np.diff(cv2.GaussianBlur(unwrapped, (0, 0), 2.5, sigmaY=0.8))
    rises = np.sqrt(np.maximum(np.quantile(slopes, 0.35, axis=0), 0))  # a lid crosses few rays
    past_pupil_edge = np.clip(np.arange(len(rises)) / 14 - 0.3, 0, 1)
    return rises * past_pupil_edge
