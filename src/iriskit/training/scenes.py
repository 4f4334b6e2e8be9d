"""The pictures and points that each boundary detector learns from."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.sample import Labelled
from iriskit.eye import Eye
from iriskit.geometry.fitting import fit_parabola
from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, Parabola
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey, to_uint8
from iriskit.segmentation import classical
from iriskit.segmentation.boundary import rings
from iriskit.segmentation.boundary.detector import REACH
from iriskit.segmentation.boundary.edges import Edges, find_edges
from iriskit.segmentation.boundary.engine import lid_candidates
from iriskit.segmentation.lids import LOWER, UPPER
from iriskit.training.boosting import Scene

# Pixels from a boundary within which a point is a positive, and past which it is a negative. The
# gap allows for the labels' errors. Chosen by trial.
_EDGE_ON = 1.5
_EDGE_OFF = 4.0
_RING_ON = 0.75
_RING_OFF = 2.5


@dataclass(frozen=True)
class Truth:
    """An eye's outlines. A lid is None where it is unknown."""

    pupil: Ellipse
    limbus: Ellipse
    upper: Parabola | None
    lower: Parabola | None

    @classmethod
    def of(cls, labelled: Labelled, guess: Eye | None) -> Self | None:
        """From the labels, with a network's `guess` for whatever they leave out."""
        pupil = labelled.pupil
        limbus = labelled.limbus
        upper = lower = None
        if guess:
            pupil = pupil or guess.pupil
            limbus = limbus or guess.limbus
            upper = guess.upper_lid
            lower = guess.lower_lid
        if not (pupil and limbus):
            return None
        mask = labelled.masks.get("eyeball", labelled.masks.get("iris"))
        if mask is not None:
            # Further out than this, in radii, an iris mask ends at the limbus and not at a lid.
            reach = 1.3 if "eyeball" in labelled.masks else 0.93
            top, bottom = _top_and_bottom(filled_hull(mask))
            upper = _fit_lid(top, limbus, reach) or upper
            lower = _fit_lid(bottom, limbus, reach) or lower
        return cls(pupil, limbus, upper, lower)

    def shows(self, points: Floats, margin: float) -> Mask:
        """Which points of the image lie between the lids, by this many pixels."""
        shown = np.ones(points.shape[:-1], bool)
        for lid, side in ((self.upper, UPPER), (self.lower, LOWER)):
            if lid:
                shown &= lid.below(points[..., 0], points[..., 1]) * side < -margin
        return shown


def _top_and_bottom(mask: Mask) -> tuple[Floats, Floats]:
    """The first and last pixel's outer edge in each column, except on the image's border."""
    height = len(mask)
    x = np.flatnonzero(mask.any(axis=0))

    def points(y: Floats) -> Floats:
        return np.column_stack([x, y])[(y > 0) & (y < height - 1)]

    top = mask.argmax(axis=0)[x] - 0.5
    bottom = height - 0.5 - mask[::-1].argmax(axis=0)[x]
    return points(top), points(bottom)


def _fit_lid(points: Floats, limbus: Ellipse, reach: float) -> Parabola | None:
    """The parabola through the points within `reach` radii, if they span enough of the iris."""
    points = points[limbus.reach(*points.T) < reach]
    return fit_parabola(points, 0) if len(points) > 1.1 * limbus.radius else None


def scenes_of(rng: np.random.Generator, grey: Grey, truth: Truth | None) -> dict[str, Scene]:
    """A scene for each detector, through a random camera. Without a `truth`, there is no eye."""
    grey = _random_camera(rng, grey)
    return _overview_scenes(rng, grey, truth) | _close_scenes(rng, grey, truth)


def _random_camera(rng: np.random.Generator, grey: Grey) -> Grey:
    gamma = np.float32(np.exp(rng.normal(0, 0.25)))
    picture: Grey = (to_uint8(grey) / np.float32(255)) ** gamma
    if rng.random() < 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2))
    if rng.random() < 0.25:
        picture += picture.std() * rng.uniform(0, 0.1) * rng.standard_normal(grey.shape, np.float32)
    return picture


def _overview_scenes(rng: np.random.Generator, grey: Grey, truth: Truth | None) -> dict[str, Scene]:
    """The left sides of the pupil and the limbus, among the edges of the whole frame."""
    scale = next(classical.overviews(grey.shape)).scale * np.exp(rng.uniform(-0.45, 0.2))
    height = max(1, round(grey.shape[0] * scale))
    width = max(1, round(grey.shape[1] * scale))
    view = View.fitting(Box.of(grey.shape), (height, width))
    if rng.random() < 0.5:  # the right detectors are the left ones mirrored
        view = view.mirrored()
    picture = classical.prepare(grey, view)
    edges = find_edges(picture).facing(-1)
    if truth is None:
        only_negatives = Scene(picture, edges.points[:0], edges.points)
        return {"left_pupil": only_negatives, "left_limbus": only_negatives}
    is_shown = truth.shows(view.to_image(edges.points * 1.0), 1 / scale)

    def scene(ellipse: Ellipse) -> Scene:
        seen = ellipse.transformed(view.matrix)
        distance = _distance_to_outline(seen, edges.points)
        on = (distance < _EDGE_ON + 0.015 * seen.radius) & is_shown & _faces_away(edges, seen)
        off = distance > _EDGE_OFF + 0.02 * seen.radius
        return Scene(picture, edges.points[on], edges.points[off])

    return {"left_pupil": scene(truth.pupil), "left_limbus": scene(truth.limbus)}


class _CloseLook(NamedTuple):
    """A picture centred on the iris, and both ellipses in its pixels."""

    picture: classical.Picture
    view: View
    image_shape: tuple[int, ...]
    pupil: Ellipse
    limbus: Ellipse


def _close_scenes(rng: np.random.Generator, grey: Grey, truth: Truth | None) -> dict[str, Scene]:
    """The two unwrapped rings and the lids. Without an eye, the look is at a false candidate."""
    height, width = grey.shape
    false_radius = min(height, width) * rng.uniform(0.1, 0.4)
    if truth:
        limbus = truth.limbus
        pupil = truth.pupil
    else:
        limbus = Ellipse(width / 2, height / 2, false_radius, false_radius)
        pupil = replace(limbus, a=0.4 * false_radius, b=0.4 * false_radius)
    view = classical.close_view(_roughly(rng, limbus, 0.05 * limbus.radius))
    look = _CloseLook(
        classical.prepare(grey, view),
        view,
        grey.shape,
        pupil.transformed(view.matrix),
        limbus.transformed(view.matrix),
    )
    scenes = {
        "pupil_ring": _ring_scene(rng, look, look.pupil, truth, error=1.2),
        "limbus_ring": _ring_scene(rng, look, look.limbus, truth, error=2.5),
    }
    if truth:
        scenes |= _lid_scenes(look, truth)
    return scenes


def _ring_scene(
    rng: np.random.Generator, look: _CloseLook, ellipse: Ellipse, truth: Truth | None, error: float
) -> Scene:
    """The ring around an ellipse that was found to within about `error` pixels."""
    ring, points, outward = rings.unwrap(look.picture, _roughly(rng, ellipse, error))
    in_view = points[:, None] + outward[:, None] * rings.OFFSETS[REACH:-REACH, None]
    distance = _distance_to_outline(ellipse, in_view)
    if truth:
        in_image = look.view.to_image(in_view)
        last_pixel = np.subtract(look.image_shape[::-1], 1)
        in_frame = ((in_image > 0) & (in_image < last_pixel)).all(axis=-1)
        is_shown = truth.shows(in_image, 2 / look.view.scale)
        is_hidden = ~truth.shows(in_image, -3 / look.view.scale)
        on = (distance < _RING_ON) & in_frame & is_shown
        off = (distance > _RING_OFF) | ~in_frame | is_hidden
    else:
        on = np.zeros_like(distance, bool)
        off = ~on
    return Scene(ring, _ring_points(on), _ring_points(off))


def _ring_points(where: Mask) -> NDArray[np.intp]:
    """The (x, y) of these pixels in the ring, which has a margin of `REACH` around them."""
    return np.argwhere(where)[:, ::-1] + REACH


def _lid_scenes(look: _CloseLook, truth: Truth) -> dict[str, Scene]:
    """A scene for each lid that is known."""
    edges = find_edges(look.picture)
    inside = look.view.inside(look.image_shape)
    edges = edges.where(inside[edges.points[:, 1], edges.points[:, 0]])
    scenes = {}
    for name, lid, side in (("upper_lid", truth.upper, UPPER), ("lower_lid", truth.lower, LOWER)):
        if lid is None:
            continue
        points = lid_candidates(edges, look.pupil, look.limbus, side).points
        in_image = look.view.to_image(points * 1.0)
        distance = np.abs(lid.below(*in_image.T)) * look.view.scale
        # Beside the iris the parabola is only extrapolated.
        is_over_iris = np.abs(points[:, 0] - look.limbus.x) < look.limbus.radius
        on = is_over_iris & (distance < _EDGE_ON)
        off = distance > np.where(is_over_iris, _EDGE_OFF, 2 * _EDGE_OFF)
        scenes[name] = Scene(look.picture, points[on], points[off])
    return scenes


def _distance_to_outline(ellipse: Ellipse, points: NDArray[Any]) -> Floats:
    """About how many pixels (..., 2) points lie from an ellipse's outline."""
    return np.abs(ellipse.reach(points[..., 0], points[..., 1]) - 1) * ellipse.radius


def _faces_away(edges: Edges, ellipse: Ellipse) -> Mask:
    """Which edges grow brighter outward, to within 37 degrees."""
    outward = edges.points - np.array(ellipse.centre)
    return (outward * edges.gradients).sum(axis=1) > 0.8 * np.hypot(*outward.T)


def _roughly(rng: np.random.Generator, ellipse: Ellipse, error: float) -> Ellipse:
    """An ellipse as a vote might have placed it."""
    dx, dy, growth = rng.normal(0, error, 3).tolist()
    a, b = ellipse.a, ellipse.b
    if rng.random() < 0.5:  # as a circle
        a = b = ellipse.radius
    growth = max(growth, -b / 2)
    return Ellipse(ellipse.x + dx, ellipse.y + dy, a + growth, b + growth, ellipse.angle)
