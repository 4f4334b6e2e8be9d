"""A rough centre, springs for the pupil and the limbus, and then the lids. Values are by trial."""

import math

import numpy as np

from iriskit.eye import Eye, is_another_eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import classical, thresholds
from iriskit.segmentation.classical_masks import masks_within
from iriskit.segmentation.iris_ring import is_pupil_in_iris
from iriskit.segmentation.pushpull.lids import find_lids
from iriskit.segmentation.pushpull.search import dark_spots, rough_limbus
from iriskit.segmentation.pushpull.springs import (
    LIMBUS_RAYS,
    PUPIL_RAYS,
    Equilibrium,
    pull_and_push,
)

_RIVAL_SHARE = 0.6  # of the clearest spot's contrast; once an eye is found, a spot needs as much
# What a pupil must show in an overview, to be worth a close view.
_MIN_ROUGH_AGREEMENT = 0.4  # share of the springs
_MIN_ROUGH_STEP = 3  # grey levels
_MIN_RADIUS = 34  # pixels of the image; enlarged further, any dark speck has two edges
_MAX_PUPIL_RADIUS = 0.95  # iris radii; beyond it, both circles have come to rest on one edge
_MAX_PUPIL_OFFSET = 0.3  # iris radii between the two centres
# Grey levels across a boundary that leave no doubt.
_CLEAR_PUPIL_STEP = 20
_CLEAR_LIMBUS_STEP = 4


class PushPullEngine:
    """Call it with a grey image for its eyes."""

    def __call__(self, grey: Grey) -> list[Eye]:
        for view in classical.overviews(grey.shape):
            if eyes := _eyes_in(grey, view):
                return eyes
        return []


def _eyes_in(grey: Grey, overview: View) -> list[Eye]:
    picture = classical.prepare(grey, overview).astype(np.float32)
    spots = dark_spots(picture)
    eyes: list[Eye] = []
    for spot in spots:
        if eyes and spot.contrast <= _RIVAL_SHARE * spots[0].contrast:
            continue
        if not is_another_eye(spot.circle.transformed(overview.inverse), eyes):
            continue
        springs = pull_and_push(picture, spot.circle, PUPIL_RAYS, search_range=0.6, blur=0.03)
        if springs.agreement > _MIN_ROUGH_AGREEMENT and springs.step > _MIN_ROUGH_STEP:
            pupil = springs.circle.transformed(overview.inverse)
            limbus = rough_limbus(picture, springs.circle).transformed(overview.inverse)
            eye = _eye_at(grey, pupil, limbus)
            if eye and is_another_eye(eye.place, eyes):
                eyes.append(eye)
    return eyes


def _eye_at(grey: Grey, pupil: Ellipse, limbus: Ellipse) -> Eye | None:
    """The eye at two rough circles of the image, measured in a close view."""
    if limbus.radius < _MIN_RADIUS:
        return None
    view = classical.close_view(limbus)
    picture = classical.prepare(grey, view).astype(np.float32)
    pupil, limbus, confidence = _fit_circles(
        picture, pupil.transformed(view.matrix), limbus.transformed(view.matrix)
    )
    if confidence < thresholds.PUSHPULL_MIN_CONFIDENCE or not _form_a_ring(pupil, limbus):
        return None
    upper, lower = find_lids(picture, view.inside(grey.shape), pupil, limbus)

    pupil = pupil.transformed(view.inverse)
    limbus = limbus.transformed(view.inverse)
    if not is_pupil_in_iris(grey, pupil, limbus):
        return None
    upper = upper and upper.to_full_size(view.matrix)
    lower = lower and lower.to_full_size(view.matrix)
    masks = masks_within(grey, pupil, limbus, upper, lower)
    return Eye(pupil, limbus, upper, lower, masks, confidence)


def _fit_circles(
    picture: Floats, pupil: Ellipse, limbus: Ellipse
) -> tuple[Ellipse, Ellipse, float]:
    """The pupil and the limbus where their springs come to rest, and the confidence in them."""
    inner = pull_and_push(picture, pupil, PUPIL_RAYS, search_range=0.2, blur=0.02)
    outer = pull_and_push(picture, limbus, LIMBUS_RAYS, search_range=0.13, blur=0.03)
    pupil = inner.circle
    # The sides of the limbus say little about its height, which is nearly the pupil's.
    limbus = Ellipse(outer.circle.x, (outer.circle.y + pupil.y) / 2, outer.circle.a, outer.circle.b)
    evidence = math.sqrt(_evidence(inner, _CLEAR_PUPIL_STEP) * _evidence(outer, _CLEAR_LIMBUS_STEP))
    return pupil, limbus, evidence * _flatness(picture, pupil, limbus, inner.step + outer.step)


def _evidence(springs: Equilibrium, clear_step: float) -> float:
    """From 0 to 1, for springs that all agree on a clear step."""
    return springs.agreement * min(max(springs.step, 0) / clear_step, 1)


def _flatness(picture: Floats, pupil: Ellipse, limbus: Ellipse, both_steps: float) -> float:
    """1 where the brightness changes only at the two boundaries, falling to 0 for a steady slope.

    A blurred spot brightens all the way out. An iris is a level ring around an evenly dark pupil.
    """
    in_iris = pupil.radius + (limbus.radius - pupil.radius) * np.array([0.25, 0.75])
    radii = np.array([0, 0.75 * pupil.radius, *in_iris])
    levels = polar.sample_rays(picture, np.array([pupil.centre]), LIMBUS_RAYS, radii)
    pupil_centre, pupil_rim, inner_iris, outer_iris = np.median(levels, axis=0).tolist()
    slope = (abs(pupil_rim - pupil_centre) + abs(outer_iris - inner_iris)) / max(both_steps, 1)
    return min(max(1.8 - 1.4 * slope, 0), 1)


def _form_a_ring(pupil: Ellipse, limbus: Ellipse) -> bool:
    max_offset = min(_MAX_PUPIL_OFFSET * limbus.a, limbus.a - pupil.a)
    is_nested = math.dist(pupil.centre, limbus.centre) < max_offset
    return is_nested and pupil.radius < _MAX_PUPIL_RADIUS * limbus.radius
