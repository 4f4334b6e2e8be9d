"""A lid's parabola from points that are partly wrong, in a close view. Values are by trial."""

import cv2
import numpy as np

from iriskit.geometry.fitting import fit_parabola
from iriskit.geometry.shapes import LID_SPAN, Ellipse, Floats, Mask, Parabola

# The side of the pupil on which a lid lies, along y.
UPPER = -1
LOWER = 1

# A typical lid has any of these sags and slopes: how far each has moved it along y, in iris radii,
# at one radius to the side.
_SAGS = {UPPER: np.linspace(0.04, 0.36, 9), LOWER: -np.linspace(0.0, 0.28, 8)}
_SLOPES = np.linspace(-0.5, 0.5, 21)
_INLIER_DISTANCE = 3.5  # pixels from the best typical lid
# A few points of that lid, across it in iris radii, keep a short run from bending the parabola.
_GUIDE_PLACES = np.linspace(-LID_SPAN, LID_SPAN, 7)
_GUIDE_WEIGHT = 0.02  # of each, as a share of the weight of all inliers


def fit_lid(
    points: Floats, weights: Floats, limbus: Ellipse, side: int, min_weight: float
) -> tuple[Parabola | None, Floats]:
    """The lid, and the points on it. There is none if these weigh less than `min_weight`."""
    if weights.sum() < min_weight:
        return None, points[:0]
    is_inlier, guide = _best_typical_lid(points, weights, limbus, side)
    inlier_weights = weights[is_inlier]
    if inlier_weights.sum() < min_weight:
        return None, points[:0]
    inliers = points[is_inlier]
    guide_weights = np.full(len(guide), _GUIDE_WEIGHT * inlier_weights.sum())
    lid = fit_parabola(
        np.concatenate([inliers, guide]), 0, np.concatenate([inlier_weights, guide_weights])
    )
    return lid, inliers


def _best_typical_lid(
    points: Floats, weights: Floats, limbus: Ellipse, side: int
) -> tuple[Mask, Floats]:
    """Which points lie on the typical lid that most of them fit, and a few points along that lid.

    It is a Hough transform: for each typical shape, each point votes for the height at which that
    shape would run through it.
    """
    u = (points[:, 0] - limbus.x) / limbus.radius
    shapes = _SAGS[side][:, None, None] * u * u + _SLOPES[:, None] * u
    heights = (points[:, 1] - limbus.radius * shapes).reshape(-1, len(u))  # (shapes, points)
    bins = (heights - heights.min() + 0.5).astype(np.intp)
    shape_count = len(bins)
    bin_count = int(bins.max()) + 1
    cells = (bins + bin_count * np.arange(shape_count)[:, None]).ravel()
    counts = np.bincount(cells, np.tile(weights, shape_count), bin_count * shape_count)
    votes = cv2.GaussianBlur(counts.reshape(-1, bin_count), (9, 1), 1.8)
    _, _, _, (best_bin, best_shape) = cv2.minMaxLoc(votes)
    is_inlier = np.abs(bins[best_shape] - best_bin) <= _INLIER_DISTANCE

    sag_index, slope_index = divmod(best_shape, len(_SLOPES))
    drop = _SAGS[side][sag_index] * _GUIDE_PLACES**2 + _SLOPES[slope_index] * _GUIDE_PLACES
    x = limbus.x + limbus.radius * _GUIDE_PLACES
    y = best_bin + heights.min() + limbus.radius * drop
    return is_inlier, np.column_stack([x, y])
