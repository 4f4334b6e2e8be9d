"""The lids in a close view: remove the lashes, and fit each column's strongest edge.

Values are by trial.
"""

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, Parabola
from iriskit.segmentation.lids import LOWER, UPPER, fit_lid

# Where a lid is sought, in iris radii from the pupil's centre toward its side.
_SEARCH_FROM = {UPPER: 0, LOWER: 0.4}
_SEARCH_TO = 1.12
# The pupil and the limbus have edges of their own, which are left out by these margins.
_PUPIL_MARGIN = 6  # pixels
_LIMBUS_MARGIN = 0.04  # iris radii
# A lid's edge is steeper than the sum of these two.
_MIN_SLOPE = 0.6  # grey levels a pixel
_TEXTURE_FACTOR = 2.5  # times the usual slope on the iris
_MIN_COLUMNS = 24  # that show a lid


def find_lids(
    picture: Floats, inside: Mask, pupil: Ellipse, limbus: Ellipse
) -> tuple[Parabola | None, Parabola | None]:
    """The upper and the lower lid. `inside` says which pixels fall on the image."""
    smooth = cv2.GaussianBlur(_without_lashes(picture), (0, 0), 2.5, sigmaY=1.2)
    slopes = np.abs(cv2.Sobel(smooth, -1, 0, 1)) / 8  # Sobel's kernel has a gain of 8
    slopes *= inside
    return _lid(slopes, pupil, limbus, UPPER), _lid(slopes, pupil, limbus, LOWER)


def _without_lashes(picture: Floats) -> Floats:
    """A rank filter. Lashes are dark and narrow, so the second brightest of seven is seldom one."""
    neighbours = [np.roll(picture, shift, axis=1) for shift in range(-3, 4)]
    brightest = np.maximum(neighbours[0], neighbours[1])
    second = np.minimum(neighbours[0], neighbours[1])
    for neighbour in neighbours[2:]:
        second = np.maximum(second, np.minimum(brightest, neighbour))
        brightest = np.maximum(brightest, neighbour)
    return second


def _lid(slopes: Floats, pupil: Ellipse, limbus: Ellipse, side: int) -> Parabola | None:
    rows = pupil.y + side * limbus.radius * np.array([_SEARCH_FROM[side], _SEARCH_TO])
    box = Box.spanning(limbus.x - limbus.radius, rows.min(), limbus.x + limbus.radius, rows.max())
    box = box.within(Box.of(slopes.shape))
    if box.is_empty:
        return None
    points = _strongest_edges(slopes, box, pupil, limbus, side)
    lid, _ = fit_lid(points, np.ones(len(points)), limbus, side, _MIN_COLUMNS)
    return lid


def _strongest_edges(
    slopes: Floats, box: Box, pupil: Ellipse, limbus: Ellipse, side: int
) -> Floats:
    """(n, 2) points: one for each column of the box that has a clear edge."""
    x, y = box.grid()
    slopes = slopes[box.slices]
    limbus_reach = limbus.reach(x, y)
    toward_lid = (y - pupil.y) * side / limbus.radius
    is_sought = pupil.reach(x, y) > 1 + _PUPIL_MARGIN / pupil.radius
    is_sought &= np.abs(limbus_reach - 1) > _LIMBUS_MARGIN
    # Past the lid's edge lie its lashes and its crease, whose edges are as strong.
    strengths = slopes * is_sought * (1.4 - toward_lid)
    rows = strengths.argmax(axis=0)

    is_open_iris = is_sought & (toward_lid < 0.6) & (limbus_reach < 1)
    texture = float(np.median(slopes[is_open_iris])) if is_open_iris.any() else 0.0
    is_clear = slopes[rows, np.arange(len(rows))] > _MIN_SLOPE + _TEXTURE_FACTOR * texture
    columns = np.flatnonzero((strengths.max(axis=0) > 0) & is_clear)
    return np.column_stack([columns + box.left, rows[columns] + box.top]).astype(float)
