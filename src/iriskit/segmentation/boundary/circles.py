"""The pupil and the limbus as circles, by Hough transforms of the detected edge points."""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import Detector, Patches
from iriskit.segmentation.boundary.edges import Edges

_DETECTED = 0.5  # the least chance of a point that votes without a weight
_CONSIDERED = 0.1  # and of one that votes with its chance
_PUPIL_RADII = (3, 80)  # pixels of an overview
_LIMBUS_RATIOS, _LEAST_LIMBUS = (1.22, 6.0), 14
_PLACES = 4


class Rings(NamedTuple):
    score: float
    pupil: Ellipse
    limbus: Ellipse


def detect(left: Detector, patches: Patches, edges: Edges, *, weighted: bool) -> Floats:
    """A boundary's left and right points, as rows of x, y, gradient x, gradient y, weight."""
    found = []
    for side, detector in ((-1, left), (1, left.mirrored())):
        facing = edges.facing(side)
        chances = detector.chances(patches, facing.points)
        rows = np.column_stack([*facing, chances if weighted else np.ones_like(chances)])
        found.append(rows[chances > (_CONSIDERED if weighted else _DETECTED)])
    return np.concatenate(found, dtype=np.float32)


def centre_votes(pupil_points: Floats, shape: tuple[int, int]) -> Floats:
    votes = kernels.vote_centres(pupil_points, *shape, *_PUPIL_RADII)
    return np.asarray(cv2.GaussianBlur(votes, (0, 0), 2), np.float32)


def find_rings(pupil_points: Floats, limbus_points: Floats, votes: Floats) -> list[Rings]:
    """The best pupil at each peak of the votes, and the best limbus around it; likeliest first."""
    votes, found = votes.copy(), []
    for _ in range(_PLACES):
        _, height, _, (x, y) = cv2.minMaxLoc(votes)
        if height <= 0:
            break
        near = _around(pupil_points, x, y, _PUPIL_RADII[1] + 8)
        rough = kernels.vote_circles(near, float(x), float(y), 2.0, 4, *map(float, _PUPIL_RADII))
        px, py, radius, pupil_score = kernels.vote_circles(
            near, *rough[:2], 1.0, 2, 0.8 * rough[2], 1.2 * rough[2]
        )
        cv2.circle(votes, (x, y), max(8, round(radius)), (0,), cv2.FILLED)
        least = max(_LIMBUS_RATIOS[0] * radius, _LEAST_LIMBUS)
        most = max(_LIMBUS_RATIOS[1] * radius, 2.0 * _LEAST_LIMBUS)
        step = 0.8 + 0.025 * radius
        lx, ly, size, limbus_score = kernels.vote_circles(
            _around(limbus_points, px, py, most + 8), px, py, step, 4, least, most
        )
        pupil, limbus = Ellipse(px, py, radius, radius), Ellipse(lx, ly, size, size)
        found.append(Rings((pupil_score + 0.05) * limbus_score, pupil, limbus))
    return sorted((rings for rings in found if rings.score > 0), key=lambda rings: -rings.score)


def _around(points: Floats, x: float, y: float, distance: float) -> Floats:
    return points[np.hypot(points[:, 0] - x, points[:, 1] - y) < distance]
