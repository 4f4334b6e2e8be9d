"""The white of a rendered eye."""

import math

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.hair import hairs
from iriskit.synthetic.texture import bump, clouds, ramp


def sclera(person: np.random.Generator, eye: Anatomy, u: Floats, v: Floats) -> Floats:
    """The sclera, relative to its brightest: rounded, veined, with a caruncle."""
    inward = u * (eye.nose / eye.half_width)  # 1 at the inner corner
    shade = 1 - person.uniform(0.03, 0.5) * np.minimum(inward * inward, 1) - 0.06 * v * v
    veins = _veins(person, eye, u.shape)
    shade *= 1 - person.uniform(0, 0.2) * veins
    lumps = clouds(person, u.shape, 0.22 * eye.radius)
    past_fold = inward - person.uniform(0.66, 0.85) + 0.12 * v * v
    caruncle = ramp(past_fold, 0.05) * (person.uniform(-0.35, 0.15) + 0.07 * lumps)
    mottle = person.uniform(0.004, 0.025) * lumps
    fold = person.uniform(0, 0.2) * bump(past_fold, 0.02)
    return shade * (1 + mottle + caruncle - fold)


def _veins(person: np.random.Generator, eye: Anatomy, shape: tuple[int, ...]) -> Floats:
    """Vessels that run from both corners toward the iris."""
    count = 26
    across = eye.half_width * person.uniform(0.5, 1, count) * person.choice([-1, 1], count)
    down = person.normal(0, 0.35, count)
    roots = eye.place(across, down)
    toward_iris = np.where(roots[:, 0] < eye.centre[0], 0, math.pi)
    headings = toward_iris + person.normal(0, 0.6, count)
    lengths = eye.radius * person.uniform(0.3, 0.9, count)
    curls = person.normal(0, 1.3, count)
    return hairs(shape, roots, headings, lengths, curls, 0.016 * eye.radius)
