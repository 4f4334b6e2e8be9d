"""Paint an eye, and label it from the same numbers.

The ranges of the random draws, here and in the modules for each part, were chosen by trial. Their
order is part of the result: a draw that is added or moved changes the picture of every seed.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, to_frame
from iriskit.synthetic import hair
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.iris import paint_iris
from iriskit.synthetic.reflections import GLINT_COVER, add_highlights, glints, mirrored_room
from iriskit.synthetic.sclera import sclera
from iriskit.synthetic.skin import skin
from iriskit.synthetic.texture import blur, bump, clouds, ramp
from iriskit.synthetic.tones import Light, Tones

# Iris radii of wet lid that look like part of the eye, and that people label as lid.
_WET_RIM = 0.02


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
    width, height = size
    shape = (height, width)
    person = np.random.default_rng([identity, 0])
    rng = np.random.default_rng([identity, 2, shot])
    eye = Anatomy.draw(person, rng, shape, difficulty=difficulty, closed=closed)

    u, v = to_frame(*Box.of(shape).grid(), eye.centre, eye.tilt)
    u = u / eye.radius
    v = v / eye.radius
    upper, lower = eye.lids(u)
    under_upper = v - upper
    over_lower = lower - v
    depth = np.minimum(under_upper, over_lower)  # into the opening, in iris radii
    opening = ramp(depth + _WET_RIM, rng.uniform(0.02, 0.06)) * (not closed)

    tones = Tones.draw(person, rng, light, difficulty)
    globe = tones.sclera * sclera(person, eye, u, v)
    paint_iris(globe, identity, eye, tones, rng)
    if light == "visible":
        globe += mirrored_room(rng, shape, eye.limbus)
    # Each lid casts a shadow on the globe.
    globe *= 1 - rng.uniform(0, 0.55) * bump(under_upper + _WET_RIM, rng.uniform(0.05, 0.28))
    globe *= 1 - rng.uniform(-0.1, 0.3) * bump(over_lower + _WET_RIM, 0.04)
    face = tones.skin * skin(person, eye, u, v, -under_upper - _WET_RIM, -over_lower - _WET_RIM)
    picture = face + (globe - face) * opening

    lamps = glints(rng, shape, eye.limbus, eye.pupil)
    lamps_show = rng.random() > 0.1 * difficulty
    highlights = np.maximum(lamps * lamps_show, _tear_line(rng, eye, over_lower)) * opening
    picture = add_highlights(picture, highlights, eye.radius, rng.uniform(0.9, 1.6))

    traced = None
    if pen:  # a copy of the generator draws the very lashes that follow
        traced = _lashes(copy.deepcopy(rng), eye, shape, difficulty, closed, pen)
    lashes = _lashes(rng, eye, shape, difficulty, closed)
    picture *= 1 - rng.uniform(0, 0.35) * blur(lashes, 0.05 * eye.radius)  # their shadow
    picture *= 1 - rng.uniform(0.5, 0.95) * lashes
    if rng.random() < 0.3 * (difficulty - 0.5):
        fringe = hair.fringe(rng, shape, eye.limbus)
        picture *= 1 - 0.8 * fringe
        lashes = np.maximum(lashes, fringe * opening)  # over the eye, it hides as a lash does

    eyeball = (depth > 0) & (not closed)
    masks = _masks(eye, eyeball, lashes, highlights)
    if traced is not None:
        masks["eyelashes"] = traced > 0.5
    return Rendering(_photograph(rng, picture, eye.radius), eye.pupil, eye.limbus, masks)


def _masks(eye: Anatomy, eyeball: Mask, lashes: Floats, highlights: Floats) -> dict[str, Mask]:
    """The labels, given how much of each pixel lashes and highlights cover."""
    x, y = Box.of(eyeball.shape).grid()
    in_limbus = eye.limbus.reach(x, y) < 1
    in_pupil = eye.pupil.reach(x, y) < 1
    masks = {
        "eyeball": eyeball,
        "iris": eyeball & in_limbus & ~in_pupil,
        "pupil": eyeball & in_pupil,
        "eyelashes": lashes > hair.LASH_COVER,
        "reflections": highlights * (1 - lashes) > GLINT_COVER,
    }
    masks["usable"] = masks["iris"] & ~masks["eyelashes"] & ~masks["reflections"]
    return masks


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
    """How much of each pixel the lashes of both lids cover."""

    def row(lid: Floats, heading: float, count: int, lengths: tuple[float, float]) -> Floats:
        length = rng.uniform(*lengths)
        return hair.lashes(
            rng, shape, lid, eye.radius, heading=heading, count=count, length=length, pen=pen
        )

    upper_lid, _ = eye.lid_lines(gap=0.08)
    _, lower_lid = eye.lid_lines(gap=0.16)
    down = eye.tilt + math.pi / 2
    droops = closed or rng.random() < 0.2 + 0.35 * difficulty
    if droops:
        raised_count = int(rng.integers(10, 40))
        hanging_count = int(rng.integers(35, 110))
        longest_hanging = 0.85
    else:
        raised_count = int(rng.integers(40, 150))
        hanging_count = int(rng.integers(1, 30))
        longest_hanging = 0.35
    lower_count = int(rng.integers(5, 60))

    raised = row(upper_lid, down + math.pi, raised_count, (0.35, 1.0))
    hanging = row(upper_lid, down, hanging_count, (0.2, longest_hanging))
    lower = row(lower_lid, down, lower_count, (0.2, 0.75))
    return np.maximum(np.maximum(raised, hanging), lower)


def _photograph(rng: np.random.Generator, picture: Floats, radius: float) -> NDArray[np.uint8]:
    """Uneven light, the lens's blur and the sensor's noise."""
    height, width = picture.shape
    x, y = Box.of(picture.shape).grid()
    off_centre = np.square(x / width - 0.5) + np.square(y / height - 0.5)
    unevenness = 0.04 * clouds(rng, picture.shape, 4 * radius)
    vignette = rng.uniform(0, 0.8) * off_centre
    light = 1.08 + unevenness - vignette
    picture = blur(picture * light, max(0.35, radius * rng.uniform(0.004, 0.011)))
    picture += rng.uniform(0.002, 0.01) * rng.standard_normal(picture.shape, np.float32)
    return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)
