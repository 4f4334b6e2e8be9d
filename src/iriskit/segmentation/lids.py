"""A lid's parabola from points that are partly wrong, in a close view."""

import cv2
import numpy as np

from iriskit.geometry.fitting import fit_parabola
from iriskit.geometry.shapes import Ellipse, Floats, Parabola

UPPER, LOWER = -1, 1  # the side of the pupil, along y
# Typical lid shapes: the rise toward the ends at one iris radius, and the slope, both in radii.
_SAGS = {UPPER: np.linspace(0.04, 0.36, 9), LOWER: -np.linspace(0.0, 0.28, 8)}
_SLOPES = np.linspace(-0.5, 0.5, 21)
_INLIER = 3.5  # pixels


def fit_lid(
    points: Floats, weights: Floats, limbus: Ellipse, side: int, least: float
) -> tuple[Parabola | None, Floats]:
    """The lid, and the points on it. There is none if these weigh less than `least`.

    Each typical shape is slid up and down the points, and the best fit decides which are outliers.
    """
    if weights.sum() < least:
        return None, points[:0]
    u = (points[:, 0] - limbus.x) / limbus.radius
    shapes = _SAGS[side][:, None, None] * u * u + _SLOPES[:, None] * u
    heights = (points[:, 1] - limbus.radius * shapes).reshape(-1, len(u))
    bins = (heights - heights.min() + 0.5).astype(np.intp)
    width = int(bins.max()) + 1
    cells = (bins + width * np.arange(len(bins))[:, None]).ravel()
    votes = np.bincount(cells, np.tile(weights, len(bins)), width * len(bins)).reshape(-1, width)
    _, _, _, (height, shape) = cv2.minMaxLoc(cv2.GaussianBlur(votes, (9, 1), 1.8))
    misses = bins[shape] - height
    on_lid = np.abs(misses) <= _INLIER
    if weights[on_lid].sum() < least:
        return None, points[:0]
    # A few points of the winning shape keep a short run of points from bending the parabola.
    ends = np.linspace(-1.3, 1.3, 7)
    sag, slope = _SAGS[side][shape // len(_SLOPES)], _SLOPES[shape % len(_SLOPES)]
    rows = height + heights.min() + limbus.radius * (sag * ends**2 + slope * ends)
    guide = np.column_stack([limbus.x + limbus.radius * ends, rows])
    trust = np.concatenate([weights[on_lid], np.full(len(ends), 0.02 * weights[on_lid].sum())])
    return fit_parabola(np.concatenate([points[on_lid], guide]), 0, trust), points[on_lid]
