"""How open an eye is."""

import numpy as np

from iriskit.eye import Eye
from iriskit.geometry.shapes import Ellipse, Parabola


def openness(eye: Eye) -> float:
    """The share of the iris's height that shows between the lids, from 0 to 1."""
    # In iris radii from its centre. A lid that is not seen hides nothing.
    shown_above = 1.0
    shown_below = 1.0
    if eye.upper_lid:
        shown_above = min(_radii_below(eye.upper_lid, eye.limbus), 1)
    if eye.lower_lid:
        shown_below = min(-_radii_below(eye.lower_lid, eye.limbus), 1)
    return max((shown_above + shown_below) / 2, 0.0)


def _radii_below(lid: Parabola, limbus: Ellipse) -> float:
    """How far below a lid the iris's centre lies, in iris radii; negative above it."""
    x, y = np.array(limbus.centre)
    return float(lid.below(x, y)) / limbus.radius
