"""Paint an eye, and label it from the same numbers."""

import copy
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, to_frame
from iriskit.synthetic import strokes
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.globe import Light, Tones, paint_iris, sclera
from iriskit.synthetic.skin import skin
from iriskit.synthetic.texture import blur, bump, clouds, ramp

_RIM = 0.02  # iris radii of wet lid that look like part of the eye, and that people label as lid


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
    light: Light = "infrared",
    closed: bool = False,
    pen: float | None = None,
) -> Rendering:
    """Render one eye in grey, under near-infrared or visible light, in a (width, height) frame.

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
    opening = ramp(depth + _RIM, rng.uniform(0.02, 0.06)) * (not closed)
    limbus, pupil = eye.limbus.reach(x, y), eye.pupil.reach(x, y)

    tones = Tones.draw(person, rng, light, difficulty)
    globe = tones.sclera * sclera(person, eye, u, v)
    paint_iris(globe, identity, eye, tones, rng)
    if light == "visible":
        globe += strokes.mirrored_room(rng, shape, eye.limbus)
    globe *= 1 - rng.uniform(0, 0.55) * bump(under_upper + _RIM, rng.uniform(0.05, 0.28))
    globe *= 1 - rng.uniform(-0.1, 0.3) * bump(over_lower + _RIM, 0.04)
    face = tones.skin * skin(person, eye, u, v, -under_upper - _RIM, -over_lower - _RIM)
    picture = face + (globe - face) * opening

    lamps = strokes.glints(rng, shape, eye.limbus, eye.pupil) * (rng.random() > 0.1 * difficulty)
    glints = np.maximum(lamps, _tear_line(rng, eye, over_lower)) * opening
    picture = strokes.shine(picture, glints, eye.radius, rng.uniform(0.9, 1.6))
    traced = _lashes(copy.deepcopy(rng), eye, shape, difficulty, closed, pen) if pen else None
    lashes = _lashes(rng, eye, shape, difficulty, closed)
    picture *= 1 - rng.uniform(0, 0.35) * blur(lashes, 0.05 * eye.radius)
    picture *= 1 - rng.uniform(0.5, 0.95) * lashes
    if rng.random() < 0.3 * (difficulty - 0.5):
        hair = strokes.fringe(rng, shape, eye.limbus)
        picture *= 1 - 0.8 * hair
        lashes = np.maximum(lashes, hair * opening)  # over the eye, it hides as a lash does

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


def _tear_line(rng: np.random.Generator, eye: Anatomy, over_lower: Floats) -> Floats:
    """Highlights on the rim of tears along the lower lid."""
    wet = ramp(clouds(rng, over_lower.shape, 0.14 * eye.radius) - rng.uniform(1.1, 3), 0.4)
    return wet * bump(over_lower - 0.005, 0.02)


def _lashes(
    rng: np.random.Generator,
    eye: Anatomy,
    shape: tuple[int, int],
    difficulty: float,
    closed: bool,
    pen: float | None = None,
) -> Floats:
    down = eye.tilt + math.pi / 2
    upper, lower = eye.lid_lines(gap=0.08)[0], eye.lid_lines(gap=0.16)[1]
    droops = closed or rng.random() < 0.2 + 0.35 * difficulty
    rows = [
        (
            upper,
            down + math.pi,
            rng.integers(10, 40) if droops else rng.integers(40, 150),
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
        (lower, down, rng.integers(5, 60), 0.2, 0.75),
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
    picture = blur(picture * light, max(0.35, radius * rng.uniform(0.004, 0.011)))
    picture += rng.uniform(0.002, 0.01) * rng.standard_normal(picture.shape, np.float32)
    return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)
