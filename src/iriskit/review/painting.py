"""An eye's masks: made from its shapes, redrawn when one of those changes, or painted."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

from iriskit.decisions.drawing import DrawnEye
from iriskit.geometry.regions import Between, Bitmap
from iriskit.geometry.shapes import LID_SPAN, Box, Ellipse, Floats, Mask, Parabola, to_frame
from iriskit.masks import (
    BACKGROUND,
    IRIS,
    LASH,
    PUPIL,
    REFLECTION,
    SCLERA,
    Masks,
    classes_of,
    labels_png,
)
from iriskit.review.handles import Shape

CLASSES = {"background": BACKGROUND, "sclera": SCLERA, "iris": IRIS, "pupil": PUPIL}
NOISE = {"eyelashes": LASH, "reflections": REFLECTION}
BRUSHES = (*CLASSES, *NOISE, "clean")  # the last takes lashes and reflections off

_LID_REACH = 2  # iris radii from the centre; no lid lies farther off
_LID_MARGIN = 0.2  # iris radii, within which a mask is more exact than a lid; by trial


@dataclass
class _Regions:
    """Those that `Masks` are products of."""

    opening: Mask
    disc: Mask
    pupil: Mask
    lashes: Mask
    reflections: Mask

    @classmethod
    def of(cls, eye: DrawnEye, shape: tuple[int, int]) -> Self:
        labels = eye.labels(shape)
        classes = classes_of(labels)
        noise = labels & LASH > 0, labels & REFLECTION > 0
        return cls(classes >= SCLERA, classes >= IRIS, classes == PUPIL, *noise)

    def put_into(self, eye: DrawnEye) -> DrawnEye:
        height, width = self.opening.shape
        masks = Masks(
            (height, width),
            opening=Bitmap(self.opening),
            limbus=eye.limbus and Bitmap(self.disc),
            pupil=eye.pupil and Bitmap(self.pupil),
            lashes=Bitmap(self.lashes),
            reflections=Bitmap(self.reflections),
            on_iris_only=eye.on_iris_only,
        )
        return replace(eye, labels_png=labels_png(masks.labels()))


def from_shapes(eye: DrawnEye, shape: tuple[int, int]) -> DrawnEye:
    """With the masks that its outlines give. They say nothing of sclera, lashes or reflections."""
    nothing = np.zeros(shape, bool)
    regions = _Regions(
        _between_lids(eye, shape),
        _inside(eye.limbus, shape),
        _inside(eye.pupil, shape),
        nothing,
        nothing,
    )
    return regions.put_into(replace(eye, on_iris_only=True, has_noise=False))


def with_part(eye: DrawnEye, part: str, outline: Shape | None, shape: tuple[int, int]) -> DrawnEye:
    """With one outline changed. What that does not bear on stays as it was found or painted."""
    change: dict[str, Any] = {part: outline}
    new = replace(eye, **change)
    if not overlap(eye.place, new.place):  # the old lids and masks are of another place
        return from_shapes(replace(new, upper_lid=None, lower_lid=None), shape)
    regions = _Regions.of(eye, shape)
    if part == "pupil":
        regions.pupil = _inside(new.pupil, shape)
        if new.limbus is None:
            regions.opening = _between_lids(new, shape)
    elif part == "limbus":
        new = replace(new, on_iris_only=eye.on_iris_only or eye.limbus is None)
        if new.on_iris_only:
            was_hidden = _inside(eye.place, shape) & ~regions.opening
            regions.opening |= _between_lids(new, shape) & ~was_hidden
        regions.pupil |= _inside(new.pupil, shape) & ~regions.disc
        regions.disc = _inside(new.limbus, shape)
    else:
        _move_lid(regions, new, is_upper=part == "upper_lid")
    return regions.put_into(new)


def _move_lid(regions: _Regions, eye: DrawnEye, *, is_upper: bool) -> None:
    """The lid becomes the edge of its half of the opening, as far as it is drawn.

    Beyond that, a parabola would cut through the sclera of an eye that looks aside.
    """
    place = eye.place
    assert place
    reach = _LID_REACH * place.a
    box = Ellipse(place.x, place.y, reach, reach).bounds.within(Box.of(regions.opening.shape))
    x, y = box.grid()
    lid = eye.upper_lid if is_upper else eye.lower_lid
    other_lid = eye.lower_lid if is_upper else eye.upper_lid
    opening = regions.opening[box.slices]  # a view
    in_place = place.raster(box)
    is_along = _along(lid, place, x, y) | in_place

    may_open = in_place.copy()
    if lid and eye.limbus and not eye.on_iris_only:  # the sclera follows, up to its corners
        may_open |= is_along & opening.any(axis=0)
    own_half = y < place.y if is_upper else y > place.y
    # Up to the other lid, since this one may have lain past the centre.
    beyond_half = in_place & _far_from(other_lid, place, x, y)
    between_lids = Between(eye.upper_lid, eye.lower_lid, box).raster(box)
    gained = between_lids & may_open & (own_half | beyond_half) & ~opening

    if lid:
        is_covered = lid.below(x, y) <= 0 if is_upper else lid.below(x, y) >= 0
        opening &= ~(is_covered & is_along)
    opening |= gained
    for region, outline in ((regions.disc, eye.limbus), (regions.pupil, eye.pupil)):
        if outline:
            region[box.slices] |= gained & outline.raster(box)


def _along(lid: Parabola | None, place: Ellipse, x: Floats, y: Floats) -> Mask | bool:
    """The pixels above and below the part of a lid that is drawn."""
    if lid is None:
        return False
    sideways, _ = to_frame(x, y, place.centre, lid.angle)
    return np.abs(sideways) <= LID_SPAN * place.radius


def _far_from(lid: Parabola | None, place: Ellipse, x: Floats, y: Floats) -> Mask | bool:
    return lid is None or np.abs(lid.below(x, y)) > _LID_MARGIN * place.radius


def painted(
    eye: DrawnEye, brush: str, stroke: Floats, radius: float, shape: tuple[int, int]
) -> DrawnEye:
    labels = eye.labels(shape)
    covered = _under_brush(stroke, radius, shape)
    classes = classes_of(labels[covered])
    if brush in CLASSES:
        labels[covered] = labels[covered] - classes + CLASSES[brush]
    elif brush in NOISE:
        labels[covered] |= NOISE[brush]
    else:
        labels[covered] = classes
    return replace(eye, labels_png=labels_png(labels), has_noise=eye.has_noise or brush in NOISE)


def _under_brush(stroke: Floats, radius: float, shape: tuple[int, int]) -> Mask:
    canvas = np.zeros(shape, np.uint8)
    limit = 2 * max(shape)  # OpenCV counts in 32 bits
    corners = np.rint(np.clip(stroke, -limit, limit)).astype(np.int32)
    line = np.vstack([corners[:1], corners])  # so that a click is a line too
    cv2.polylines(canvas, [line], isClosed=False, color=(1,), thickness=max(round(2 * radius), 1))
    return canvas.view(bool)


def _inside(outline: Ellipse | None, shape: tuple[int, ...]) -> Mask:
    return outline.raster(Box.of(shape)) if outline else np.zeros(shape, bool)


def _between_lids(eye: DrawnEye, shape: tuple[int, ...]) -> Mask:
    """Only around the iris, since the lids' outlines say nothing of the sclera."""
    assert eye.place
    return Between(eye.upper_lid, eye.lower_lid, eye.place.bounds).raster(Box.of(shape))


def overlap(one: Ellipse | None, other: Ellipse | None) -> bool:
    assert one
    assert other
    return math.dist(one.centre, other.centre) < max(one.radius, other.radius)
