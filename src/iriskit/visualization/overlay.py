"""Pictures of results, as RGB arrays."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.io.colour import to_rgb
from iriskit.io.pixels import Grey
from iriskit.masks import COLOURS, Masks

Picture: TypeAlias = NDArray[np.uint8]
Colour: TypeAlias = tuple[int, int, int]  # red, green and blue

# The colours and opacities were chosen by eye: the larger a region, the more shows through it.
_LID_COLOUR = (255, 225, 90)
_LIMBUS_COLOUR = (120, 255, 205)
_PUPIL_COLOUR = (205, 185, 255)
_OPACITIES = {"sclera": 0.22, "iris": 0.25, "pupil": 0.35, "eyelashes": 0.45, "reflections": 0.7}
_LABEL_COLOUR = _LID_COLOUR
_CORRECT_COLOUR = (0, 200, 140)
_MISSED_COLOUR = (60, 120, 255)
_EXTRA_COLOUR = (255, 70, 40)
_CORRECT_OPACITY = 0.2
_ERROR_OPACITY = 0.7

_LID_POINTS = 48  # enough for a smooth curve
# A line's width by the iris's radius, both in pixels; by eye. Under one pixel, a line is fainter.
_WIDTH_OF_RADIUS = {6: 0.5, 20: 1.0, 130: 1.5, 13_000: 100.0}
_BAND_MARGIN = 4  # pixels, by which the band that is searched for a line's pixels is wider than it


def overlay(image: NDArray[Any], *eyes: Eye) -> Picture:
    """A copy of a grey or RGB array with the eyes drawn on it."""
    picture = to_rgb(image)
    for eye in eyes:
        draw_eye(picture, eye)
    return picture


def draw_eye(picture: Picture, eye: Eye) -> None:
    """Tint each mask, and draw the ellipses and lids."""
    _tint_masks(picture, eye.masks)
    draw_boundaries(picture, eye)


def errors(grey: Grey, found: Mask, truth: Mask, ellipses: list[Ellipse]) -> Picture:
    """The image with a mask's right (green), missed (blue) and extra (red) pixels.

    The labelled `ellipses` are drawn in yellow.
    """
    picture = to_rgb(grey)
    _tint(picture, found & truth, _CORRECT_COLOUR, _CORRECT_OPACITY)
    _tint(picture, truth & ~found, _MISSED_COLOUR, _ERROR_OPACITY)
    _tint(picture, found & ~truth, _EXTRA_COLOUR, _ERROR_OPACITY)
    for ellipse in ellipses:
        _draw_ellipse(picture, ellipse, _LABEL_COLOUR, _line_width(ellipse))
    return picture


def _tint_masks(picture: Picture, masks: Masks) -> None:
    sclera = None
    if masks.eyeball is not None:
        sclera = masks.eyeball
        for inner in (masks.iris, masks.pupil):
            if inner is not None:
                sclera = sclera & ~inner
    layers = {
        "sclera": sclera,
        "iris": masks.usable,
        "pupil": masks.pupil,
        "eyelashes": masks.eyelashes,
        "reflections": masks.reflections,
    }
    for name, mask in layers.items():
        if mask is not None:
            _tint(picture, mask, COLOURS[name], _OPACITIES[name])


def draw_boundaries(picture: Picture, eye: Eye) -> None:
    width = _line_width(eye.place)
    for lid in (eye.upper_lid, eye.lower_lid):
        if lid:
            _draw_curve(picture, lid.over(eye.place, _LID_POINTS), lid.below, _LID_COLOUR, width)
    if eye.limbus:
        _draw_ellipse(picture, eye.limbus, _LIMBUS_COLOUR, width)
    if eye.pupil:
        _draw_ellipse(picture, eye.pupil, _PUPIL_COLOUR, width)


def _tint(picture: Picture, mask: Mask, colour: Colour, opacity: float) -> None:
    if not mask.any():
        return
    box = Box.of_mask(mask).slices
    # Blending with a colour is an affine map of each pixel.
    blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
    tinted = cv2.transform(picture[box], blend)
    cv2.copyTo(tinted, mask[box].view(np.uint8), picture[box])


def _line_width(iris: Ellipse) -> float:
    return float(np.interp(iris.radius, list(_WIDTH_OF_RADIUS), list(_WIDTH_OF_RADIUS.values())))


def _draw_ellipse(picture: Picture, ellipse: Ellipse, colour: Colour, width: float) -> None:
    points = ellipse.points()
    closed = np.vstack([points, points[:1]])
    _draw_curve(picture, closed, lambda x, y: ellipse.reach(x, y) - 1, colour, width)


def _draw_curve(
    picture: Picture,
    points: Floats,
    level: Callable[[Floats, Floats], Floats],
    colour: Colour,
    width: float,
) -> None:
    """Colour each pixel by how much of it the line covers. OpenCV's smooth lines are too wide.

    The curve runs along `points`, exactly where the function `level` of x and y is zero.
    """
    rows, columns = _pixels_along(points, math.ceil(width) + _BAND_MARGIN, Box.of(picture.shape))
    x = columns.astype(float)
    y = rows.astype(float)
    step = 0.01  # pixels
    here = level(x, y)
    slope = np.hypot(level(x + step, y) - here, level(x, y + step) - here) / step
    distance = np.abs(here) / slope
    cover = np.clip((width + 1) / 2 - distance, 0, min(width, 1))[:, None]
    picture[rows, columns] = np.rint((1 - cover) * picture[rows, columns] + cover * colour)


def _pixels_along(
    points: Floats, thickness: int, frame: Box
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of a frame's pixels that a thick line through the points covers."""
    box = Box.around(points).grown(thickness).within(frame)
    band = np.zeros(box.shape, np.uint8)
    if not box.is_empty:
        in_box = np.rint(points - (box.left, box.top)).astype(np.int32)
        cv2.polylines(band, [in_box], False, 1, thickness)
    rows, columns = np.nonzero(band.view(bool))
    return rows + box.top, columns + box.left
