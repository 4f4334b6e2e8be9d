"""A rough centre, springs for the pupil and the limbus, and then the lids."""

import math

import cv2
import numpy as np

from iriskit.eye import Eye, is_another
from iriskit.geometry import polar
from iriskit.geometry.shapes import Box, Ellipse, Floats, Parabola
from iriskit.io.pixels import Grey
from iriskit.segmentation import classical
from iriskit.segmentation.lids import LOWER, UPPER, fit_lid
from iriskit.segmentation.pushpull.springs import Rest, directions, pull_and_push

MIN_CONFIDENCE = 0.3
_PUPIL_RADII = 2.0 * 1.3 ** np.arange(11)  # pixels of a halved overview
_WIDEST_PUPIL = 0.95  # iris radii; beyond it, both circles have come to rest on one edge
_PLACES, _RIVAL = 3, 0.6
_SMALLEST_RADIUS = 34  # pixels; enlarged further, any dark speck has two edges
# The upper lid often hides the top of the pupil, and both lids hide the limbus but for its sides.
_PUPIL_RAYS = directions((-60, 240))
_RIGHT, _LEFT = directions((-15, 50)), directions((130, 195))
_LIMBUS_RAYS = np.concatenate([_RIGHT, _LEFT])
_LIMBUS_RATIOS = np.geomspace(1.15, 6.5, 110)  # to the pupil's radius
_PUPIL_STEP, _LIMBUS_STEP = 20, 4  # grey levels across a boundary that leave no doubt
_LID_EDGE, _LID_COLUMNS = 0.6, 24  # the least slope in grey levels a pixel, over so many columns


class PushPullEngine:
    def __call__(self, grey: Grey) -> list[Eye]:
        """Every eye in the image."""
        eyes: list[Eye] = []
        for view in classical.overviews(grey.shape):
            picture = classical.prepare(grey, view).astype(np.float32)
            spots = _dark_spots(picture)
            for contrast, spot in spots:
                is_wanted = not eyes or contrast > _RIVAL * spots[0][0]
                if is_wanted and is_another(spot.transformed(view.inverse), eyes):
                    pupil = pull_and_push(picture, spot, _PUPIL_RAYS, play=0.6, blur=0.03)
                    if pupil.agreement > 0.4 and pupil.step > 3:
                        rough = pupil.circle, _rough_limbus(picture, pupil.circle)
                        eye = _follow(grey, *(circle.transformed(view.inverse) for circle in rough))
                        eyes += [eye] if eye and is_another(eye.limbus, eyes) else []
            if eyes:
                break
        return eyes


def _dark_spots(picture: Floats) -> list[tuple[float, Ellipse]]:
    """Discs that are darker than all of their left, right and lower side; the clearest first.

    He et al. take the rough centre from a trained detector, which we do not have.
    """
    small = cv2.pyrDown(picture)
    smooth = cv2.blur(small, (3, 3))
    best, radii = np.zeros((2, *small.shape), np.float32)
    for radius in _PUPIL_RADII:
        core, side = (2 * round(share * radius) + 1 for share in (0.65, 0.25))
        far = round(1.3 * radius + 1)
        around = np.pad(cv2.blur(small, (side, side)), far, mode="edge")
        slant, (height, width) = round(0.7 * far), small.shape
        sides = [
            around[far + y : far + y + height, far + x : far + x + width]
            for x, y in ((-far, 0), (far, 0), (0, far), (-slant, slant), (slant, slant))
        ]
        inside = cv2.blur(small, (core, core))
        # A pupil is evenly dark, which an iris around one is not, and nearly the darkest thing.
        uneven = inside - cv2.erode(smooth, np.ones((core, core), np.uint8))
        contrast = (np.minimum.reduce(sides) - inside - 1.5 * uneven) * radius**0.3 / (inside - 30)
        radii[contrast > best] = radius
        np.maximum(best, contrast, out=best)
    spots = []
    for _ in range(_PLACES):
        _, height, _, (x, y) = cv2.minMaxLoc(best)
        if height > 0:
            radius = 2 * float(radii[y, x])
            spots.append((height, Ellipse(2 * x, 2 * y, radius, radius)))
            cv2.circle(best, (x, y), round(radius), (0,), cv2.FILLED)
    return spots


def _rough_limbus(picture: Floats, pupil: Ellipse) -> Ellipse:
    """From the strongest pair of rises, left and right of the pupil, that lie about as far out."""
    distances, rises = pupil.radius * _LIMBUS_RATIOS, []
    for outward in (_LEFT, _RIGHT):
        unwrapped = polar.across(picture, pupil.centre + 0 * outward, outward, distances)
        slopes = np.diff(cv2.GaussianBlur(unwrapped, (0, 0), 2.5, sigmaY=0.8))
        rise = np.sqrt(np.maximum(np.quantile(slopes, 0.35, axis=0), 0))  # a lid crosses few rays
        rises.append(rise * np.clip(np.arange(len(rise)) / 14 - 0.3, 0, 1))  # not the pupil's own
    apart = np.subtract.outer(*[np.arange(len(distances) - 1)] * 2)
    _, _, _, (right, left) = cv2.minMaxLoc(np.add.outer(*rises) * np.exp(-np.square(apart / 22)))
    radius = (distances[left] + distances[right]) / 2
    return Ellipse(pupil.x + distances[right] - radius, pupil.y, radius, radius)


def _follow(grey: Grey, pupil: Ellipse, limbus: Ellipse) -> Eye | None:
    if limbus.radius < _SMALLEST_RADIUS:
        return None
    view = classical.close_view(limbus)
    picture = classical.prepare(grey, view).astype(np.float32)
    inner = pull_and_push(picture, pupil.transformed(view.matrix), _PUPIL_RAYS, play=0.2, blur=0.02)
    outer = pull_and_push(
        picture, limbus.transformed(view.matrix), _LIMBUS_RAYS, play=0.13, blur=0.03
    )
    pupil, limbus = inner.circle, outer.circle
    # The sides of the limbus say little about its height, which is nearly the pupil's.
    limbus = Ellipse(limbus.x, (limbus.y + pupil.y) / 2, limbus.a, limbus.b)
    confidence = math.sqrt(_evidence(inner, _PUPIL_STEP) * _evidence(outer, _LIMBUS_STEP))
    # A blurred spot brightens all the way out. An iris is a level ring around an evenly dark pupil.
    ring = pupil.radius + (limbus.radius - pupil.radius) * np.array([0.25, 0.75])
    radii = np.array([0, 0.75 * pupil.radius, *ring])
    levels = polar.across(picture, pupil.centre + 0 * _LIMBUS_RAYS, _LIMBUS_RAYS, radii)
    middle, rim, near, far = np.median(levels, axis=0).tolist()
    slope = (abs(rim - middle) + abs(far - near)) / max(inner.step + outer.step, 1)
    confidence *= min(max(1.8 - 1.4 * slope, 0), 1)
    is_nested = math.dist(pupil.centre, limbus.centre) < min(0.3 * limbus.a, limbus.a - pupil.a)
    has_ring = pupil.radius < _WIDEST_PUPIL * limbus.radius
    if confidence < MIN_CONFIDENCE or not (is_nested and has_ring):
        return None
    # Lashes are dark and narrow, so the second brightest of seven pixels in a row is seldom one.
    shifted = np.array([np.roll(picture, shift, axis=1) for shift in range(-3, 4)])
    brightest, ranked = np.maximum(shifted[0], shifted[1]), np.minimum(shifted[0], shifted[1])
    for row in shifted[2:]:
        ranked, brightest = (
            np.maximum(ranked, np.minimum(brightest, row)),
            np.maximum(brightest, row),
        )
    slopes = np.abs(cv2.Sobel(cv2.GaussianBlur(ranked, (0, 0), 2.5, sigmaY=1.2), -1, 0, 1)) / 8
    slopes *= view.inside(grey.shape)
    upper, lower = (_lid(slopes, pupil, limbus, side) for side in (UPPER, LOWER))
    lids = upper and upper.to_full_size(view.matrix), lower and lower.to_full_size(view.matrix)
    pupil, limbus = pupil.transformed(view.inverse), limbus.transformed(view.inverse)
    return classical.assemble(grey, pupil, limbus, lids, confidence)


def _evidence(rest: Rest, clear_step: float) -> float:
    return rest.agreement * min(max(rest.step, 0) / clear_step, 1)


def _lid(slopes: Floats, pupil: Ellipse, limbus: Ellipse, side: int) -> Parabola | None:
    """Each column's strongest edge is a point; those that fit no typical lid are dropped."""
    span = sorted(pupil.y + side * limbus.radius * np.array([0 if side == UPPER else 0.4, 1.12]))
    box = Box.spanning(limbus.x - limbus.radius, span[0], limbus.x + limbus.radius, span[1])
    box = box.within(Box.of(slopes.shape))
    if 0 in box.shape:
        return None
    (x, y), slopes = box.grid(), slopes[box.slices]
    reach = limbus.reach(x, y)
    beyond = (y - pupil.y) * side / limbus.radius
    sought = pupil.reach(x, y) > 1 + 6 / pupil.radius
    sought &= np.abs(reach - 1) > 0.04
    # Past the lid's edge lie its lashes and its crease, whose edges are as strong.
    candidates = slopes * sought * (1.4 - beyond)
    rows = candidates.argmax(axis=0)
    level = sought & (beyond < 0.6) & (reach < 1)
    texture = float(np.median(slopes[level])) if level.any() else 0.0
    is_clear = slopes[rows, np.arange(len(rows))] > _LID_EDGE + 2.5 * texture
    (columns,) = ((candidates.max(axis=0) > 0) & is_clear).nonzero()
    points = np.column_stack([columns + box.left, rows[columns] + box.top]).astype(float)
    return fit_lid(points, np.ones(len(points)), limbus, side, _LID_COLUMNS)[0]
