"""Whether an eye shows enough of its pupil for a size."""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from iriskit.eye import Eye
from iriskit.geometry.shapes import Ellipse, Floats, Parabola
from iriskit.measurements.openness import openness

State: TypeAlias = Literal["open", "partial", "closed", "lost"]

# The share of a pupil's outline that must show. In real blinks, sizes from less were often off by
# a tenth or more.
_LEAST_OUTLINE = 0.65
# By trial on real blinks: in a slit, a tiny pupil is the sliver of one that the lid covers.
_SLIT = 0.4  # openness
_SLIVER = 0.2  # iris radii
_OUTLINE_POINTS = 48  # a share is then known to 2%
_USUAL_PUPIL = 0.3  # iris radii, in the daylight in which a dark iris hides its pupil


def state_of(eye: Eye) -> State:
    """`partial` if lids, lashes or the image's edge hide too much of the pupil, or else `open`.

    Where no pupil is seen, the middle of the iris stands in for it.
    """
    place = eye.place
    share = openness(eye)
    is_slit = share is not None and share < _SLIT
    if is_slit and (eye.pupil is None or eye.pupil.a < _SLIVER * place.a):
        return "partial"
    pupil = eye.pupil or replace(place, a=_USUAL_PUPIL * place.a, b=_USUAL_PUPIL * place.b)
    points = outline_in_view(pupil, eye.upper_lid, eye.lower_lid, eye.masks.shape)
    # Lashes are slow to draw, and hide enough to matter only once their lid has reached the pupil.
    lashes_may_decide = state_with(len(points)) == "open" and len(points) < _OUTLINE_POINTS
    if lashes_may_decide and eye.masks.eyelashes is not None:
        x, y = np.rint(points).astype(int).T
        points = points[~eye.masks.eyelashes[y, x]]
    return state_with(len(points))


def state_with(points_in_view: int) -> State:
    """The state of an eye that shows so many of the points of `outline_in_view`."""
    return "open" if points_in_view >= _LEAST_OUTLINE * _OUTLINE_POINTS else "partial"


def outline_in_view(
    pupil: Ellipse, upper_lid: Parabola | None, lower_lid: Parabola | None, shape: tuple[int, int]
) -> Floats:
    """Those of an outline's points that lie between the lids, in an image of (height, width)."""
    height, width = shape
    points = pupil.points(_OUTLINE_POINTS)
    x, y = points.T
    shows = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
    if upper_lid:
        shows &= upper_lid.below(x, y) > 0
    if lower_lid:
        shows &= lower_lid.below(x, y) < 0
    return points[shows]
