"""Turn an image's partial labels into targets for a view of it.

A target says what each plane holds and where that is known. Besides the labels themselves, it
holds what follows from them with certainty. Without that, a set that labels only the iris would
leave the network free to put anything in the other maps. The margins of these inferences are in
iris radii, and were chosen by trial.
"""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.geometry.pieces import outlines
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.masks import IRIS, LASH, REFLECTION, classes_of
from iriskit.training.planes import GEOMETRY, PLANES, TARGETS
from iriskit.training.teacher import Guess

_RAYS = 72  # from the middle of the iris, one every 5 degrees
# Iris radii from the iris that no opening goes past, however far the eye is turned.
_OPENING_REACH_X = 4.2
_OPENING_REACH_Y = 2.6
_SPECK = 0.05  # a piece of a mask under this share of the largest one's area is a slip of the pen
_WHOLE_SHARE = 0.62  # a hull that fills this much of its enclosing circle fixes the limbus
_CONTRADICTION = 0.2  # a gap between a teacher and a label from which the teacher is dropped


@dataclass
class Targets:
    """For each plane, soft values from 0 to 1 and the pixels at which they are known."""

    shape: tuple[int, int]
    values: Floats = field(init=False)
    known: Mask = field(init=False)

    def __post_init__(self) -> None:
        self.values = np.zeros((len(TARGETS), *self.shape), np.float32)
        self.known = np.zeros((len(TARGETS), *self.shape), bool)

    def __getitem__(self, plane: str) -> Floats:
        return np.asarray(self.values[TARGETS.index(plane)])

    def is_known(self, plane: str) -> Mask:
        return np.asarray(self.known[TARGETS.index(plane)])

    def set(self, plane: str, value: Floats | float, where: Mask | bool = True) -> None:
        np.copyto(self[plane], value, where=where)
        self.known[TARGETS.index(plane)] |= where

    def forget(self, plane: str, where: Mask) -> None:
        self.known[TARGETS.index(plane)] &= ~where

    def forget_pupil(self, where: Mask) -> None:
        """Forget every plane that tells the pupil from the iris."""
        for plane in ("iris", "pupil", "pupil_disc", "usable"):
            self.forget(plane, where)

    def keep_only(self, where: Mask) -> None:
        """Forget every plane elsewhere."""
        self.known &= where

    def clear(self, where: Mask | bool = True) -> None:
        """Say that no part of an eye lies here."""
        for plane in PLANES:
            self.set(plane, float(plane == "background"), where)

    def cover(self, plane: str, cover: Floats) -> None:
        """Account for lashes or reflections drawn over the picture."""
        self.set(plane, np.maximum(self[plane], cover), cover > 0.2)
        self.values[TARGETS.index("usable")] *= 1 - cover


@dataclass(frozen=True, eq=False)
class Outline:
    """The labelled iris of an image: the convex hull of its visible part, and its whole disc."""

    hull: Floats  # (n, 2); empty where no mask shows the iris
    limbus: Ellipse
    is_whole: bool  # whether `limbus` is labelled, or enough is seen to trust the enclosing circle

    @property
    def has_area(self) -> bool:
        return len(self.hull) >= 3

    def limbus_in(self, view: View) -> Ellipse:
        return self.limbus.transformed(view.matrix)


def outline_of(labelled: Labelled, guess: Guess | None = None) -> Outline | None:
    """None where nothing says where an iris is."""
    iris = labelled.masks.get("iris", labelled.masks.get("usable"))
    if iris is None and guess and guess.limbus:
        iris = classes_of(guess.labels) >= IRIS
    hull = _hull(iris)
    if limbus := labelled.limbus or (guess and guess.limbus):
        return Outline(hull, limbus, is_whole=True)
    if len(hull) < 3:
        return Outline(hull, labelled.near, is_whole=False) if labelled.near else None
    (x, y), radius = cv2.minEnclosingCircle(hull)
    is_whole = cv2.contourArea(hull) > _WHOLE_SHARE * math.pi * radius**2
    return Outline(hull, Ellipse(x, y, radius + 0.5, radius + 0.5), is_whole)


def _hull(mask: Mask | None) -> Floats:
    """The (n, 2) corners of a mask's convex hull, without its specks."""
    if mask is None or not mask.any():
        return np.empty((0, 2), np.float32)
    contours = outlines(mask)
    largest = max(map(cv2.contourArea, contours))
    pieces = [contour for contour in contours if cv2.contourArea(contour) >= _SPECK * largest]
    return cv2.convexHull(np.concatenate(pieces))[:, 0].astype(np.float32)


def halve(picture: Floats) -> Floats:
    return np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def as_target(mask: Mask) -> Floats:
    """A mask of a view, at the resolution of the targets."""
    return halve(mask.astype(np.float32))


def make_targets(
    labelled: Labelled, outline: Outline | None, guess: Guess | None, view: View, picture: Floats
) -> Targets:
    """Targets at half the resolution of `view`, whose pixels are `picture` (0 to 1)."""
    half = view.halved()
    targets = Targets(half.shape)
    masks = {name: _soft_mask(mask, view) for name, mask in labelled.masks.items()}
    # What is guessed or inferred comes first, so that the labels themselves overwrite it.
    if guess:
        _set_guess(targets, guess, labelled, view)
        _drop_contradicted(targets, masks)
    elif outline:
        _rule_out_noise(targets, picture, outline.limbus.radius * view.scale)
    if "iris" in masks or "usable" in masks:
        if not (outline and outline.has_area):  # labelled, and empty
            targets.set("limbus_disc", 0)
            targets.set("pupil_disc", 0)
        elif not ("eyeball" in masks and labelled.limbus):  # which leave nothing to infer
            _infer_from_outline(targets, outline, half, ends_at_lids="iris" in masks)
    _set_masks(targets, masks)
    _set_discs(targets, labelled.limbus, labelled.pupil, half)
    if outline and len(outline.hull) and _pupil_is_left_out(labelled):
        middle = outline.limbus_in(half).reach(*Box.of(half.shape).grid()) < 0.8
        targets.forget_pupil(middle)
    return targets


def targets_of_masks(masks: dict[str, Mask], view: View) -> Targets:
    """The masks alone, without inferences, as those assume that there is one eye."""
    targets = Targets(view.halved().shape)
    _set_masks(targets, {name: _soft_mask(mask, view) for name, mask in masks.items()})
    return targets


def _set_guess(targets: Targets, guess: Guess, labelled: Labelled, view: View) -> None:
    """Every plane as the teacher saw it, but with the labelled ellipses in place of its own."""
    warped = cv2.warpAffine(
        guess.labels,
        view.matrix,
        view.shape[::-1],
        flags=cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    labels = np.asarray(warped, np.uint8)
    opening = as_target(classes_of(labels) > 0)
    lashes = as_target(labels & LASH > 0)
    reflections = as_target(labels & REFLECTION > 0)
    limbus = labelled.limbus or guess.limbus
    pupil = labelled.pupil or guess.pupil
    _set_discs(targets, limbus, pupil, view.halved())
    targets.set("eyelashes", lashes)
    targets.set("reflections", reflections)
    if limbus is None:
        return
    visible_disc = opening * targets["limbus_disc"]
    targets.set("background", 1 - opening)
    targets.set("sclera", opening - visible_disc)
    is_sure = True if pupil else visible_disc == 0
    visible_pupil = visible_disc * targets["pupil_disc"]
    iris = visible_disc - visible_pupil
    targets.set("pupil", visible_pupil, is_sure)
    targets.set("iris", iris, is_sure)
    targets.set("usable", iris * (1 - lashes) * (1 - reflections), is_sure)


def _drop_contradicted(targets: Targets, masks: dict[str, Floats]) -> None:
    """Where the teacher contradicts a label, its other planes would outvote that label."""
    for name in masks.keys() & GEOMETRY:
        targets.keep_only(np.abs(targets[name] - masks[name]) < _CONTRADICTION)


def _set_masks(targets: Targets, masks: dict[str, Floats]) -> None:
    for name in ("iris", "pupil", "usable", "eyelashes", "reflections"):
        if name in masks:
            targets.set(name, masks[name])
    if "eyeball" in masks:
        targets.set("background", 1 - masks["eyeball"])
        if "iris" in masks and "pupil" in masks:
            targets.set("sclera", np.clip(masks["eyeball"] - masks["iris"] - masks["pupil"], 0, 1))


def _soft_mask(mask: Mask, view: View) -> Floats:
    """How much of each pixel of the halved view a mask of the image covers."""
    if not mask.any():
        return np.zeros(view.halved().shape, np.float32)
    return halve(view.cut(mask.view(np.uint8) * np.uint8(255))) / 255


def _set_discs(targets: Targets, limbus: Ellipse | None, pupil: Ellipse | None, half: View) -> None:
    grid = Box.of(half.shape).grid()
    for plane, ellipse in (("limbus_disc", limbus), ("pupil_disc", pupil)):
        if ellipse:
            seen = ellipse.transformed(half.matrix)
            depth = (1 - seen.reach(*grid)) * seen.radius  # pixels inside the outline
            targets.set(plane, np.clip(depth + 0.5, 0, 1))


def _pupil_is_left_out(labelled: Labelled) -> bool:
    """Labellers leave out a pupil that they cannot make out in a dark iris."""
    if "pupil" in labelled.masks:
        return not labelled.pupil and not labelled.masks["pupil"].any()
    return labelled.iris_is_disc


def _rule_out_noise(targets: Targets, picture: Floats, radius: float) -> None:
    """A pixel no darker than its surroundings is no lash, and one no brighter is no reflection."""
    smooth = cv2.blur(picture, (2, 2), anchor=(0, 0))[::2, ::2]

    def is_flat(operation: int, *, span: float, contrast: float) -> Mask:
        side = 2 * max(1, round(span * radius / 2)) + 1
        relief = cv2.morphologyEx(smooth, operation, np.ones((side, side), np.uint8))
        return relief < contrast * (smooth + 0.05)

    targets.set("eyelashes", 0, is_flat(cv2.MORPH_BLACKHAT, span=0.1, contrast=0.06))
    targets.set("reflections", 0, is_flat(cv2.MORPH_TOPHAT, span=0.2, contrast=0.25))


def _infer_from_outline(
    targets: Targets, outline: Outline, half: View, *, ends_at_lids: bool
) -> None:
    """What an iris mask implies for the opening and the two discs.

    The opening is convex, so skin lies all along a ray that has crossed a lid. Where a sideways
    ray reaches the limbus instead, sclera lies just beyond. An `iris` mask ends at the lids, but
    `usable` may end at lashes, short of them.
    """
    limbus = outline.limbus
    radius = limbus.radius
    x, y = _image_grid(half)
    origin = (outline.hull.min(axis=0) + outline.hull.max(axis=0)) / 2
    angles = (np.arange(_RAYS) + 0.5) * (2 * math.pi / _RAYS)
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    lengths = _distance_to_hull(outline.hull - origin, rays)
    distance, angle = cv2.cartToPolar(x - origin[0], y - origin[1])
    ray_of_pixel = (angle * (_RAYS / (2 * math.pi))).astype(int) % _RAYS
    past_hull = (distance - lengths[ray_of_pixel]) / radius
    reach = limbus.reach(x, y)

    far = np.hypot((x - limbus.x) / _OPENING_REACH_X, (y - limbus.y) / _OPENING_REACH_Y) > radius
    targets.clear(far)
    targets.set("background", 0, past_hull < -0.15)
    targets.set("limbus_disc", 1, past_hull < -0.1)
    if not outline.is_whole:  # the true limbus may lie well outside the circle
        targets.set("limbus_disc", 0, reach > 1.8)
        targets.set("pupil_disc", 0, reach > 1.5)
        return
    targets.set("limbus_disc", 0, reach > 1.15)
    targets.set("pupil_disc", 0, reach > 0.95)
    targets.set("limbus_disc", 1, reach < 0.82)
    # Lashes seldom reach the lower half of the iris, and its crypts must not pass for them.
    targets.set("eyelashes", 0, (past_hull < -0.12) & (y > limbus.y + 0.1 * radius))

    ray_ends = origin + rays * lengths[:, None]
    end_reach = limbus.reach(*ray_ends.T)
    least_of_neighbours = np.min([np.roll(end_reach, shift) for shift in range(-3, 4)], axis=0)
    is_sideways = np.abs(rays[:, 1]) < 0.65
    meets_sclera = (least_of_neighbours > 0.94) & is_sideways
    targets.set("background", 0, meets_sclera[ray_of_pixel] & (past_hull < 0.18))
    meets_lid = end_reach < 0.86
    margin = 0.12 if ends_at_lids else 0.35
    targets.set("background", 1, meets_lid[ray_of_pixel] & (past_hull > margin) & (reach > 1))


def _image_grid(view: View) -> tuple[Floats, Floats]:
    """The image's x and y at each pixel of a view."""
    u, v = Box.of(view.shape).grid()
    (a, b, c), (d, e, f) = view.inverse.tolist()
    return a * u + b * v + c, d * u + e * v + f


def _distance_to_hull(hull: Floats, rays: Floats) -> Floats:
    """How far unit rays run from (0, 0) before they leave a convex polygon around it."""
    sides = np.roll(hull, -1, axis=0) - hull
    normals = np.stack([sides[:, 1], -sides[:, 0]], axis=1)
    offsets = (normals * hull).sum(axis=1)
    closeness = rays @ normals.T / np.where(offsets == 0, 1e-6, offsets)
    return np.asarray(1 / np.maximum(closeness.max(axis=1), 1e-6))
