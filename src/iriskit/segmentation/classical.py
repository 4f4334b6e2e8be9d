"""The views and pictures that the two engines without a network work on. Values are by trial."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey

Picture = NDArray[np.uint8]

CLOSE_SHAPE = (208, 208)  # height and width of a close view, in pixels
CLOSE_RADIUS = 64  # of the iris in it, in pixels
_OVERVIEW_PIXELS = 288 * 216  # the area of the first overview
_NOTICED_DIAMETER = 44  # pixels of an overview; an iris this large is found in it
# The smallest iris that is searched for: the larger of these two.
_MIN_DIAMETER = 80  # pixels of the image
_MAX_FRAME_TO_IRIS = 20  # the frame's longer side, in iris diameters

_GLINT_KERNEL = np.ones((9, 9), np.uint8)  # a bright spot narrower than this may be a glint
_GLINT_CONTRAST = 0.3  # above its surroundings, as a share of the picture's range
_RANGE_QUANTILES = (0.003, 0.98)  # the ends of that range


def overviews(shape: tuple[int, ...]) -> Iterator[View]:
    """The whole frame, small at first, and then larger until the smallest iris would show."""
    frame = Box.of(shape)
    scale = min(1.0, math.sqrt(_OVERVIEW_PIXELS / math.prod(frame.shape)))
    smallest_diameter = max(_MIN_DIAMETER, max(frame.shape) / _MAX_FRAME_TO_IRIS)
    final_scale = _NOTICED_DIAMETER / smallest_diameter
    while True:
        height, width = (max(1, round(side * scale)) for side in frame.shape)
        yield View.fitting(frame, (height, width))
        if scale > 0.8 * final_scale:  # a view only a little larger would show nothing new
            return
        scale = min(2 * scale, final_scale)


def close_view(limbus: Ellipse) -> View:
    """The view in which this iris is centred, and `CLOSE_RADIUS` large."""
    return View.on(limbus.centre, CLOSE_RADIUS / limbus.radius, CLOSE_SHAPE)


def prepare(grey: Grey, view: View) -> Picture:
    """A view with its glints filled in, stretched over 8 bits so that exposure does not matter."""
    picture = view.cut(grey)
    opened = cv2.morphologyEx(picture, cv2.MORPH_OPEN, _GLINT_KERNEL)
    dark, bright = np.quantile(opened[::3, ::3], _RANGE_QUANTILES).tolist()
    span = max(bright - dark, 1e-6 * abs(bright), 1e-30)  # never zero, even in a flat picture

    is_glint = picture - opened > _GLINT_CONTRAST * span
    glints = cv2.dilate(is_glint.view(np.uint8), np.ones((3, 3), np.uint8))
    np.copyto(picture, opened, where=glints.view(bool))

    stretched = np.clip((picture - dark) * (0.8 / span) + 0.06, 0, 1)  # with room at both ends
    # The root spreads out the dark tones, where a dark iris and its pupil both lie.
    return np.asarray(np.sqrt(stretched) * 255, np.uint8)
