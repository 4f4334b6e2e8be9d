"""How open an eye is."""

import numpy as np

from iriskit.eye import Eye
from iriskit.geometry.shapes import Ellipse, Parabola


def openness(eye: Eye) -> float | None:
    """The share of the iris's height that shows between the lids, or None without a limbus."""
    if eye.limbus is None:
        return None
    return share_of_height(eye.limbus, eye.upper_lid, eye.lower_lid)


def share_of_height(disc: Ellipse, upper_lid: Parabola | None, lower_lid: Parabola | None) -> float:
    """The share of a disc's height that shows between the lids, from 0 to 1."""
    # In radii from its centre. A lid that is not seen hides nothing.
    shown_above = 1.0
    shown_below = 1.0
    if upper_lid:
        shown_above = min(_radii_below(upper_lid, disc), 1)
    if lower_lid:
        shown_below = min(-_radii_below(lower_lid, disc), 1)
    return max((shown_above + shown_below) / 2, 0.0)


def _radii_below(lid: Parabola, disc: Ellipse) -> float:
    """How far below a lid a disc's centre lies, in its radii; negative above it."""
    x, y = np.array(disc.centre)
    return float(lid.below(x, y)) / disc.radius
