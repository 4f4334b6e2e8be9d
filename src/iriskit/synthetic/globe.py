"""The eyeball of a rendered eye: sclera, iris and pupil."""

import math
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic import strokes
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.texture import IRIS_SHAPE, blur, bump, clouds, iris_pattern, ramp

Light: TypeAlias = Literal["infrared", "visible"]


@dataclass(frozen=True)
class Tones:
    """How bright the parts of an eye are, from 0 to 1. Skin and sclera may be overexposed."""

    skin: float
    sclera: float
    iris: float
    pupil: float

    @classmethod
    def draw(
        cls, person: np.random.Generator, shot: np.random.Generator, light: Light, difficulty: float
    ) -> Self:
        sclera = shot.uniform(0.62 - 0.25 * difficulty, 0.88)
        complexion, pigment = person.random(2).tolist()
        if light == "visible":  # melanin, which near infrared passes through, darkens both
            iris = sclera * (0.07 + 0.55 * pigment**3)
            pupil = iris * shot.uniform(0.2, 0.7 + 0.3 * difficulty) * (1 - 0.6 * pigment**3)
            return cls(sclera * (0.25 + 0.95 * complexion), sclera, iris, pupil)
        skin = sclera * (1.15 + 0.35 * difficulty - (0.4 + 0.7 * difficulty) * complexion)
        iris = sclera * (0.62 + 0.55 * difficulty**2 - (0.2 + 0.75 * difficulty**2) * pigment)
        pupil = iris * shot.uniform(0.03, 0.25 + 0.45 * difficulty)
        if shot.random() < 0.12 * (difficulty - 0.5):  # a lamp on the lens's axis lights the retina
            pupil = min(1.0, iris * shot.uniform(1.4, 2.5))
        return cls(skin, sclera, iris, pupil)


def sclera(person: np.random.Generator, eye: Anatomy, u: Floats, v: Floats) -> Floats:
    """The white of the eye, relative to its brightest: rounded, veined, with a caruncle."""
    shape = u.shape[0], u.shape[1]
    inward = u * (eye.nose / eye.half_width)
    shade = 1 - person.uniform(0.03, 0.5) * np.minimum(inward * inward, 1) - 0.06 * v * v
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
    shade *= 1 - person.uniform(0, 0.2) * veins
    lumps = clouds(person, shape, 0.22 * eye.radius)
    fold = inward - person.uniform(0.66, 0.85) + 0.12 * v * v
    caruncle = ramp(fold, 0.05) * (person.uniform(-0.35, 0.15) + 0.07 * lumps)
    mottle = person.uniform(0.004, 0.025) * lumps
    return shade * (1 + mottle + caruncle - person.uniform(0, 0.2) * bump(fold, 0.02))


def paint_iris(
    globe: Floats, identity: int, eye: Anatomy, tones: Tones, rng: np.random.Generator
) -> None:
    """Stretch the identity's pattern from the pupil to the limbus, as Daugman's rubber sheet."""
    grown = Ellipse(*eye.limbus.centre, 1.3 * eye.radius, 1.3 * eye.radius)
    box = grown.bounds.within(Box.of(globe.shape))
    x, y = box.grid()
    past_pupil = (eye.pupil.reach(x, y) - 1) * eye.pupil.radius
    to_limbus = (1 - eye.limbus.reach(x, y)) * eye.limbus.radius
    outward = np.clip(past_pupil / np.maximum(past_pupil + to_limbus, 1e-3), 0, 1)
    around = (np.arctan2(y - eye.pupil.y, x - eye.pupil.x) - eye.tilt) / (2 * math.pi) % 1
    pattern = blur(iris_pattern(identity), max(0.3, 30 / eye.radius))
    rows, columns = IRIS_SHAPE
    iris = cv2.remap(
        pattern,
        around * columns,
        outward * (rows - 1.01),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    # The cornea gathers a lamp's light on the far side of the iris.
    across, down = rng.normal(0, 0.07, 2) / eye.radius
    iris = iris * (1 + across * (x - eye.limbus.x) + down * (y - eye.limbus.y))
    ring = ramp(past_pupil + 0.008 * eye.radius, eye.radius * rng.uniform(0.015, 0.045))
    disc = tones.pupil + (tones.iris * iris - tones.pupil) * ring
    # The sclera overlaps the cornea further above and below than at the sides.
    width = eye.radius * rng.uniform(0.05, 0.24) * (1 + 0.7 * np.sin(around * 2 * math.pi) ** 2)
    # People draw the limbus where the iris starts to fade, and the pupil where it is gone.
    cover = np.clip(to_limbus / width + 0.62, 0, 1)
    globe[box.slices] += (disc - globe[box.slices]) * cover * cover * (3 - 2 * cover)
