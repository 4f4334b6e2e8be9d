"""The face around a rendered eye."""

import math

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.hair import hairs
from iriskit.synthetic.texture import bump, clouds, ramp


def skin(
    person: np.random.Generator,
    eye: Anatomy,
    u: Floats,
    v: Floats,
    above: Floats,
    below: Floats,
    *,
    has_brow: bool = True,
) -> Floats:
    """Skin relative to its tone. `above` and `below` are the distances out from each lid."""
    patches = clouds(person, u.shape, 0.9 * eye.radius)
    past_crease = above - person.uniform(0.12, 0.8) + 0.02 * patches
    has_crease = person.random() < 0.7  # many upper lids have none
    age = person.random() ** 3
    folds = (
        person.uniform(-0.05, 0.15) * bump(above - 1.0, 0.3)
        - has_crease * person.uniform(0, 0.55) * bump(past_crease, person.uniform(0.02, 0.06))
        - has_crease * person.uniform(0.05, 0.3) * bump(past_crease, 0.25)
        - person.uniform(0, 0.14 + 0.2 * age) * bump(below - person.uniform(0.5, 0.9), 0.12)
        + person.uniform(0, 0.12) * bump(below - 0.3, 0.14)
    )
    outside = np.maximum(above, below)
    wrinkles = np.sin(outside * person.uniform(18, 50) + 3 * patches) * bump(outside - 0.8, 0.35)
    margins = _lid_margins(person, above, below)
    past_inner_corner = u * eye.nose - eye.half_width
    socket = person.uniform(0, 0.3) * bump(np.hypot(past_inner_corner, v), 0.6)
    nose = person.uniform(-0.4, 0.3) * bump(past_inner_corner - 0.9 - 0.2 * v, 0.4)
    pores = clouds(person, u.shape, person.uniform(0.03, 0.06) * eye.radius)

    near_middle = bump(u, 0.62 * eye.half_width)
    between_corners = ramp(eye.half_width + 0.1 - np.abs(u), 0.4)
    relief = 1 + near_middle * folds + (0.01 + 0.1 * age) * wrinkles - socket + nose
    tone = relief * (1 + between_corners * margins)
    tone *= 1 + 0.03 * patches + person.uniform(0.003, 0.04) * pores
    tone += person.uniform(0, 0.6) * ramp(pores + 0.6 * patches - 2.3, 0.8)  # sebum shines
    if not has_brow:
        return tone
    brow_darkness = person.uniform(0.25, 0.9)
    return tone * (1 - brow_darkness * _brow(person, eye, u.shape))


def socket(
    rng: np.random.Generator, eye: Anatomy, u: Floats, v: Floats, above: Floats, below: Floats
) -> Floats:
    """The broad shading that a photograph shows: hollow, bulging lid, make-up and lash band."""
    outward = u * (-eye.nose / eye.half_width)  # 1 at the outer corner
    hollow = rng.uniform(0, 0.5) * bump(np.hypot(0.45 * u + 0.2 * eye.nose, v + 0.3), 1.0)
    shadow = float(rng.choice([0.1, 0.25, 0.6])) * rng.random() * bump(above - 0.3, 0.4)
    from_bulge = np.hypot(0.55 * (u - rng.normal(0, 0.4)), above - rng.uniform(0.5, 1))
    bulge = rng.uniform(0, 0.5) * bump(from_bulge, 0.45) * eye.is_shut
    fold = rng.uniform(0, 0.35) * bump(v - 0.13 * u * u + rng.uniform(0.9, 1.6), 0.14) * eye.is_shut
    # Too fine to be seen singly, the lashes make a band that thickens toward the outer corner.
    thickness = rng.uniform(0.04, 0.17) * np.clip(1 + 0.7 * outward, 0.3, 1.6)
    from_band = below - thickness if eye.is_shut else above - 0.6 * thickness
    length = ramp(rng.uniform(0.9, 1.25) - outward, 0.3) * ramp(outward + 0.85, 0.4)
    band = rng.uniform(0.15, 0.9) * bump(from_band / thickness, 1) * length
    return (1 - hollow) * (1 + bulge - (shadow + fold) * bump(outward - 0.1, 0.7)) * (1 - band)


def dense_brow(rng: np.random.Generator, eye: Anatomy, u: Floats, v: Floats) -> Floats:
    """How much a brow darkens the skin: blunt by the nose, and thin toward the temple."""
    outward = -eye.nose * u
    line = rng.uniform(0.03, 0.11) * np.square(outward - 0.7) - rng.uniform(2.1, 3.6)
    thickness = rng.uniform(0.25, 0.7) * np.clip(1 - 0.17 * outward, 0.2, 1.2)
    ragged = clouds(rng, u.shape, 0.12 * eye.radius)
    inside = np.minimum(thickness - np.abs(v - line), 0.5 * (3.6 - np.abs(outward - 0.5)))
    return rng.uniform(0.1, 0.85) * ramp(inside + 0.07 * ragged, rng.uniform(0.25, 0.7))


def _lid_margins(person: np.random.Generator, above: Floats, below: Floats) -> Floats:
    """The change of tone along both lids' edges, which eyeliner may darken."""
    width = person.uniform(0.05, 0.2)
    eyeliner = person.uniform(0.75, 0.95) if person.random() < 0.15 else 0
    waterline = person.uniform(-0.15, 0.3) * bump(below - width / 2, width / 2)
    lower_darkness = max(person.uniform(0, 0.25), eyeliner * person.random())
    lower_line = bump(below - 1.3 * width, 0.05)
    upper_darkness = max(person.uniform(0.05, 0.75), eyeliner)
    upper_line = bump(above - person.uniform(0, 0.1), person.uniform(0.04, 0.12))
    return waterline - lower_darkness * lower_line - upper_darkness * upper_line


def _brow(person: np.random.Generator, eye: Anatomy, shape: tuple[int, ...]) -> Floats:
    count = int(person.integers(80, 420))
    across = person.uniform(-1.2, 1.2, count) * eye.half_width
    down = 0.07 * across**2 - person.uniform(1.9, 3.4) + person.normal(0, 0.2, count)
    headings = eye.tilt - math.pi / 2 - eye.nose * person.normal(1.25, 0.25, count)
    lengths = eye.radius * person.uniform(0.4, 1, count)
    curls = -eye.nose * person.uniform(0, 0.6, count)
    return hairs(shape, eye.place(across, down), headings, lengths, curls, 0.02 * eye.radius)
