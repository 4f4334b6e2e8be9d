"""Targets for the sighting head: where the eyes are, and what shows of each.

Whether a part shows is judged on the picture that the network gets, after every change to it.
The limits were chosen by looking at pictures on both sides of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from iriskit.eye import Side
from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.models.weights import CELL
from iriskit.training.targets import Targets, halve

State = Literal["open", "shut", "unsure"]

_LEFTNESS = {"left": 1.0, "right": 0.0}
NO_SIDE = 0.5  # the leftness of an eye without corners
# The share of the iris disc that lies between the lids. Between the two, either state will do.
_SHUT_BELOW = 0.04
_OPEN_ABOVE = 0.14
_MIN_RADIUS = 1.8  # pixels of the input; a smaller iris need not be noticed
# The spot that marks an eye, in iris radii. A shut eye's place is known less well.
_SPOT = {"open": 0.35, "shut": 0.6, "unsure": 0.8}
_MIN_SPOT = 1.1 * CELL  # pixels of the input
_DOUBT = {"open": 1.7, "shut": 2.4, "unsure": 1.7}  # spots; this near, a sighting is no mistake
# Each pair is the value below which a part does not show, and that above which it does.
_LIMBUS_IN_FRAME = (0.06, 0.25)  # shares of its outline
_PUPIL_IN_VIEW = (0.04, 0.2)  # shares of its area
_PUPIL_STEP = (0.05, 0.38)  # across its edge, in standard deviations of the picture
_EDGE_SPAN = 0.07  # iris radii to each side of the edge, where that step is measured
_RAYS = 36
_MIN_PUPIL_RADIUS = 1.2  # pixels of the targets, to measure that step


@dataclass(frozen=True)
class Mark:
    """What is known of one eye in a picture."""

    place: Ellipse  # the limbus, or else about where the iris is
    state: State = "open"
    leftness: float | None = None  # 1 for the person's left eye, 0 for the right
    pupil: Ellipse | None = None
    has_limbus: bool | None = True  # which is then `place`
    is_sized: bool = True  # whether the size of `place` is more than a rough guess

    def seen_in(self, view: View) -> Self:
        """The mark in a view's pixels. In a mirror, a left eye is a right one."""
        leftness = self.leftness
        if leftness is not None and np.linalg.det(view.matrix[:, :2]) < 0:
            leftness = 1 - leftness
        return replace(
            self,
            place=self.place.transformed(view.matrix),
            pupil=self.pupil and self.pupil.transformed(view.matrix),
            leftness=leftness,
        )


def leftness_of(side: Side | None) -> float:
    return _LEFTNESS[side] if side else NO_SIDE


def state_of(limbus: Ellipse, visible_pixels: int) -> State:
    """The state of an eye of whose iris disc so many pixels lie between the lids."""
    share = visible_pixels / (math.pi * limbus.radius**2)
    if share < _SHUT_BELOW:
        return "shut"
    return "open" if share > _OPEN_ABOVE else "unsure"


def set_sightings(targets: Targets, marks: Sequence[Mark], image: Floats, inside: Mask) -> None:
    """Add the marks, which are in the pixels of the standardised `image`, to its targets."""
    targets.set("open", 0)
    targets.set("shut", 0)
    half = View(np.eye(2, 3), (image.shape[0], image.shape[1])).halved()
    for mark in marks:
        _set_sighting(targets, mark.seen_in(half), halve(image), inside[::2, ::2])


def _set_sighting(targets: Targets, mark: Mark, image: Floats, inside: Mask) -> None:
    """All is in the pixels of the targets, which are half as many each way as the input's."""
    x, y = Box.of(targets.shape).grid()
    radius = mark.place.radius
    distance = np.hypot(x - mark.place.x, y - mark.place.y)
    spot = max(_SPOT[mark.state] * radius, _MIN_SPOT / 2)
    is_near = distance < _DOUBT[mark.state] * spot
    is_on_frame = bool((inside & (distance < max(0.2 * radius, 1))).any())
    if mark.state == "unsure" or not is_on_frame or radius < _MIN_RADIUS / 2:
        for plane in ("open", "shut"):
            targets.forget(plane, is_near | (distance < 1.2 * radius))
        return

    targets.forget(mark.state, is_near)
    targets.set(mark.state, 1, distance < spot)
    is_on_spot = distance < 1.25 * spot
    facts = {"left": mark.leftness}
    if mark.is_sized:
        facts["log_radius"] = math.log(2 * radius / CELL)
    if mark.state == "open":
        facts["limbus_shows"] = _limbus_shows(mark, inside)
        facts["pupil_shows"] = _pupil_shows(targets, mark, image, inside)
    for plane, value in facts.items():
        if value is not None:
            targets.set(plane, value, is_on_spot)


def _verdict(value: float, limits: tuple[float, float]) -> bool | None:
    low, high = limits
    return None if low <= value <= high else value > high


def _limbus_shows(mark: Mark, inside: Mask) -> bool | None:
    if not mark.has_limbus:
        return mark.has_limbus
    points = np.rint(mark.place.points(48)).astype(int)
    x, y = points[((points >= 0) & (points < inside.shape[::-1])).all(axis=1)].T
    return _verdict(np.count_nonzero(inside[y, x]) / len(points), _LIMBUS_IN_FRAME)


def _pupil_shows(targets: Targets, mark: Mark, image: Floats, inside: Mask) -> float | None:
    """From 0 to 1. Where no edge shows at all, the targets forget where the pupil is."""
    pupil = mark.pupil
    if pupil is None or pupil.radius < _MIN_PUPIL_RADIUS:
        return None
    grid = Box.of(targets.shape).grid()
    reach = pupil.reach(*grid)
    is_open = inside & (targets["background"] < 0.5)
    in_view = np.count_nonzero(is_open & (reach < 1)) / (math.pi * pupil.radius**2)
    if not (is_in_view := _verdict(in_view, _PUPIL_IN_VIEW)):
        return is_in_view

    is_clear = is_open & (targets["eyelashes"] < 0.5) & (targets["reflections"] < 0.5)
    step = _step(image, is_clear, mark, pupil)
    if step is None:
        return None
    low, high = _PUPIL_STEP
    shows = min(max((step - low) / (high - low), 0), 1)
    if step < low:
        targets.forget_pupil(reach < 1.6)
    return shows


def _step(image: Floats, is_clear: Mask, mark: Mark, pupil: Ellipse) -> float | None:
    """The step in tone that two thirds of the pupil's clear edge have, up or down."""
    points, outward = polar.rays(pupil, _RAYS)
    span = min(max(_EDGE_SPAN * mark.place.radius, 1), 0.6 * pupil.radius)
    within = points - span * outward
    around = points + span * outward
    clear = is_clear.astype(np.float32)
    is_used = np.minimum(polar.sample(clear, within), polar.sample(clear, around)) > 0.9
    if np.count_nonzero(is_used) < _RAYS / 6:
        return None
    steps = np.sort((polar.sample(image, around) - polar.sample(image, within))[is_used])
    third = len(steps) // 3
    return float(max(steps[third], -steps[-1 - third]))
