"""Fit ellipses and parabolas to outlines, with little regard for stray points."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats, Mask, Parabola, from_frame, to_frame

_ROUNDS = 3
_CLEAN = 0.5  # with no squared residual above this many slacks, another round changes little
_OVALNESS = np.diag([1, 0.25, 1e-8, 1e-8, 1e-8])
_STEADINESS = 1e-12 * np.eye(3)


def edge_points(scores: Floats, region: Mask, inside: Mask) -> Floats:
    """(n, 2) points where `scores` cross zero on the edge of `region`, to a fraction of a pixel.

    Only pixels that are `inside` count, so the edge of the picture is no part of an outline.
    """
    # On flat arrays, the pixel to the right is one step on, and the one below a row's length.
    width, region, inside = region.shape[1], region.ravel(), inside.ravel()
    across, down = (
        ((region[:-step] != region[step:]) & inside[:-step] & inside[step:]).nonzero()[0]
        for step in (1, width)
    )
    across = across[across % width != width - 1]
    here, there = np.concatenate([across, down]), np.concatenate([across + 1, down + width])
    near, far = np.abs(scores.take(here)), np.abs(scores.take(there))
    share = near / (near + far + 1e-9)
    points = np.array(np.divmod(here, width)[::-1], np.float64)
    points[0, : len(across)] += share[: len(across)]
    points[1, len(across) :] += share[len(across) :]
    return points.T


def _robust_solve(rows: Floats, weights: Floats, ridge: Floats, slack: float) -> list[float]:
    """The mix of the other `rows` that is nearest to the last, by weighted least squares.

    It is repeated with Cauchy weights, so that residuals past `slack` count less.
    """
    trust = weights
    for remaining in reversed(range(_ROUNDS)):
        moments = (rows[:-1] * trust) @ rows.T
        # The last term is the constant 1, so its own moment is the sum of the weights.
        solution = cv2.solve(moments[:, :-1] + moments[-1, -2] * ridge, moments[:, -1:])[1][:, 0]
        misses = np.square((solution @ rows[:-1] - rows[-1]) / slack)
        if not remaining or misses.max() < _CLEAN:
            break
        trust = weights / (1 + misses)
    return solution.tolist()


def fit_ellipse(
    points: Floats, weights: Floats | None = None, *, roundness: float = 2e-4
) -> Ellipse | None:
    """The ellipse through (n, 2) points, or None where they describe none.

    `roundness` pulls it toward a circle, which matters where a short arc is all there is.
    """
    if len(points) < 6:
        return None
    centred = points.T - (middle := points.sum(axis=0) / len(points))[:, None]
    size = math.sqrt(np.vdot(centred, centred) / len(points))
    if size == 0:
        return None
    x, y = centred / size
    xx, yy, ones = x * x, y * y, np.ones(len(x))
    # In this form of the conic, the first two terms are all that sets it apart from a circle.
    rows = np.array([xx - yy, x * y, x, y, ones, xx + yy])
    p, q, d, e, f = _robust_solve(
        rows, ones if weights is None else weights, roundness * _OVALNESS, slack=0.08
    )
    q, d, e = q / 2, d / 2, e / 2
    oval = math.hypot(p, q)
    if oval >= 0.95:
        return None
    u, v = ((1 + p) * d + q * e) / (1 - oval**2), (q * d + (1 - p) * e) / (1 - oval**2)
    level = f + u * d + v * e
    if level <= 0:
        return None
    a, b = (size * math.sqrt(level / (1 + sign * oval)) for sign in (-1, 1))
    return Ellipse(middle[0] + size * u, middle[1] + size * v, a, b, math.atan2(q, p) / 2)


def fit_parabola(points: Floats, angle: float, weights: Floats | None = None) -> Parabola | None:
    """The parabola through (n, 2) points whose axis is turned by `angle` from +y."""
    if len(points) < 5:
        return None
    x0, y0 = (points.sum(axis=0) / len(points)).tolist()
    u, v = to_frame(points[:, 0], points[:, 1], (x0, y0), angle)
    size = float(np.abs(u).max())
    if size == 0:
        return None
    u, ones = u / size, np.ones(len(u))
    a, b, c = _robust_solve(
        np.array([u * u, u, ones, v / size]),
        ones if weights is None else weights,
        _STEADINESS,
        slack=0.03,
    )
    a = math.copysign(max(abs(a), 1e-3), a)  # a straight lid's vertex would lie infinitely far off
    vertex = np.array([-b / (2 * a), c - b * b / (4 * a)]) * size
    x, y = from_frame(vertex[0], vertex[1], (x0, y0), angle).tolist()
    return Parabola(x, y, 2 * a / size, angle)
