"""Measures of the pupil and limbus outlines (Li, Sun and Tan, 2012)."""

import math
from collections.abc import Sequence

from iriskit.geometry.shapes import Ellipse

AR_THRESHOLDS = (0.05, 0.1, 0.2)  # the DRs at which AR is reported


def difference_rate(*pairs: tuple[Ellipse, Ellipse]) -> float:
    """DR of (found, true) pairs: the worst centre or radius error, in true radii, up to 1."""
    errors = []
    for found, truth in pairs:
        centre_error = math.dist(found.centre, truth.centre)
        radius_error = abs(found.radius - truth.radius)
        errors.append(max(centre_error, radius_error) / truth.radius)
    return min(max(errors), 1.0)


def accuracy_rate(difference_rates: Sequence[float], threshold: float) -> float:
    """AR: the share of images whose DR is at most `threshold`."""
    return sum(rate <= threshold for rate in difference_rates) / len(difference_rates)
