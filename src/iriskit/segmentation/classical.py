"""What the two engines without a network share: the pictures they work on, and their masks."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.regions import Between, Scored
from iriskit.geometry.shapes import Box, Ellipse, Floats, Parabola
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.masks import Masks

Picture = NDArray[np.uint8]
CLOSE_RADIUS, CLOSE_SHAPE = 64, (208, 208)  # the iris in a close view, and that view
_OVERVIEW_PIXELS = 288 * 216
_SMALLEST_SOUGHT, _WIDEST_FRAME = 80, 20  # an iris from 80 pixels across, or 1/20 of the frame
_NOTICED = 44  # pixels across an iris in an overview


def overviews(shape: tuple[int, ...]) -> Iterator[View]:
    """The whole frame, small at first, and then larger until the smallest iris would show."""
    frame = Box.of(shape)
    scale = min(1.0, math.sqrt(_OVERVIEW_PIXELS / math.prod(frame.shape)))
    enough = _NOTICED / max(_SMALLEST_SOUGHT, max(frame.shape) / _WIDEST_FRAME)
    while True:
        height, width = (max(1, round(side * scale)) for side in frame.shape)
        yield View.fitting(frame, (height, width))
        if scale > 0.8 * enough:
            return
        scale = min(2 * scale, enough)


def close_view(limbus: Ellipse) -> View:
    return View.on(limbus.centre, CLOSE_RADIUS / limbus.radius, CLOSE_SHAPE)


def prepare(grey: Grey, view: View) -> Picture:
    """A view with its glints filled in, stretched over 8 bits so that exposure does not matter."""
    picture = view.cut(grey)
    opened = cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    dark, bright = np.quantile(opened[::3, ::3], (0.003, 0.98)).tolist()
    span = max(bright - dark, 1e-6 * abs(bright), 1e-30)
    glints = cv2.dilate((picture - opened > 0.3 * span).view(np.uint8), np.ones((3, 3), np.uint8))
    np.copyto(picture, opened, where=glints.view(bool))
    # The root spreads out the dark tones, where a dark iris and its pupil both lie.
    tones = np.sqrt(np.clip((picture - dark) * (0.8 / span) + 0.06, 0, 1))
    return np.asarray(tones * 255, np.uint8)


def assemble(
    grey: Grey,
    pupil: Ellipse,
    limbus: Ellipse,
    lids: tuple[Parabola | None, Parabola | None],
    confidence: float,
) -> Eye:
    """The eye that these outlines bound. `usable` leaves out the darkest and brightest parts."""
    view, opening = close_view(limbus), Between(*lids, limbus.bounds)
    picture, grid = view.cut(grey), Box.of(CLOSE_SHAPE).grid()
    outer, inner = (ellipse.transformed(view.matrix).reach(*grid) for ellipse in (limbus, pupil))
    ring = (outer < 0.92) & (inner > 1.15) & view.inside(grey.shape)
    clear = picture[ring & (grid[1] > 0.4 * CLOSE_SHAPE[0]) & (grid[1] < 0.68 * CLOSE_SHAPE[0])]
    low, middle, high = np.quantile(clear if len(clear) else picture, (0.1, 0.5, 0.9)).tolist()
    black = min(float(np.median(picture[inner < 1])) if (inner < 1).any() else low, low)
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.7)
    lashes: Floats = min(middle - 1.5 * (middle - low), 0.6 * middle + 0.4 * black) - smooth
    lashes[inner < 1.12] = -1e-6  # the pupil's soft edge is no lash
    glints = picture - max(middle + 4 * (high - middle), middle + 0.5 * (middle - black))
    masks = Masks(
        (grey.shape[0], grey.shape[1]),
        opening=opening,
        limbus=limbus,
        pupil=pupil,
        lashes=Scored(lashes, view),
        reflections=Scored(glints, view),
        on_iris_only=True,
    )
    return Eye(pupil, limbus, *lids, masks, confidence)
