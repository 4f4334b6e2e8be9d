"""Pictures of results, as RGB arrays."""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.io.pixels import Grey, to_uint8
from iriskit.masks import COLOURS

Picture = NDArray[np.uint8]
_LID, _LIMBUS, _PUPIL = (255, 225, 90), (120, 255, 205), (205, 185, 255)
_RIGHT, _MISSED, _EXTRA = (0, 200, 140), (60, 120, 255), (255, 70, 40)
_SHIFT = 4  # OpenCV draws to a sixteenth of a pixel


def overlay(grey: Grey, *eyes: Eye) -> Picture:
    """The image with each mask tinted, and the ellipses and lids drawn."""
    picture = _colour(grey)
    for eye in eyes:
        _paint(picture, eye)
    return picture


def _paint(picture: Picture, eye: Eye) -> None:
    masks = eye.masks
    if masks.eyeball is not None:
        _tint(picture, masks.eyeball & ~masks.iris & ~masks.pupil, COLOURS["sclera"], 0.22)
    _tint(picture, masks.usable, COLOURS["iris"], 0.25)
    _tint(picture, masks.pupil, COLOURS["pupil"], 0.35)
    for name, opacity in (("eyelashes", 0.45), ("reflections", 0.7)):
        if (mask := getattr(masks, name)) is not None:
            _tint(picture, mask, COLOURS[name], opacity)
    limbus = eye.limbus
    for lid in filter(None, (eye.upper_lid, eye.lower_lid)):
        _line(picture, lid.over(limbus, 48), _LID, limbus)
    _outline(picture, limbus, _LIMBUS, limbus)
    _outline(picture, eye.pupil, _PUPIL, limbus)


def errors(grey: Grey, found: Mask, truth: Mask, ellipses: list[Ellipse]) -> Picture:
    """The image with a mask's right (green), missed (blue) and extra (red) pixels.

    The labelled `ellipses` are drawn in yellow.
    """
    picture = _colour(grey)
    _tint(picture, found & truth, _RIGHT, 0.2)
    _tint(picture, truth & ~found, _MISSED, 0.7)
    _tint(picture, found & ~truth, _EXTRA, 0.7)
    for ellipse in ellipses:
        _outline(picture, ellipse, _LID, ellipse)
    return picture


def _colour(grey: Grey) -> Picture:
    return np.asarray(cv2.cvtColor(to_uint8(grey), cv2.COLOR_GRAY2RGB), np.uint8)


def _tint(picture: Picture, mask: Mask, colour: tuple[int, int, int], opacity: float) -> None:
    if mask.any():
        part = Box.of_mask(mask).slices
        blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(colour, opacity)])
        cv2.copyTo(cv2.transform(picture[part], blend), mask[part].view(np.uint8), picture[part])


def _outline(
    picture: Picture, ellipse: Ellipse, colour: tuple[int, int, int], iris: Ellipse
) -> None:
    points = ellipse.points()
    _line(picture, np.vstack([points, points[:1]]), colour, iris)


def _line(picture: Picture, points: Floats, colour: tuple[int, int, int], iris: Ellipse) -> None:
    fixed = np.rint(points * 2**_SHIFT).astype(np.int32)
    cv2.polylines(picture, [fixed], False, colour, 1 + int(iris.radius / 130), cv2.LINE_AA, _SHIFT)
