"""Pictures of results, as RGB arrays."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.io.pixels import Grey, to_uint8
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
_RADIUS_PER_THICKNESS = 130  # pixels of iris radius for each further pixel of a line; by eye
_FRACTION_BITS = 4  # OpenCV then draws to a sixteenth of a pixel


def overlay(grey: Grey, *eyes: Eye) -> Picture:
    """The image with each mask tinted, and the ellipses and lids drawn."""
    picture = _to_rgb(grey)
    for eye in eyes:
        _tint_masks(picture, eye.masks)
        _draw_boundaries(picture, eye)
    return picture


def errors(grey: Grey, found: Mask, truth: Mask, ellipses: list[Ellipse]) -> Picture:
    """The image with a mask's right (green), missed (blue) and extra (red) pixels.

    The labelled `ellipses` are drawn in yellow.
    """
    picture = _to_rgb(grey)
    _tint(picture, found & truth, _CORRECT_COLOUR, _CORRECT_OPACITY)
    _tint(picture, truth & ~found, _MISSED_COLOUR, _ERROR_OPACITY)
    _tint(picture, found & ~truth, _EXTRA_COLOUR, _ERROR_OPACITY)
    for ellipse in ellipses:
        _draw_ellipse(picture, ellipse, _LABEL_COLOUR, _thickness_for(ellipse))
    return picture


def _tint_masks(picture: Picture, masks: Masks) -> None:
    sclera = None
    if masks.eyeball is not None:
        sclera = masks.eyeball & ~masks.iris & ~masks.pupil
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


def _draw_boundaries(picture: Picture, eye: Eye) -> None:
    thickness = _thickness_for(eye.limbus)
    for lid in (eye.upper_lid, eye.lower_lid):
        if lid:
            _draw_line(picture, lid.over(eye.limbus, _LID_POINTS), _LID_COLOUR, thickness)
    _draw_ellipse(picture, eye.limbus, _LIMBUS_COLOUR, thickness)
    _draw_ellipse(picture, eye.pupil, _PUPIL_COLOUR, thickness)


def _to_rgb(grey: Grey) -> Picture:
    return np.asarray(cv2.cvtColor(to_uint8(grey), cv2.COLOR_GRAY2RGB), np.uint8)


def _tint(picture: Picture, mask: Mask, colour: Colour, opacity: float) -> None:
    if not mask.any():
        return
    box = Box.of_mask(mask).slices
    # Blending with a colour is an affine map of each pixel.
    blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
    tinted = cv2.transform(picture[box], blend)
    cv2.copyTo(tinted, mask[box].view(np.uint8), picture[box])


def _thickness_for(iris: Ellipse) -> int:
    return 1 + int(iris.radius / _RADIUS_PER_THICKNESS)


def _draw_ellipse(picture: Picture, ellipse: Ellipse, colour: Colour, thickness: int) -> None:
    points = ellipse.points()
    closed = np.vstack([points, points[:1]])
    _draw_line(picture, closed, colour, thickness)


def _draw_line(picture: Picture, points: Floats, colour: Colour, thickness: int) -> None:
    fixed_point = np.rint(points * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(picture, [fixed_point], False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
