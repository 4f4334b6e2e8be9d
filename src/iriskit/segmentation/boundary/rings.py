"""Move the voted circles onto ellipses, by detectors that look across each boundary.

This step is ours. Unwrapped, every part of a boundary looks alike, so one detector serves all the
way round, and it can judge every pixel near the circle instead of Canny's few.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.fitting import fit_ellipse
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.segmentation.boundary.detector import REACH, Detector, Patches
from iriskit.segmentation.classical import Picture

RAYS, PLAY = 128, 12  # rows of an unwrapped ring, and pixels that are searched to each side
OFFSETS = np.arange(-PLAY - REACH, PLAY + REACH + 1, dtype=np.float64)
_ROUNDNESS = 1e-2


class Crossings(NamedTuple):
    """Where each of some rays crosses a boundary, and how likely it is that it does."""

    points: Floats
    chances: Floats

    def support(self, ellipse: Ellipse) -> Floats:
        """The chances, of only the points that lie on an ellipse."""
        misses = (ellipse.reach(*self.points.T) - 1) * ellipse.radius
        return self.chances * np.exp(-np.square(misses / 3))


def unwrap(picture: Picture, ellipse: Ellipse) -> tuple[Picture, Floats, Floats]:
    """A ring around an ellipse, with `REACH` rows repeated at each end; and each row's ray."""
    points, outward = polar.rays(ellipse, RAYS)
    ring = polar.across(picture, points, outward, OFFSETS)
    return np.concatenate([ring[-REACH:], ring, ring[:REACH]]), points, outward


def cross(
    detector: Detector, picture: Picture, ellipse: Ellipse, play: int, stride: int
) -> Crossings:
    """Search `play` pixels to each side of an ellipse, on one ray in `stride`."""
    ring, points, outward = unwrap(picture, ellipse)
    offsets, rows = np.arange(-play, play + 1), np.arange(0, RAYS, stride)
    grid = np.stack(np.meshgrid(offsets + PLAY + REACH, rows + REACH), axis=-1)
    scores = detector.scores(Patches(ring), grid.reshape(-1, 2)).reshape(grid.shape[:2])
    peaks = scores.max(axis=1, keepdims=True)
    shares = np.exp(scores - peaks) * (np.abs(offsets - offsets[scores.argmax(axis=1), None]) <= 3)
    found = shares @ offsets / shares.sum(axis=1)
    return Crossings(
        points[rows] + outward[rows] * found[:, None], 0.5 + 0.5 * np.tanh(peaks[:, 0])
    )


def refit(crossings: Crossings, start: Ellipse, like: Ellipse | None = None) -> Ellipse:
    """The ellipse through the crossings. If they are few, it takes `like`'s place and shape."""
    points, chances = crossings
    ellipse = start
    for slack in (8, 4):
        misses = (ellipse.reach(*points.T) - 1) * ellipse.radius
        weights = (64 / len(points)) * chances**2 / (1 + np.square(misses / slack)) ** 2 + 1e-6
        guide = ellipse
        if like:
            size = ellipse.radius / like.radius
            guide = replace(like, a=like.a * size, b=like.b * size)
        fitted = fit_ellipse(
            np.concatenate([points, guide.points(16)]),
            np.concatenate([weights, np.full(16, 0.03 if like else 0.005)]),
            roundness=_ROUNDNESS,
        )
        if fitted and 0.6 < fitted.radius / start.radius < 1.6 and fitted.b > 0.4 * fitted.a:
            ellipse = fitted
    return ellipse
