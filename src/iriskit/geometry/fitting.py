"""Fit ellipses and parabolas to outlines, with little regard for stray points."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, Parabola, from_frame, to_frame

_ROUNDS = 3
_ROUNDNESS = 2e-4  # a pull toward the circle, which matters only when a short arc is all there is


def edge_points(scores: Floats, region: Mask, inside: Mask) -> Floats:
    """(n, 2) points where `scores` cross zero on the edge of `region`, to a fraction of a pixel.

    Only pixels that are `inside` count, so the edge of the picture is no part of an outline.
    """
    box = Box.of_mask(region).grown(1).within(Box.of(region.shape))
    scores, region, inside = np.abs(scores[box.slices]), region[box.slices], inside[box.slices]
    found = []
    for dx, dy in ((1, 0), (0, 1)):
        here = np.s_[: scores.shape[0] - dy, : scores.shape[1] - dx]
        there = np.s_[dy:, dx:]
        crosses = (region[here] != region[there]) & inside[here] & inside[there]
        y, x = np.divmod(np.flatnonzero(crosses), crosses.shape[1])
        near = scores[y, x]
        share = near / (near + scores[y + dy, x + dx] + 1e-9)
        found.append(np.array([x + dx * share, y + dy * share]))
    return np.concatenate(found, axis=1).T + box[:2]


def _robust_solve(
    terms: Floats, goal: Floats, weights: Floats, ridge: Floats, slack: float
) -> Floats:
    """Least squares, repeated with Cauchy weights so that residuals past `slack` count less."""
    trust, penalty = weights, np.diag(ridge + 1e-12)
    for _ in range(_ROUNDS):
        weighted = terms.T * (trust / trust.sum())
        solution = cv2.solve(weighted @ terms + penalty, weighted @ goal[:, None])[1][:, 0]
        trust = weights / (1 + np.square((terms @ solution - goal) / slack))
    return np.asarray(solution, np.float64)


def fit_ellipse(points: Floats, weights: Floats | None = None) -> Ellipse | None:
    """The ellipse through (n, 2) points, or None where they describe none."""
    if len(points) < 6:
        return None
    middle = points.mean(axis=0)
    size = math.sqrt(np.square(points - middle).sum(axis=1).mean())
    if size == 0:
        return None
    x, y = ((points - middle) / size).T
    # In this form of the conic, the first two terms are all that sets it apart from a circle.
    terms = np.array([x * x - y * y, 2 * x * y, 2 * x, 2 * y, np.ones_like(x)]).T
    ridge = np.array([_ROUNDNESS, _ROUNDNESS, 0, 0, 0])
    weights = np.ones_like(x) if weights is None else weights
    p, q, d, e, f = _robust_solve(terms, x * x + y * y, weights, ridge, slack=0.08)
    oval = math.hypot(p, q)
    if oval >= 0.95:
        return None
    centre = np.array([(1 + p) * d + q * e, q * d + (1 - p) * e]) / (1 - oval**2)
    level = f + centre @ (d, e)
    if level <= 0:
        return None
    a, b = (size * math.sqrt(level / (1 + sign * oval)) for sign in (-1, 1))
    x0, y0 = middle + size * centre
    return Ellipse(x0, y0, a, b, math.atan2(q, p) / 2)


def fit_parabola(points: Floats, angle: float) -> Parabola | None:
    """The parabola through (n, 2) points whose axis is turned by `angle` from +y."""
    if len(points) < 5:
        return None
    x0, y0 = points.mean(axis=0)
    u, v = to_frame(points[:, 0], points[:, 1], (x0, y0), angle)
    size = float(np.abs(u).max())
    if size == 0:
        return None
    terms = np.vander(u / size, 3)
    a, b, c = _robust_solve(terms, v / size, np.ones_like(u), np.zeros(3), slack=0.03)
    a = math.copysign(max(abs(a), 1e-3), a)  # a straight lid's vertex would lie infinitely far off
    x, y = from_frame(-b / (2 * a) * size, (c - b * b / (4 * a)) * size, (x0, y0), angle)
    return Parabola(float(x), float(y), float(2 * a / size), angle)
