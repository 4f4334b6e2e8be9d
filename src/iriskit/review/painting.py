"""An eye's masks: made from its shapes, redrawn when one of those changes, or painted."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

from iriskit.decisions.drawing import DrawnEye
from iriskit.geometry.regions import Between, Bitmap
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, Parabola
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

_LID_REACH = 2  # iris radii above and below the centre; no lid lies farther off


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
    if not _overlap(eye.place, new.place):  # the old lids and masks are of another place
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
    """The lid becomes the edge of its half of the opening."""
    assert eye.place
    shape = regions.opening.shape
    lid = eye.upper_lid if is_upper else eye.lower_lid
    x, y = Box.of(shape).grid()
    within_reach = _inside(eye.place, shape)
    if lid and eye.limbus and not eye.on_iris_only:  # the sclera follows, from corner to corner
        old = Box.of_mask(regions.opening)
        is_near = np.abs(y - eye.place.y) < _LID_REACH * eye.place.radius
        within_reach |= (x >= old.left) & (x < old.right) & is_near
    # Up to the other lid, since this one may have lain past the centre.
    own_half = y < eye.place.y if is_upper else y > eye.place.y
    other_lid = eye.lower_lid if is_upper else eye.upper_lid
    beyond_half = _far_from(other_lid, eye.place, x, y)
    gained = _between_lids(eye, shape) & within_reach & (own_half | beyond_half) & ~regions.opening
    own_side = Between(lid if is_upper else None, None if is_upper else lid, Box.of(shape))
    regions.opening = (regions.opening & own_side.raster(Box.of(shape))) | gained
    regions.disc |= gained & _inside(eye.limbus, shape)
    regions.pupil |= gained & _inside(eye.pupil, shape)


def _far_from(lid: Parabola | None, place: Ellipse, x: Floats, y: Floats) -> Mask:
    """The eye's pixels, but for those along this lid, where the mask is more exact than it."""
    margin = 0.2 * place.radius  # by trial
    is_inside = place.reach(x, y) < 1
    return is_inside if lid is None else is_inside & (np.abs(lid.below(x, y)) > margin)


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
    return Between(eye.upper_lid, eye.lower_lid, Box.of(shape)).raster(Box.of(shape))


def _overlap(one: Ellipse | None, other: Ellipse | None) -> bool:
    assert one
    assert other
    return math.dist(one.centre, other.centre) < max(one.radius, other.radius)
