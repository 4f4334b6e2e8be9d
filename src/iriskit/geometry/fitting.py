"""Fit ellipses and parabolas to outlines, with little regard for stray points.

Values are by trial.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Ellipse, Floats, Mask, Parabola, from_frame, to_frame

ROUNDNESS = 2e-4  # the usual pull of an ellipse toward a circle, as a share of the points' weight
_MAX_ROUNDS = 3  # of reweighting
_CLEAN = 0.5  # with no squared residual above this many tolerances, another round changes little
# Residuals past these count less. The points are first scaled to a size of about 1.
_ELLIPSE_TOLERANCE = 0.08
_PARABOLA_TOLERANCE = 0.03
# Ridges. The first holds back the two terms that make a circle oval; the rest only keep the
# equations solvable.
_ELLIPSE_RIDGE = np.diag([1, 0.25, 1e-8, 1e-8, 1e-8])
_PARABOLA_RIDGE = 1e-12 * np.eye(3)
_MAX_OVALNESS = 0.95  # (a**2 - b**2) / (a**2 + b**2); axes of about 6 to 1
_MIN_BEND = 1e-3  # of the scaled parabola; a straight lid's vertex would lie infinitely far off


def edge_points(scores: Floats, region: Mask, inside: Mask) -> Floats:
    """(n, 2) points where `scores` cross zero on the edge of `region`, to a fraction of a pixel.

    Only pixels that are `inside` count, so the edge of the picture is no part of an outline.
    """
    # On flat arrays, the pixel to the right is one step on, and the one below a row's length.
    width = region.shape[1]
    region = region.ravel()
    inside = inside.ravel()

    def edges(step: int) -> NDArray[np.intp]:
        """The pixels with an edge between them and the pixel `step` further on."""
        is_edge = (region[:-step] != region[step:]) & inside[:-step] & inside[step:]
        return is_edge.nonzero()[0]

    across = edges(1)
    across = across[across % width != width - 1]  # a row's end does not touch the next one's start
    down = edges(width)
    pixels = np.concatenate([across, down])
    neighbours = np.concatenate([across + 1, down + width])
    here = np.abs(scores.take(pixels))
    there = np.abs(scores.take(neighbours))
    fraction = here / (here + there + 1e-9)
    y, x = np.divmod(pixels, width)
    points = np.array([x, y], np.float64)
    points[0, : len(across)] += fraction[: len(across)]
    points[1, len(across) :] += fraction[len(across) :]
    return points.T


def _robust_solve(rows: Floats, weights: Floats, ridge: Floats, tolerance: float) -> list[float]:
    """The mix of the other `rows` that is nearest to the last, by weighted least squares.

    It is repeated with Cauchy weights, so that residuals past `tolerance` count less.
    """
    terms = rows[:-1]
    target = rows[-1]
    robust_weights = weights
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        moments = (terms * robust_weights) @ rows.T
        total_weight = moments[-1, -2]  # the last term is the constant 1
        _, column = cv2.solve(moments[:, :-1] + total_weight * ridge, moments[:, -1:])
        solution = column[:, 0]
        misses = np.square((solution @ terms - target) / tolerance)
        if rounds_left == 0 or misses.max() < _CLEAN:
            break
        robust_weights = weights / (1 + misses)
    return solution.tolist()


def fit_ellipse(
    points: Floats, weights: Floats | None = None, *, roundness: float = ROUNDNESS
) -> Ellipse | None:
    """The ellipse through (n, 2) points, or None where they describe none.

    `roundness` pulls it toward a circle, which matters where a short arc is all there is.
    """
    if len(points) < 6:
        return None
    mean = points.sum(axis=0) / len(points)
    centred = points.T - mean[:, None]
    size = math.sqrt(np.vdot(centred, centred) / len(points))
    if size == 0:
        return None
    x, y = centred / size
    xx = x * x
    yy = y * y
    ones = np.ones(len(x))
    if weights is None:
        weights = ones
    # The conic is xx + yy = p (xx - yy) + 2 q x y + 2 d x + 2 e y + f. In this form, p and q are
    # all that sets it apart from a circle.
    rows = np.array([xx - yy, x * y, x, y, ones, xx + yy])
    p, twice_q, twice_d, twice_e, f = _robust_solve(
        rows, weights, roundness * _ELLIPSE_RIDGE, _ELLIPSE_TOLERANCE
    )
    q = twice_q / 2
    d = twice_d / 2
    e = twice_e / 2
    ovalness = math.hypot(p, q)
    if ovalness >= _MAX_OVALNESS:
        return None
    centre_x = ((1 + p) * d + q * e) / (1 - ovalness**2)
    centre_y = (q * d + (1 - p) * e) / (1 - ovalness**2)
    squared_radius = f + centre_x * d + centre_y * e
    if squared_radius <= 0:
        return None
    return Ellipse(
        x=mean[0] + size * centre_x,
        y=mean[1] + size * centre_y,
        a=size * math.sqrt(squared_radius / (1 - ovalness)),
        b=size * math.sqrt(squared_radius / (1 + ovalness)),
        angle=math.atan2(q, p) / 2,
    )


def fit_parabola(points: Floats, angle: float, weights: Floats | None = None) -> Parabola | None:
    """The parabola through (n, 2) points whose axis is turned by `angle` from +y."""
    if len(points) < 5:
        return None
    x0, y0 = (points.sum(axis=0) / len(points)).tolist()
    u, v = to_frame(points[:, 0], points[:, 1], (x0, y0), angle)
    size = float(np.abs(u).max())
    if size == 0:
        return None
    u = u / size
    ones = np.ones(len(u))
    if weights is None:
        weights = ones
    # The parabola is v = a u u + b u + c.
    rows = np.array([u * u, u, ones, v / size])
    a, b, c = _robust_solve(rows, weights, _PARABOLA_RIDGE, _PARABOLA_TOLERANCE)
    a = math.copysign(max(abs(a), _MIN_BEND), a)
    vertex = np.array([-b / (2 * a), c - b * b / (4 * a)]) * size
    x, y = from_frame(vertex[0], vertex[1], (x0, y0), angle).tolist()
    return Parabola(x, y, 2 * a / size, angle)
