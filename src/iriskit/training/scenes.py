"""The pictures and points that each boundary detector learns from."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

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

_ON, _OFF = 1.5, 4.0  # pixels from a boundary, within which a point is on it and past which off
_RING_ON, _RING_OFF = 0.75, 2.5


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
        pupil = labelled.pupil or (guess.pupil if guess else None)
        limbus = labelled.limbus or (guess.limbus if guess else None)
        if not (pupil and limbus):
            return None
        lids: list[Parabola | None] = [guess.upper_lid, guess.lower_lid] if guess else [None, None]
        if (mask := labelled.masks.get("eyeball", labelled.masks.get("iris"))) is not None:
            inner = 1.3 if "eyeball" in labelled.masks else 0.93  # further out is the limbus
            for number, points in enumerate(_top_and_bottom(filled_hull(mask))):
                points = points[limbus.reach(*points.T) < inner]
                if len(points) > 1.1 * limbus.radius:
                    lids[number] = fit_parabola(points, 0)
        return cls(pupil, limbus, *lids)

    def shows(self, points: Floats, margin: float) -> Mask:
        """Which points of the image lie between the lids, by this many pixels."""
        shown = np.ones(points.shape[:-1], bool)
        for lid, side in ((self.upper, UPPER), (self.lower, LOWER)):
            if lid:
                shown &= lid.below(points[..., 0], points[..., 1]) * side < -margin
        return shown


def _top_and_bottom(mask: Mask) -> list[Floats]:
    """The first and last pixel's outer edge in each column, except on the image's border."""
    x = np.flatnonzero(mask.any(axis=0))
    rows = mask.argmax(axis=0)[x] - 0.5, len(mask) - 0.5 - mask[::-1].argmax(axis=0)[x]
    return [np.column_stack([x, y])[(y > 0) & (y < len(mask) - 1)] for y in rows]


def vary(rng: np.random.Generator, grey: Grey) -> Grey:
    """The image through another camera."""
    picture: Grey = (to_uint8(grey) / np.float32(255)) ** np.float32(np.exp(rng.normal(0, 0.25)))
    if rng.random() < 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2))
    if rng.random() < 0.25:
        picture += picture.std() * rng.uniform(0, 0.1) * rng.standard_normal(grey.shape, np.float32)
    return picture


def scenes_of(rng: np.random.Generator, grey: Grey, truth: Truth | None) -> dict[str, Scene]:
    """A scene for each detector. Without a `truth`, the picture has no eye."""
    scale = next(classical.overviews(grey.shape)).scale * np.exp(rng.uniform(-0.45, 0.2))
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    view = View.fitting(Box.of(grey.shape), (height, width))
    if rng.random() < 0.5:  # the right detectors are the left ones mirrored
        view = view.mirrored()
    picture = classical.prepare(grey, view)
    edges = find_edges(picture).facing(-1)
    scenes = {}
    for name in ("pupil", "limbus"):
        on, off = np.zeros(len(edges.points), bool), np.ones(len(edges.points), bool)
        if truth:
            seen, places = (
                getattr(truth, name).transformed(view.matrix),
                view.to_image(edges.points * 1.0),
            )
            misses = np.abs(seen.reach(*edges.points.T) - 1) * seen.radius
            on = (misses < _ON + 0.015 * seen.radius) & truth.shows(places, 1 / scale)
            on &= _faces_away(edges, seen)
            off = misses > _OFF + 0.02 * seen.radius
        scenes[f"left_{name}"] = Scene(picture, edges.points[on], edges.points[off])

    radius = min(grey.shape) * rng.uniform(0.1, 0.4)
    limbus = (
        truth.limbus if truth else Ellipse(grey.shape[1] / 2, grey.shape[0] / 2, radius, radius)
    )
    pupil = truth.pupil if truth else replace(limbus, a=0.4 * radius, b=0.4 * radius)
    view = classical.close_view(_roughly(rng, limbus, 0.05 * limbus.radius))
    picture, inside = classical.prepare(grey, view), view.inside(grey.shape)
    pupil, limbus = pupil.transformed(view.matrix), limbus.transformed(view.matrix)
    for name, ellipse, error in (("pupil_ring", pupil, 1.2), ("limbus_ring", limbus, 2.5)):
        ring, points, outward = rings.unwrap(picture, _roughly(rng, ellipse, error))
        places = points[:, None] + outward[:, None] * rings.OFFSETS[REACH:-REACH, None]
        misses = np.abs(ellipse.reach(places[..., 0], places[..., 1]) - 1) * ellipse.radius
        places = view.to_image(places)
        framed = ((places > 0) & (places < np.subtract(grey.shape[::-1], 1))).all(axis=-1)
        on, off = np.zeros_like(misses, bool), np.ones_like(misses, bool)
        if truth:
            on = (misses < _RING_ON) & framed & truth.shows(places, 2 / view.scale)
            off = (misses > _RING_OFF) | ~framed | ~truth.shows(places, -3 / view.scale)
        scenes[name] = Scene(ring, *(np.argwhere(where)[:, ::-1] + REACH for where in (on, off)))

    edges = find_edges(picture)
    edges = edges.where(inside[edges.points[:, 1], edges.points[:, 0]])
    for name, side in (("upper", UPPER), ("lower", LOWER)):
        if lid := truth and getattr(truth, name):
            found = lid_candidates(edges, pupil, limbus, side).points
            misses = np.abs(lid.below(*view.to_image(found * 1.0).T)) * view.scale
            is_known = np.abs(found[:, 0] - limbus.x) < limbus.radius  # over the iris
            on, off = is_known & (misses < _ON), misses > _OFF + 4 * ~is_known
            scenes[f"{name}_lid"] = Scene(picture, found[on], found[off])
    return scenes


def _faces_away(edges: Edges, ellipse: Ellipse) -> Mask:
    outward = edges.points - np.array(ellipse.centre)
    return (outward * edges.gradients).sum(axis=1) > 0.8 * np.hypot(*outward.T)


def _roughly(rng: np.random.Generator, ellipse: Ellipse, error: float) -> Ellipse:
    """An ellipse as a vote might have placed it."""
    dx, dy, growth = rng.normal(0, error, 3).tolist()
    a, b = (ellipse.radius,) * 2 if rng.random() < 0.5 else (ellipse.a, ellipse.b)
    growth = max(growth, -b / 2)
    return Ellipse(ellipse.x + dx, ellipse.y + dy, a + growth, b + growth, ellipse.angle)
