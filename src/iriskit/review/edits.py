"""The edits that a request can make to a picture's eyes. `docs/review.md` lists them."""

import base64
import math
from dataclasses import fields as fields_of
from dataclasses import replace

from iriskit.decisions.drawing import ELLIPSES, LIDS, DrawnEye, decode_labels
from iriskit.errors import InvalidImage
from iriskit.geometry.shapes import Box, Ellipse, Parabola
from iriskit.masks import IRIS, PUPIL, SCLERA, has_class, labels_png
from iriskit.review import fields, handles, painting
from iriskit.review.fields import BadRequest, Fields
from iriskit.review.handles import Shape
from iriskit.side import SIDES

PARTS = (*ELLIPSES, *LIDS)

_KINDS = ("add", "remove", "no_eye", "shut", "side", "set", "drag", "trace", "paint", "labels")
_MOST_EYES = 64  # in a picture; it bounds what one request can cost
_USUAL_PUPIL = 0.4  # iris radii, for a new eye's pupil to start from
_LARGEST_BRUSH = 1000  # pixels of radius


def edited(eyes: list[DrawnEye], edit: Fields, shape: tuple[int, int]) -> list[DrawnEye]:
    """The eyes after one edit, in a picture of this (height, width)."""
    kind = fields.choice(edit, "do", _KINDS)
    if kind == "no_eye":
        return []
    if kind == "add":
        if len(eyes) >= _MOST_EYES:
            raise BadRequest(f"A picture can hold {_MOST_EYES} eyes.")
        return _with_added(eyes, _new_eye(edit, shape))
    if kind == "shut" and not eyes:
        return [DrawnEye(is_edited=True)]
    if not eyes:
        raise BadRequest("There is no eye to edit. Add one first.")
    index = fields.whole_number(edit, "eye", most=len(eyes) - 1)
    if kind == "remove":
        return [*eyes[:index], *eyes[index + 1 :]]
    if kind == "side":  # its outlines and masks are still those of whoever made them
        changed = replace(eyes[index], side=fields.choice(edit, "side", (*SIDES, None)))
    else:
        changed = replace(_changed(eyes[index], kind, edit, shape), is_edited=True, confidence=None)
    return [*eyes[:index], changed, *eyes[index + 1 :]]


def _with_added(eyes: list[DrawnEye], added: DrawnEye) -> list[DrawnEye]:
    """It replaces a shut eye at its place, or a lone one whose place is not known."""
    for eye in eyes:
        is_same = painting.overlap(eye.place, added.place) if eye.place else len(eyes) == 1
        if eye.is_shut and is_same:
            return [*(other for other in eyes if other is not eye), replace(added, side=eye.side)]
    return [*eyes, added]


def _new_eye(edit: Fields, shape: tuple[int, int]) -> DrawnEye:
    x, y = fields.point(edit, "centre")
    radius = math.dist((x, y), fields.point(edit, "edge"))
    limbus = Ellipse(x, y, radius, radius)
    pupil = Ellipse(x, y, _USUAL_PUPIL * radius, _USUAL_PUPIL * radius)
    _require_fit(limbus, shape)
    _require_fit(pupil, shape)
    return painting.from_shapes(DrawnEye(pupil, limbus, is_edited=True), shape)


def _changed(eye: DrawnEye, kind: str, edit: Fields, shape: tuple[int, int]) -> DrawnEye:
    if kind == "shut":
        return DrawnEye(shut_at=eye.place, side=eye.side)
    if eye.is_shut:
        raise BadRequest("This eye is shut. To outline it, add an open one in its place.")
    if kind == "paint":
        return _painted(eye, edit, shape)
    if kind == "labels":
        return _with_labels(eye, edit, shape)
    part = fields.choice(edit, "part", PARTS)
    outline = shape_of(edit, "shape", part) if kind == "set" else moved_outline(eye, edit)
    if outline is None and not any(getattr(eye, other) for other in ELLIPSES if other != part):
        raise BadRequest("An open eye needs a pupil or a limbus. Mark it as shut, or remove it.")
    if isinstance(outline, Ellipse):
        _require_fit(outline, shape)
    return painting.with_part(eye, part, outline, shape)


def shape_of(holder: Fields, name: str, part: str) -> Shape | None:
    """A part's shape as `Eye.to_dict` gives it, or None where that is null."""
    if holder.get(name, {}) is None:
        return None
    given = fields.as_fields(holder.get(name), name)
    kind = Ellipse if part in ELLIPSES else Parabola
    outline = kind(*(fields.number(given, field.name) for field in fields_of(kind)))
    if isinstance(outline, Ellipse) and outline.b <= 0:
        raise BadRequest(f"The semi-axes of the {part} must be above zero.")
    return outline


def moved_outline(eye: DrawnEye, edit: Fields) -> Shape:
    """A part's shape after a drag or a trace."""
    part = fields.choice(edit, "part", PARTS)
    outline: Shape | None
    if fields.choice(edit, "do", ("drag", "trace")) == "trace":
        trace = handles.traced_ellipse if part in ELLIPSES else handles.traced_lid
        outline = trace(fields.points(edit, "points"))
    elif (old := getattr(eye, part)) and eye.place:
        count = len(handles.handles_of(old, eye.place))
        handle = fields.whole_number(edit, "handle", most=count - 1)
        outline = handles.dragged(old, eye.place, handle, fields.point(edit, "to"))
    else:
        raise BadRequest("This part has no outline to drag. Trace it first.")
    if outline is None:
        raise BadRequest("No outline fits that. Trace along more of the edge.")
    return outline


def _require_fit(outline: Ellipse, shape: tuple[int, int]) -> None:
    if outline.b < handles.LEAST_AXIS:
        raise BadRequest("That outline is too small. Drag further.")
    if outline.a > 2 * max(shape) or outline.bounds.within(Box.of(shape)).is_empty:
        raise BadRequest("That outline does not lie on the picture.")


def _painted(eye: DrawnEye, edit: Fields, shape: tuple[int, int]) -> DrawnEye:
    brush = fields.choice(edit, "brush", painting.BRUSHES)
    _require_outline_for(eye, brush)
    if brush == "sclera" and eye.on_iris_only:
        raise BadRequest("Only this eye's iris is labelled. Paint background to trim it.")
    radius = fields.number(edit, "radius", 0, _LARGEST_BRUSH)
    return painting.painted(eye, brush, fields.points(edit, "points"), radius, shape)


def _with_labels(eye: DrawnEye, edit: Fields, shape: tuple[int, int]) -> DrawnEye:
    try:
        labels = decode_labels(base64.b64decode(fields.text(edit, "png"), validate=True), shape)
    except (InvalidImage, ValueError) as error:
        raise BadRequest(f"png must be a mask in Base64. {error}") from error
    for name, value in (("sclera", SCLERA), ("iris", IRIS), ("pupil", PUPIL)):
        if has_class(labels, value):
            _require_outline_for(eye, name)
    on_iris_only = not has_class(labels, SCLERA)
    return replace(eye, labels_png=labels_png(labels), on_iris_only=on_iris_only, has_noise=True)


def _require_outline_for(eye: DrawnEye, mask: str) -> None:
    part = {"sclera": "limbus", "iris": "limbus", "pupil": "pupil"}.get(mask)
    if part and getattr(eye, part) is None:
        raise BadRequest(f"This eye's {part} is marked as not seen. Trace it first.")
