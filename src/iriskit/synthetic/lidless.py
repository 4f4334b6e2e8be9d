"""An iris that fills the frame with no lid in sight, as a slit lamp or a macro lens shows it."""

import math

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic.hair import hairs
from iriskit.synthetic.iris import STOCK_PATTERNS, paint_iris
from iriskit.synthetic.reflections import add_highlights, glints
from iriskit.synthetic.rendering import Rendering, label, photograph
from iriskit.synthetic.texture import clouds, inside, mix, ramp
from iriskit.synthetic.tones import Tones


def render_lidless(seed: int, size: tuple[int, int] = (352, 264)) -> Rendering:
    """An iris in sclera that reaches the frame's edge or a round aperture, or cut out."""
    rng = np.random.default_rng([seed, 4])
    shape = (size[1], size[0])
    radius = min(size) * rng.uniform(0.3, 0.48)
    x, y = rng.normal(np.divide(size, 2), 0.04 * radius)
    limbus = Ellipse(x, y, radius, radius * rng.uniform(0.93, 1), rng.normal(0, 0.3))
    pupil_a = radius * rng.triangular(0.12, 0.28, 0.75)
    x, y = rng.normal(limbus.centre, 0.025 * radius)
    pupil = Ellipse(x, y, pupil_a, pupil_a * rng.uniform(0.94, 1), rng.uniform(0, math.pi))

    sclera_tone = rng.uniform(0.6, 1.05)
    iris_tone = sclera_tone * rng.uniform(0.18, 0.68)
    tones = Tones(sclera_tone, sclera_tone, iris_tone, iris_tone * rng.uniform(0.05, 0.65))
    picture = sclera_tone * _sclera(rng, shape, limbus)
    framing = rng.choice(["aperture", "cut out", "open"], p=[0.5, 0.2, 0.3])
    pattern = int(rng.integers(STOCK_PATTERNS))
    tilt = rng.uniform(0, 2 * math.pi)
    softness = 0.1 if framing == "cut out" else rng.uniform(0.4, 1)
    paint_iris(
        picture,
        pattern,
        tones,
        rng,
        pupil=pupil,
        limbus=limbus,
        radius=radius,
        tilt=tilt,
        softness=softness,
    )
    highlights = (
        _ring_flash(rng, shape, pupil) if rng.random() < 0.5 else glints(rng, shape, limbus, pupil)
    )
    picture = add_highlights(picture, highlights, 0.5 * radius, rng.uniform(0.9, 1.6))

    shown = np.ones(shape, np.float32)
    if framing == "aperture":
        x, y = rng.normal(limbus.centre, 0.04 * radius)
        aperture = radius * rng.uniform(1.08, 1.45)
        shown = inside(Ellipse(x, y, aperture, aperture), shape, radius * rng.uniform(0.01, 0.08))
        picture = mix(picture, rng.uniform(0, 0.06), 1 - shown)
    elif framing == "cut out":
        shown = inside(limbus, shape)
        picture = mix(picture, rng.choice([0.0, 0.0, 1.2]), 1 - shown)
    masks = label(shown > 0.5, pupil, limbus, np.zeros_like(shown), highlights * shown)
    return Rendering(photograph(rng, picture, radius), pupil, limbus, masks)


def _sclera(rng: np.random.Generator, shape: tuple[int, int], limbus: Ellipse) -> Floats:
    count = 24
    roots = rng.uniform(0, shape[::-1], (count, 2))
    headings = rng.uniform(0, 2 * math.pi, count)
    lengths = limbus.radius * rng.uniform(0.2, 0.8, count)
    veins = hairs(shape, roots, headings, lengths, rng.normal(0, 1.5, count), 0.012 * limbus.radius)
    shading = rng.uniform(0.02, 0.1) * clouds(rng, shape, 0.7 * limbus.radius)
    return 1 + shading - rng.uniform(0, 0.35) * veins


def _ring_flash(rng: np.random.Generator, shape: tuple[int, int], pupil: Ellipse) -> Floats:
    x, y = rng.normal(pupil.centre, 0.1 * pupil.radius)
    radius = min(pupil.radius, 0.15 * min(shape)) * rng.uniform(0.2, 0.55)
    from_ring = np.abs(Ellipse(x, y, radius, radius).reach(*Box.of(shape).grid()) - 1) * radius
    return ramp(max(0.8, radius * rng.uniform(0.1, 0.3)) - from_ring, 1.5)
