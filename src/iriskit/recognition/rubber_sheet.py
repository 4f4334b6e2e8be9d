"""Daugman's rubber sheet: the iris ring, unwrapped into rows from the pupil to the limbus.

A row lies at each of `depths`, from 0 at the pupil to 1 at the limbus. Columns run from +x toward
+y.
"""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.recognition import outlines
from iriskit.recognition.camera_pattern import without_camera_pattern

RADIUS = 96  # pixels: the iris is first brought to one size, without aliasing
_SIDE = 240  # pixels of the view that holds it
_WIDE_SIDE = 288  # and of one with enough around it to show a camera's pattern
_SMOOTHING = 0.6  # pixels, against aliasing between the rows
_OVERSAMPLING = 2  # rays to a column
_DARK_AND_BRIGHT = (0.05, 0.9)  # quantiles of a view: about the pupil's grey, and the skin's


class Sheet(NamedTuple):
    texture: Floats
    cover: Floats  # how much of each cell is usable


def unwrap(
    grey: Grey,
    usable: Mask,
    pupil: Ellipse,
    limbus: Ellipse,
    depths: Floats,
    columns: int,
    zoom: int = 1,
) -> Sheet:
    """The plain rubber sheet. `zoom` keeps that many times more detail than the encoders use."""
    view = View.on(limbus.centre, zoom * RADIUS / limbus.radius, (zoom * _SIDE, zoom * _SIDE))
    inner, outer = (
        polar.rays(ellipse.transformed(view.matrix), columns * _OVERSAMPLING)[0]
        for ellipse in (pupil, limbus)
    )
    return _sampled(view.cut(grey), _cover(usable, view), inner, outer, depths)


def unwrap_corrected(
    grey: Grey, usable: Mask, pupil: Ellipse, limbus: Ellipse, depths: Floats, columns: int
) -> Sheet:
    """The sheet as it would be head on, and without the camera's pattern.

    Its texture is in units of the picture's range of greys, so that contrast can be judged.
    """
    view = View.on(limbus.centre, RADIUS / limbus.radius, (_WIDE_SIDE, _WIDE_SIDE))
    picture = view.cut(grey)
    dark, bright = np.quantile(picture[::4, ::4], _DARK_AND_BRIGHT).tolist()
    # In a picture that is nearly flat, or wholly, rounding must not be blown up into a pattern.
    least_span = max(1e-3 * float(np.ptp(picture)), 1e-4 * abs(bright), 1e-30)
    span = max(bright - dark, least_span)
    picture = without_camera_pattern((picture - dark) / span)

    foreshortening = outlines.foreshortening(pupil, limbus)
    to_frontal = outlines.stretch(-foreshortening)
    to_view = outlines.stretch(foreshortening)[:, :2]

    def points_on(outline: Ellipse) -> Floats:
        frontal = outline.transformed(view.matrix).transformed(to_frontal)
        return polar.rays(frontal, columns * _OVERSAMPLING)[0] @ to_view.T

    return _sampled(picture, _cover(usable, view), points_on(pupil), points_on(limbus), depths)


def _cover(usable: Mask, view: View) -> Floats:
    return view.cut(usable.view(np.uint8)) * view.inside(usable.shape)


def _sampled(picture: Floats, cover: Floats, inner: Floats, outer: Floats, depths: Floats) -> Sheet:
    places = inner + (outer - inner) * depths[:, None, None]

    def sample(plane: Floats) -> Floats:
        return polar.sample(plane, places).reshape(len(depths), -1, _OVERSAMPLING).mean(axis=2)

    smooth = np.asarray(cv2.GaussianBlur(picture, (0, 0), _SMOOTHING), np.float32)
    return Sheet(sample(smooth), sample(cover))
