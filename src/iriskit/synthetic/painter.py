"""Paint a human eye and the skin around it, for a close-up or for a face."""

import copy
import math
from dataclasses import dataclass

import numpy as np

from iriskit.geometry.shapes import Box, Floats, Mask, to_frame
from iriskit.synthetic import hair
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.iris import paint_iris
from iriskit.synthetic.reflections import add_highlights, glints, mirrored_room
from iriskit.synthetic.rendering import label
from iriskit.synthetic.sclera import sclera
from iriskit.synthetic.skin import dense_brow, skin, socket
from iriskit.synthetic.texture import blur, bump, clouds, mix, ramp
from iriskit.synthetic.tones import Light, Tones

# Iris radii of wet lid that look like part of the eye, and that people label as lid.
_WET_RIM = 0.02


@dataclass(frozen=True)
class Style:
    """How an eye is painted. `render_eye` explains the fields that it shares."""

    light: Light
    difficulty: float
    varied: bool = False
    pupil_shows: bool = True
    has_brow: bool = True
    pen: float | None = None


def paint_eye(
    person: np.random.Generator,
    rng: np.random.Generator,
    shape: tuple[int, int],
    eye: Anatomy,
    identity: int,
    style: Style,
    tones: Tones | None = None,
) -> tuple[Floats, dict[str, Mask]]:
    """The picture, from 0 to about 1, and its masks. Without `tones`, they are drawn too."""
    u, v = to_frame(*Box.of(shape).grid(), eye.centre, eye.tilt)
    u = u / eye.radius
    v = v / eye.radius
    upper, lower = eye.lids(u)
    under_upper = v - upper
    over_lower = lower - v
    depth = np.minimum(under_upper, over_lower)  # into the opening, in iris radii
    opening = ramp(depth + _WET_RIM, rng.uniform(0.02, 0.06)) * (not eye.is_shut)

    tones = tones or Tones.draw(person, rng, style.light, style.difficulty)
    if not style.pupil_shows:
        tones = tones.without_pupil(rng)
    globe = tones.sclera * sclera(person, eye, u, v)
    paint_iris(
        globe,
        identity,
        tones,
        rng,
        pupil=eye.pupil,
        limbus=eye.limbus,
        radius=eye.radius,
        tilt=eye.tilt,
        pupil_shows=style.pupil_shows,
    )
    if style.light == "visible":
        globe += mirrored_room(rng, shape, eye.limbus)
    # Each lid casts a shadow on the globe.
    globe *= 1 - rng.uniform(0, 0.55) * bump(under_upper + _WET_RIM, rng.uniform(0.05, 0.28))
    globe *= 1 - rng.uniform(-0.1, 0.3) * bump(over_lower + _WET_RIM, 0.04)
    above = -under_upper - _WET_RIM
    below = -over_lower - _WET_RIM
    face = tones.skin * skin(person, eye, u, v, above, below, has_brow=style.has_brow)
    sweep = 0.0
    if style.varied:
        sweep = -eye.nose * rng.uniform(0.1, 0.6)
        face = mix(face, tones.skin, rng.uniform(0, 0.6))  # smoother skin
        face *= socket(rng, eye, u, v, above, below)
        globe *= 1 - rng.uniform(0, 0.5) * np.minimum(np.square(u / eye.half_width), 1)
        if style.has_brow and rng.random() < 0.7:
            face *= 1 - dense_brow(rng, eye, u, v)
    picture = mix(face, globe, opening)

    lamps = glints(rng, shape, eye.limbus, eye.pupil)
    lamps_show = rng.random() > (0.2 if style.varied else 0.1 * style.difficulty)
    highlights = np.maximum(lamps * lamps_show, _tear_line(rng, eye, over_lower)) * opening
    picture = add_highlights(picture, highlights, eye.radius, rng.uniform(0.9, 1.6))

    traced = None
    if style.pen:  # a copy of the generator draws the very lashes that follow
        traced = _lashes(copy.deepcopy(rng), eye, shape, style.difficulty, sweep, style.pen)
    lashes = _lashes(rng, eye, shape, style.difficulty, sweep)
    if style.varied and rng.random() < 0.4:  # fair or fine lashes
        lashes *= rng.uniform(0.2, 0.7)
    picture *= 1 - rng.uniform(0, 0.35) * blur(lashes, 0.05 * eye.radius)  # their shadow
    picture *= 1 - rng.uniform(0.5, 0.95) * lashes
    if rng.random() < 0.3 * (style.difficulty - 0.5):
        fringe = hair.fringe(rng, shape, eye.limbus)
        picture *= 1 - 0.8 * fringe
        lashes = np.maximum(lashes, fringe * opening)  # over the eye, it hides as a lash does

    eyeball = (depth > 0) & (not eye.is_shut)
    pupil = eye.pupil if style.pupil_shows else None
    masks = label(eyeball, pupil, eye.limbus, lashes, highlights)
    if traced is not None:
        masks["eyelashes"] = traced > 0.5
    return picture, masks


def _tear_line(rng: np.random.Generator, eye: Anatomy, over_lower: Floats) -> Floats:
    """Highlights on the rim of tears along the lower lid."""
    wet = ramp(clouds(rng, over_lower.shape, 0.14 * eye.radius) - rng.uniform(1.1, 3), 0.4)
    return wet * bump(over_lower - 0.005, 0.02)


def _lashes(
    rng: np.random.Generator,
    eye: Anatomy,
    shape: tuple[int, int],
    difficulty: float,
    sweep: float,
    pen: float | None = None,
) -> Floats:
    """How much of each pixel the lashes of both lids cover."""

    def row(lid: Floats, heading: float, count: int, lengths: tuple[float, float]) -> Floats:
        length = rng.uniform(*lengths)
        return hair.lashes(
            rng,
            shape,
            lid,
            eye.radius,
            heading=heading,
            count=count,
            length=length,
            pen=pen,
            sweep=sweep,
        )

    upper_lid, _ = eye.lid_lines(gap=0.08)
    _, lower_lid = eye.lid_lines(gap=0.16)
    down = eye.tilt + math.pi / 2
    droops = eye.is_shut or rng.random() < 0.2 + 0.35 * difficulty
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
    if sweep and eye.is_shut:  # a lowered lid turns all its lashes down
        return np.maximum(hanging, lower)
    return np.maximum(np.maximum(raised, hanging), lower)
