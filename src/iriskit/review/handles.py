"""Where an outline can be gripped, and what dragging or tracing makes of it."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from iriskit.geometry.fitting import fit_ellipse, fit_parabola
from iriskit.geometry.shapes import Ellipse, Floats, Parabola

Shape: TypeAlias = Ellipse | Parabola

LEAST_AXIS = 0.5  # pixels
_MOVES = 4  # the handle that moves an ellipse, after the four ends of its axes
_LID_POINTS = 33
_ELLIPSE_POINTS = 96
_TRACED_POINTS = 64  # evenly along a stroke, so that its slow parts weigh no more


def outline_of(shape: Shape, place: Ellipse) -> Floats:
    """The line to draw. `place` is the eye's."""
    if isinstance(shape, Parabola):
        return shape.over(place, _LID_POINTS)
    points = shape.points(_ELLIPSE_POINTS)
    return np.vstack([points, points[:1]])


def handles_of(shape: Shape, place: Ellipse) -> Floats:
    if isinstance(shape, Parabola):
        return shape.over(place, 3)
    # The last lies on the outline too: in the middle, the pupil's would cover the limbus's.
    return shape.points(8)[[0, 2, 4, 6, 1]]


def dragged(shape: Shape, place: Ellipse, handle: int, to: Floats) -> Shape | None:
    """None where the handles describe no shape."""
    handles = handles_of(shape, place)
    if isinstance(shape, Parabola):
        handles[handle] = to
        twice = np.repeat(handles, 2, axis=0)  # a fit needs five points
        return fit_parabola(twice, shape.angle)
    if handle == _MOVES:
        dx, dy = to - handles[_MOVES]
        return replace(shape, x=shape.x + dx, y=shape.y + dy)
    # The axis's other end stays, so a side that is right already is not disturbed.
    other_end = handles[(handle + 2) % 4]
    x, y = (to + other_end) / 2
    dx, dy = to - other_end
    semi_axis = max(math.hypot(dx, dy) / 2, LEAST_AXIS)
    other_semi_axis = shape.a if handle % 2 else shape.b
    return Ellipse(x, y, semi_axis, other_semi_axis, math.atan2(dy, dx))


def traced_ellipse(stroke: Floats) -> Ellipse | None:
    return fit_ellipse(_evenly(stroke))


def traced_lid(stroke: Floats) -> Parabola | None:
    """It is tilted as the line between the stroke's ends."""
    left, right = sorted([stroke[0].tolist(), stroke[-1].tolist()])
    return fit_parabola(_evenly(stroke), math.atan2(right[1] - left[1], right[0] - left[0]))


def _evenly(stroke: Floats) -> Floats:
    steps = np.linalg.norm(np.diff(stroke, axis=0, prepend=stroke[:1]), axis=1)
    along = np.cumsum(steps)
    wanted = np.linspace(0, along[-1], _TRACED_POINTS)
    return np.stack([np.interp(wanted, along, values) for values in stroke.T], axis=1)
