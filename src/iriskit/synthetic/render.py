"""Paint an eye, and label it from the same numbers."""

import copy
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, to_frame
from iriskit.synthetic import strokes
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.texture import IRIS_SHAPE, blur, bump, clouds, iris_pattern, ramp


@dataclass(frozen=True, eq=False)
class Rendering:
    """A grey image with its exact labels. The masks have the names that `Masks` gives them."""

    image: NDArray[np.uint8]
    pupil: Ellipse
    limbus: Ellipse
    masks: dict[str, Mask]


def render_eye(
    identity: int = 0,
    shot: int = 0,
    *,
    size: tuple[int, int] = (640, 480),
    difficulty: float = 0.3,
    closed: bool = False,
    pen: float | None = None,
) -> Rendering:
    """Render one eye as a near-infrared camera would see it, in a frame of (width, height).

    The seed `identity` fixes the iris pattern and the build of the eye; the seed `shot` the gaze,
    dilation, lashes and light. `difficulty` runs from 0 (wide open, facing the camera) to 1
    (squints, side glances, drooping lashes, poor contrast). With a `pen`, the lash mask is not
    exact but traced in strokes so many pixels wide.
    """
    shape = size[1], size[0]
    person, rng = np.random.default_rng([identity, 0]), np.random.default_rng([identity, 2, shot])
    eye = Anatomy.draw(person, rng, shape, difficulty=difficulty, closed=closed)
    x, y = Box.of(shape).grid()
    u, v = (axis / eye.radius for axis in to_frame(x, y, eye.centre, eye.tilt))
    upper, lower = eye.lids(u)
    under_upper, over_lower = v - upper, lower - v
    depth = np.minimum(under_upper, over_lower)  # into the opening, in iris radii
    opening = ramp(depth, rng.uniform(0.02, 0.06)) * (not closed)
    limbus, pupil = eye.limbus.reach(x, y), eye.pupil.reach(x, y)

    skin_tone = person.uniform(0.55 - 0.33 * difficulty, 0.82)
    white = rng.uniform(0.62 - 0.12 * difficulty, 0.88)
    globe = white * _sclera(person, eye, u, v)
    _paint_iris(globe, identity, eye, limbus, pupil, white, person, rng, difficulty)
    globe *= 1 - rng.uniform(0.1, 0.55) * bump(under_upper, rng.uniform(0.06, 0.28))
    globe *= 1 - rng.uniform(0, 0.3) * bump(over_lower, 0.04)
    skin = skin_tone * _skin(person, eye, u, v, -under_upper, -over_lower)
    picture = skin + (globe - skin) * opening

    glints = strokes.glints(rng, shape, eye.limbus) * (rng.random() > 0.1 * difficulty)
    glints = np.maximum(glints, _tear_line(rng, eye, over_lower)) * opening
    picture = strokes.shine(picture, glints, eye.radius, rng.uniform(0.9, 1.6))
    traced = _lashes(copy.deepcopy(rng), eye, shape, difficulty, closed, pen) if pen else None
    lashes = _lashes(rng, eye, shape, difficulty, closed)
    picture *= 1 - rng.uniform(0, 0.35) * blur(lashes, 0.05 * eye.radius)
    picture *= 1 - rng.uniform(0.6, 0.92) * lashes

    inside = (depth > 0) & (not closed)
    masks = {
        "eyeball": inside,
        "iris": inside & (limbus < 1) & (pupil >= 1),
        "pupil": inside & (pupil < 1),
        "eyelashes": lashes > strokes.LASH_COVER,
        "reflections": glints * (1 - lashes) > strokes.GLINT_COVER,
    }
    masks["usable"] = masks["iris"] & ~masks["eyelashes"] & ~masks["reflections"]
    if traced is not None:
        masks["eyelashes"] = traced > 0.5
    return Rendering(_photograph(rng, picture, eye.radius), eye.pupil, eye.limbus, masks)


def _sclera(person: np.random.Generator, eye: Anatomy, u: Floats, v: Floats) -> Floats:
    """The white of the eye, relative to its brightest: rounded, veined, with a caruncle."""
    shape = u.shape[0], u.shape[1]
    inward = u * (eye.nose / eye.half_width)
    shade = 1 - person.uniform(0.1, 0.5) * np.minimum(inward * inward, 1) - 0.06 * v * v
    count = 26
    roots = eye.place(
        eye.half_width * person.uniform(0.5, 1, count) * person.choice([-1, 1], count),
        person.normal(0, 0.35, count),
    )
    headings = np.where(roots[:, 0] < eye.centre[0], 0, math.pi) + person.normal(0, 0.6, count)
    lengths = eye.radius * person.uniform(0.3, 0.9, count)
    veins = strokes.hairs(
        shape, roots, headings, lengths, person.normal(0, 1.3, count), 0.016 * eye.radius
    )
    shade *= 1 - person.uniform(0, 0.16) * veins
    lumps = clouds(person, shape, 0.22 * eye.radius)
    fold = inward - person.uniform(0.68, 0.85) + 0.12 * v * v
    caruncle = ramp(fold, 0.05) * (person.uniform(-0.3, 0.15) + 0.07 * lumps)
    return shade * (1 + 0.012 * lumps + caruncle - person.uniform(0, 0.2) * bump(fold, 0.02))


def _paint_iris(
    globe: Floats,
    identity: int,
    eye: Anatomy,
    limbus: Floats,
    pupil: Floats,
    white: float,
    person: np.random.Generator,
    rng: np.random.Generator,
    difficulty: float,
) -> None:
    """Stretch the identity's pattern from the pupil to the limbus, as Daugman's rubber sheet."""
    grown = Ellipse(*eye.limbus.centre, 1.2 * eye.radius, 1.2 * eye.radius)
    box = grown.bounds.within(Box.of(globe.shape))
    x, y = box.grid()
    limbus, pupil = limbus[box.slices], pupil[box.slices]
    past_pupil = (pupil - 1) * eye.pupil.radius
    to_limbus = (1 - limbus) * eye.limbus.radius
    outward = np.clip(past_pupil / np.maximum(past_pupil + to_limbus, 1e-3), 0, 1)
    around = (np.arctan2(y - eye.pupil.y, x - eye.pupil.x) - eye.tilt) / (2 * math.pi) % 1
    pattern = blur(iris_pattern(identity), max(0.3, 35 / eye.radius))
    rows, columns = IRIS_SHAPE
    iris = cv2.remap(
        pattern,
        around * columns,
        outward * (rows - 1.01),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    tone = white * person.uniform(0.42 - 0.3 * difficulty, 0.62 + 0.2 * difficulty)
    dark = tone * rng.uniform(0.05, 0.25 + 0.45 * difficulty)
    if rng.random() < 0.1 * (difficulty - 0.5):
        dark = min(1.0, tone * rng.uniform(1.5, 2.5))  # a lamp on the lens's axis lights the retina
    disc = dark + (tone * iris - dark) * ramp(past_pupil, eye.radius * rng.uniform(0.015, 0.045))
    cover = ramp(to_limbus, eye.radius * rng.uniform(0.06, 0.2))
    globe[box.slices] += (disc - globe[box.slices]) * cover


def _skin(
    person: np.random.Generator, eye: Anatomy, u: Floats, v: Floats, above: Floats, below: Floats
) -> Floats:
    """Skin relative to its tone. `above` and `below` are the distances out from each lid."""
    shape = u.shape[0], u.shape[1]
    near = bump(u, 0.62 * eye.half_width)
    span = ramp(eye.half_width + 0.1 - np.abs(u), 0.4)
    patches = clouds(person, shape, 0.9 * eye.radius)
    crease = above - person.uniform(0.2, 0.7) + 0.02 * patches
    relief = (
        person.uniform(-0.05, 0.15) * bump(above - 1.0, 0.3)
        - person.uniform(0, 0.55) * bump(crease, person.uniform(0.02, 0.06))
        - person.uniform(0.05, 0.25) * bump(crease, 0.25)
        - person.uniform(0, 0.14) * bump(below - person.uniform(0.5, 0.9), 0.12)
        + person.uniform(0, 0.12) * bump(below - 0.3, 0.14)
        + person.uniform(0, 0.025) * np.sin(below * 24 + 2 * patches) * bump(below - 0.8, 0.3)
    )
    margin = person.uniform(0.06, 0.16)
    rims = (
        person.uniform(-0.1, 0.25) * bump(below - margin / 2, margin / 2)
        - person.uniform(0.03, 0.25) * bump(below - 1.3 * margin, 0.05)
        - person.uniform(0.15, 0.75) * bump(above - 0.04, person.uniform(0.04, 0.12))
    )
    socket = person.uniform(0, 0.25) * bump(np.hypot(u - eye.nose * eye.half_width, v), 0.6)
    pores = clouds(person, shape, 0.035 * eye.radius)
    skin = (1 + near * relief - socket) * (1 + span * rims)
    skin *= 1 + 0.025 * patches + person.uniform(0.005, 0.035) * pores
    skin += person.uniform(0, 0.5) * ramp(
        pores + 0.5 * patches - 2.3, 0.8
    )  # sebum catches the light

    count = 260
    across = person.uniform(-1.2, 1.2, count) * eye.half_width
    height = 0.07 * across**2 - person.uniform(2.1, 3.4) + person.normal(0, 0.2, count)
    headings = eye.tilt - math.pi / 2 - eye.nose * person.normal(1.25, 0.25, count)
    lengths = eye.radius * person.uniform(0.4, 1, count)
    curls = -eye.nose * person.uniform(0, 0.6, count)
    brow = strokes.hairs(
        shape, eye.place(across, height), headings, lengths, curls, 0.02 * eye.radius
    )
    return skin * (1 - person.uniform(0.25, 0.8) * brow)


def _tear_line(rng: np.random.Generator, eye: Anatomy, over_lower: Floats) -> Floats:
    """Highlights on the rim of tears along the lower lid."""
    wet = ramp(clouds(rng, over_lower.shape, 0.14 * eye.radius) - rng.uniform(1.1, 3), 0.4)
    return wet * bump(over_lower - 0.025, 0.02)


def _lashes(
    rng: np.random.Generator,
    eye: Anatomy,
    shape: tuple[int, int],
    difficulty: float,
    closed: bool,
    pen: float | None = None,
) -> Floats:
    down = eye.tilt + math.pi / 2
    upper, lower = eye.lid_lines(gap=0.06)[0], eye.lid_lines(gap=0.14)[1]
    droops = closed or rng.random() < 0.2 + 0.35 * difficulty
    rows = [
        (
            upper,
            down + math.pi,
            rng.integers(15, 40) if droops else rng.integers(60, 130),
            0.35,
            1.0,
        ),
        (
            upper,
            down,
            rng.integers(35, 110) if droops else rng.integers(1, 30),
            0.2,
            0.85 if droops else 0.35,
        ),
        (lower, down, rng.integers(10, 50), 0.25, 0.7),
    ]
    covers = [
        strokes.lashes(
            rng,
            shape,
            lid,
            eye.radius,
            heading=heading,
            count=int(count),
            length=rng.uniform(shortest, longest),
            pen=pen,
        )
        for lid, heading, count, shortest, longest in rows
    ]
    return np.asarray(np.maximum.reduce(covers))


def _photograph(rng: np.random.Generator, picture: Floats, radius: float) -> NDArray[np.uint8]:
    """Uneven light, the lens's blur and the sensor's noise."""
    x, y = Box.of(picture.shape).grid()
    off_centre = np.square(x / picture.shape[1] - 0.5) + np.square(y / picture.shape[0] - 0.5)
    light = 1.08 + 0.04 * clouds(rng, picture.shape, 4 * radius) - rng.uniform(0, 0.8) * off_centre
    picture = blur(picture * light, max(0.4, radius * rng.uniform(0.004, 0.011)))
    picture += rng.uniform(0.002, 0.01) * rng.standard_normal(picture.shape, np.float32)
    return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)
