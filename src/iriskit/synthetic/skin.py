"""The face around a rendered eye."""

import math

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.synthetic import strokes
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.texture import bump, clouds, ramp


def skin(
    person: np.random.Generator, eye: Anatomy, u: Floats, v: Floats, above: Floats, below: Floats
) -> Floats:
    """Skin relative to its tone. `above` and `below` are the distances out from each lid."""
    shape = u.shape[0], u.shape[1]
    near = bump(u, 0.62 * eye.half_width)
    span = ramp(eye.half_width + 0.1 - np.abs(u), 0.4)
    patches = clouds(person, shape, 0.9 * eye.radius)
    crease = above - person.uniform(0.12, 0.8) + 0.02 * patches
    folded = person.random() < 0.7  # many upper lids have no crease
    age = person.random() ** 3
    relief = (
        person.uniform(-0.05, 0.15) * bump(above - 1.0, 0.3)
        - folded * person.uniform(0, 0.55) * bump(crease, person.uniform(0.02, 0.06))
        - folded * person.uniform(0.05, 0.3) * bump(crease, 0.25)
        - person.uniform(0, 0.14 + 0.2 * age) * bump(below - person.uniform(0.5, 0.9), 0.12)
        + person.uniform(0, 0.12) * bump(below - 0.3, 0.14)
    )
    outside = np.maximum(above, below)
    wrinkles = np.sin(outside * person.uniform(18, 50) + 3 * patches) * bump(outside - 0.8, 0.35)
    margin = person.uniform(0.05, 0.2)
    liner = person.uniform(0.75, 0.95) if person.random() < 0.15 else 0
    rims = (
        person.uniform(-0.15, 0.3) * bump(below - margin / 2, margin / 2)
        - max(person.uniform(0, 0.25), liner * person.random()) * bump(below - 1.3 * margin, 0.05)
        - max(person.uniform(0.05, 0.75), liner)
        * bump(above - person.uniform(0, 0.1), person.uniform(0.04, 0.12))
    )
    inward = u * eye.nose - eye.half_width
    socket = person.uniform(0, 0.3) * bump(np.hypot(inward, v), 0.6)
    nose = person.uniform(-0.4, 0.3) * bump(inward - 0.9 - 0.2 * v, 0.4)
    pores = clouds(person, shape, person.uniform(0.03, 0.06) * eye.radius)
    tone = (1 + near * relief + (0.01 + 0.1 * age) * wrinkles - socket + nose) * (1 + span * rims)
    tone *= 1 + 0.03 * patches + person.uniform(0.003, 0.04) * pores
    tone += person.uniform(0, 0.6) * ramp(pores + 0.6 * patches - 2.3, 0.8)  # sebum shines
    return tone * (1 - person.uniform(0.25, 0.9) * _brow(person, eye, shape))


def _brow(person: np.random.Generator, eye: Anatomy, shape: tuple[int, int]) -> Floats:
    count = int(person.integers(80, 420))
    across = person.uniform(-1.2, 1.2, count) * eye.half_width
    height = 0.07 * across**2 - person.uniform(1.9, 3.4) + person.normal(0, 0.2, count)
    headings = eye.tilt - math.pi / 2 - eye.nose * person.normal(1.25, 0.25, count)
    lengths = eye.radius * person.uniform(0.4, 1, count)
    curls = -eye.nose * person.uniform(0, 0.6, count)
    roots = eye.place(across, height)
    return strokes.hairs(shape, roots, headings, lengths, curls, 0.02 * eye.radius)
