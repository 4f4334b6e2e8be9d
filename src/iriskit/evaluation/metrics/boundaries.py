"""Measures of the pupil and limbus outlines (Li, Sun and Tan, 2012)."""

import math
from collections.abc import Sequence

from iriskit.geometry.shapes import Ellipse


def difference_rate(*pairs: tuple[Ellipse, Ellipse]) -> float:
    """DR of (found, true) pairs: the worst centre or radius error, in true radii, up to 1."""
    errors = (
        max(math.dist(found.centre, truth.centre), abs(found.radius - truth.radius)) / truth.radius
        for found, truth in pairs
    )
    return min(max(errors), 1.0)


def accuracy_rate(difference_rates: Sequence[float], threshold: float) -> float:
    """AR: the share of images whose DR is at most `threshold`."""
    return sum(rate <= threshold for rate in difference_rates) / len(difference_rates)
