"""Turn an image's partial labels into targets for a view of it.

A target says what each plane holds and where that is known. Besides the labels themselves, it
holds what follows from them with certainty. Without that, a set that labels only the iris would
leave the network free to put anything in the other maps.
"""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.geometry.pieces import outlines
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.training.planes import PLANES

_RAYS = 72
_EYE_REACH = (4.2, 2.6)  # no opening lies further across or up and down from the iris, in radii


@dataclass
class Targets:
    """For each plane, soft values from 0 to 1 and the pixels at which they are known."""

    shape: tuple[int, int]
    values: Floats = field(init=False)
    known: Mask = field(init=False)

    def __post_init__(self) -> None:
        self.values = np.zeros((len(PLANES), *self.shape), np.float32)
        self.known = np.zeros((len(PLANES), *self.shape), bool)

    def __getitem__(self, plane: str) -> Floats:
        return np.asarray(self.values[PLANES.index(plane)])

    def set(self, plane: str, value: Floats | float, where: Mask | bool = True) -> None:
        np.copyto(self[plane], value, where=where)
        self.known[PLANES.index(plane)] |= where

    def forget(self, plane: str, where: Mask) -> None:
        self.known[PLANES.index(plane)] &= ~where

    def clear(self, where: Mask | bool = True) -> None:
        """Say that no part of an eye lies here."""
        for plane in PLANES:
            self.set(plane, float(plane == "background"), where)

    def cover(self, plane: str, cover: Floats) -> None:
        """Account for lashes or reflections drawn over the picture."""
        self.set(plane, np.maximum(self[plane], cover), cover > 0.2)
        self.values[PLANES.index("usable")] *= 1 - cover


@dataclass(frozen=True, eq=False)
class Outline:
    """The labelled iris of an image: the convex hull of its visible part, and its whole disc."""

    hull: Floats  # (n, 2); empty where no mask shows the iris
    limbus: Ellipse
    is_whole: bool  # whether `limbus` is labelled, or enough is seen to trust the enclosing circle


def outline_of(labelled: Labelled) -> Outline | None:
    """None where nothing says where an iris is."""
    hull = np.empty((0, 2), np.float32)
    mask = labelled.masks.get("iris", labelled.masks.get("usable"))
    if mask is not None and mask.any():
        contours = outlines(mask)
        largest = max(map(cv2.contourArea, contours))
        pieces = [contour for contour in contours if cv2.contourArea(contour) >= 0.05 * largest]
        hull = cv2.convexHull(np.concatenate(pieces))[:, 0].astype(np.float32)
    if labelled.limbus:
        return Outline(hull, labelled.limbus, is_whole=True)
    if len(hull) < 3:
        return Outline(hull, labelled.near, is_whole=False) if labelled.near else None
    (x, y), radius = cv2.minEnclosingCircle(hull)
    is_whole = cv2.contourArea(hull) > 0.62 * math.pi * radius**2
    return Outline(hull, Ellipse(x, y, radius + 0.5, radius + 0.5), is_whole)


def halve(picture: Floats) -> Floats:
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def make_targets(
    labelled: Labelled, outline: Outline | None, view: View, picture: Floats
) -> Targets:
    """Targets at half the resolution of `view`, whose pixels are `picture` (0 to 1)."""
    half = view.halved()
    targets = Targets(half.shape)
    masks: dict[str, Floats] = {
        name: halve(view.cut(mask.view(np.uint8) * np.uint8(255))) / 255
        if mask.any()
        else np.zeros(half.shape, np.float32)
        for name, mask in labelled.masks.items()
    }
    if outline:
        _rule_out_noise(targets, picture, outline.limbus.radius * view.scale)
    if outline and len(outline.hull) >= 3:
        _infer_from_outline(targets, outline, half, masks)
    elif "iris" in masks or "usable" in masks:
        targets.set("limbus_disc", 0)
        targets.set("pupil_disc", 0)
    for name in ("iris", "pupil", "usable", "eyelashes", "reflections"):
        if name in masks:
            targets.set(name, masks[name])
    if "eyeball" in masks:
        targets.set("background", 1 - masks["eyeball"])
        if "iris" in masks and "pupil" in masks:
            targets.set("sclera", np.clip(masks["eyeball"] - masks["iris"] - masks["pupil"], 0, 1))
    grid = Box.of(half.shape).grid()
    for plane, ellipse in (("limbus_disc", labelled.limbus), ("pupil_disc", labelled.pupil)):
        if ellipse:
            seen = ellipse.transformed(half.matrix)
            targets.set(plane, np.clip((1 - seen.reach(*grid)) * seen.radius + 0.5, 0, 1))
    # Labellers leave out a pupil that they cannot make out in a dark iris.
    is_left_out = "pupil" in masks and not labelled.pupil and not labelled.masks["pupil"].any()
    if outline and len(outline.hull) and (is_left_out or labelled.iris_is_disc):
        middle = outline.limbus.transformed(half.matrix).reach(*grid) < 0.8
        for plane in ("iris", "pupil", "pupil_disc"):
            targets.forget(plane, middle)
    return targets


def _rule_out_noise(targets: Targets, picture: Floats, radius: float) -> None:
    """A pixel no darker than its surroundings is no lash, and one no brighter is no reflection."""
    smooth = cv2.blur(picture, (2, 2), anchor=(0, 0))[::2, ::2]
    for plane, operation, span, contrast in (
        ("eyelashes", cv2.MORPH_BLACKHAT, 0.1, 0.06),
        ("reflections", cv2.MORPH_TOPHAT, 0.2, 0.25),
    ):
        side = 2 * max(1, round(span * radius / 2)) + 1
        relief = cv2.morphologyEx(smooth, operation, np.ones((side, side), np.uint8))
        targets.set(plane, 0, relief < contrast * (smooth + 0.05))


def _infer_from_outline(
    targets: Targets, outline: Outline, view: View, masks: dict[str, Floats]
) -> None:
    """What an iris mask implies for the opening and the two discs.

    The opening is convex, so skin lies all along a ray that has crossed a lid. Where a sideways
    ray reaches the limbus instead, sclera lies just beyond.
    """
    u, v = Box.of(view.shape).grid()
    (a, b, c), (d, e, f) = view.inverse.tolist()
    x, y = a * u + b * v + c, d * u + e * v + f
    limbus, radius = outline.limbus, outline.limbus.radius
    origin = (outline.hull.min(axis=0) + outline.hull.max(axis=0)) / 2
    angles = (np.arange(_RAYS) + 0.5) * (2 * math.pi / _RAYS)
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    lengths = _distance_to_hull(outline.hull - origin, rays)
    distance, angle = cv2.cartToPolar(x - origin[0], y - origin[1])
    ray = (angle * (_RAYS / (2 * math.pi))).astype(int) % _RAYS
    beyond = (distance - lengths[ray]) / radius
    reach = limbus.reach(x, y)

    far = np.hypot((x - limbus.x) / _EYE_REACH[0], (y - limbus.y) / _EYE_REACH[1]) > radius
    targets.clear(far)
    targets.set("background", 0, beyond < -0.15)
    targets.set("limbus_disc", 1, beyond < -0.1)
    targets.set("limbus_disc", 0, reach > (1.15 if outline.is_whole else 1.8))
    targets.set("pupil_disc", 0, reach > (0.95 if outline.is_whole else 1.5))
    if outline.is_whole:
        # Lashes seldom reach the lower half of the iris, and its crypts must not pass for them.
        targets.set("eyelashes", 0, (beyond < -0.12) & (y > limbus.y + 0.1 * radius))
        targets.set("limbus_disc", 1, reach < 0.82)
        ends = limbus.reach(*(origin + rays * lengths[:, None]).T)
        on_limbus = np.min([np.roll(ends, shift) for shift in range(-3, 4)], axis=0) > 0.94
        sideways = np.abs(rays[:, 1]) < 0.65
        targets.set("background", 0, (on_limbus & sideways)[ray] & (beyond < 0.18))
        margin = 0.12 if "iris" in masks else 0.35  # `usable` may end at lashes, short of the lid
        targets.set("background", 1, (ends < 0.86)[ray] & (beyond > margin) & (reach > 1))


def _distance_to_hull(hull: Floats, rays: Floats) -> Floats:
    """How far unit rays run from (0, 0) before they leave a convex polygon around it."""
    sides = np.roll(hull, -1, axis=0) - hull
    normals = np.stack([sides[:, 1], -sides[:, 0]], axis=1)
    offsets = (normals * hull).sum(axis=1)
    closeness = rays @ normals.T / np.where(offsets == 0, 1e-6, offsets)
    return np.asarray(1 / np.maximum(closeness.max(axis=1), 1e-6))
