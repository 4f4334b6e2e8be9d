"""The pupil and the limbus as circles, by Hough transforms of the detected edge points.

Lengths are in pixels of an overview, and values are by trial.
"""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.segmentation.boundary import kernels
from iriskit.segmentation.boundary.detector import Detector, Patches
from iriskit.segmentation.boundary.edges import LEFT, RIGHT, Edges

_MIN_UNWEIGHTED_PROBABILITY = 0.5  # of a point that has one whole vote
_MIN_WEIGHTED_PROBABILITY = 0.1  # of a point that votes with its probability
_MIN_PUPIL_RADIUS = 3
_MAX_PUPIL_RADIUS = 80
_MIN_LIMBUS_RADIUS = 14
_MIN_LIMBUS_RATIO = 1.22  # pupil radii
_MAX_LIMBUS_RATIO = 6.0  # pupil radii
_CENTRE_MARGIN = 8  # about how far the search moves a centre, and so the voters that it needs
_MAX_CANDIDATES = 4  # in one overview


class Candidate(NamedTuple):
    """Two circles that may be an eye."""

    score: float
    pupil: Ellipse
    limbus: Ellipse

    def transformed(self, matrix: Floats) -> "Candidate":
        """This candidate under a 2x3 affine map."""
        return Candidate(
            self.score, self.pupil.transformed(matrix), self.limbus.transformed(matrix)
        )


def detect(left: Detector, patches: Patches, edges: Edges, *, weighted: bool) -> Floats:
    """A boundary's voters, left and right, as rows of x, y, gradient x, gradient y, weight."""
    min_probability = _MIN_WEIGHTED_PROBABILITY if weighted else _MIN_UNWEIGHTED_PROBABILITY
    voters = []
    for side, detector in ((LEFT, left), (RIGHT, left.mirrored())):
        facing = edges.facing(side)
        probabilities = detector.probabilities(patches, facing.points)
        weights = probabilities if weighted else np.ones_like(probabilities)
        rows = np.column_stack([facing.points, facing.gradients, weights])
        voters.append(rows[probabilities > min_probability])
    return np.concatenate(voters, dtype=np.float32)


def centre_votes(pupil_voters: Floats, shape: tuple[int, int]) -> Floats:
    """The votes for each pixel as a pupil's centre."""
    height, width = shape
    votes = kernels.vote_centres(pupil_voters, height, width, _MIN_PUPIL_RADIUS, _MAX_PUPIL_RADIUS)
    return np.asarray(cv2.GaussianBlur(votes, (0, 0), 2), np.float32)


def find_candidates(pupil_voters: Floats, limbus_voters: Floats, votes: Floats) -> list[Candidate]:
    """The best pupil at each peak of the votes, and the best limbus around it; likeliest first."""
    votes = votes.copy()
    candidates = []
    for _ in range(_MAX_CANDIDATES):
        _, peak, _, (x, y) = cv2.minMaxLoc(votes)
        if peak <= 0:
            break
        pupil, pupil_score = _best_pupil(pupil_voters, x, y)
        limbus, limbus_score = _best_limbus(limbus_voters, pupil)
        score = (pupil_score + 0.05) * limbus_score  # a good limbus makes up for a faint pupil
        if score > 0:
            candidates.append(Candidate(score, pupil, limbus))
        cleared = max(_CENTRE_MARGIN, round(pupil.a))
        cv2.circle(votes, (x, y), cleared, (0,), cv2.FILLED)  # for the next peak
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _best_pupil(voters: Floats, x: int, y: int) -> tuple[Ellipse, float]:
    """The circle about a peak, on a coarse grid and then on a fine one; and its score."""
    voters = _near(voters, x, y, _MAX_PUPIL_RADIUS + _CENTRE_MARGIN)
    rough, _ = _best_circle(
        voters, (x, y), step=2, steps=4, radii=(_MIN_PUPIL_RADIUS, _MAX_PUPIL_RADIUS)
    )
    return _best_circle(voters, rough.centre, step=1, steps=2, radii=(0.8 * rough.a, 1.2 * rough.a))


def _best_limbus(voters: Floats, pupil: Ellipse) -> tuple[Ellipse, float]:
    min_radius = max(_MIN_LIMBUS_RATIO * pupil.a, _MIN_LIMBUS_RADIUS)
    max_radius = max(_MAX_LIMBUS_RATIO * pupil.a, 2.0 * _MIN_LIMBUS_RADIUS)
    voters = _near(voters, pupil.x, pupil.y, max_radius + _CENTRE_MARGIN)
    step = 0.8 + 0.025 * pupil.a  # in a larger eye, the two centres lie further apart
    return _best_circle(voters, pupil.centre, step=step, steps=4, radii=(min_radius, max_radius))


def _best_circle(
    voters: Floats,
    centre: tuple[float, float],
    *,
    step: float,
    steps: int,
    radii: tuple[float, float],
) -> tuple[Ellipse, float]:
    """The winner among centres up to `steps` steps from `centre`, and its score."""
    x, y = centre
    min_radius, max_radius = radii
    # Numba would compile the kernel again for each mix of integers and floats.
    x, y, radius, score = kernels.vote_circles(
        voters, float(x), float(y), float(step), steps, float(min_radius), float(max_radius)
    )
    return Ellipse(x, y, radius, radius), score


def _near(voters: Floats, x: float, y: float, distance: float) -> Floats:
    return voters[np.hypot(voters[:, 0] - x, voters[:, 1] - y) < distance]
