"""The eye of a mouse or a rat under infrared light, as it is filmed with the head fixed."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, from_frame, to_frame
from iriskit.synthetic.hair import hairs
from iriskit.synthetic.reflections import add_highlights, glints
from iriskit.synthetic.rendering import Rendering, label, photograph
from iriskit.synthetic.texture import blur, bump, clouds, inside, mix, ramp

_MAX_PUPIL_GLARE = 0.4  # the share of the pupil that glints may hide
_BRIGHT_PUPIL_SHARE = 0.2  # a two-photon microscope's laser shines out through the pupil


def render_rodent(seed: int, size: tuple[int, int] = (352, 264)) -> Rendering:
    """A globe without sclera, in fur. `limbus` is a circle of about the globe's size."""
    rng = np.random.default_rng([seed, 3])
    shape = (size[1], size[0])
    radius = min(size) * rng.uniform(0.2, 0.36)
    centre = (size[0] * rng.uniform(0.46, 0.54), size[1] * rng.uniform(0.46, 0.54))
    tilt = rng.uniform(0, math.pi) if rng.random() < 0.5 else rng.normal(0, 0.35)
    u, v = to_frame(*Box.of(shape).grid(), centre, tilt)
    u = u / radius
    v = v / radius

    # The opening is where two discs overlap: an almond, the rounder the closer they lie.
    half_height = rng.uniform(0.7, 1)
    apart = rng.uniform(0, 0.65)
    reach = np.sqrt(np.square(u * (1 + rng.normal(0, 0.05) * np.tanh(u))) + (abs(v) + apart) ** 2)
    depth = half_height + apart - reach + 0.015 * clouds(rng, shape, 0.4 * radius)
    opening = ramp(depth, rng.uniform(0.02, 0.1))

    share = 0.07 + 0.73 * rng.random() ** 1.5
    gaze = np.clip(rng.normal(0, 0.35, 2), -0.7, 0.7) * (half_height - 0.85 * share)
    x, y = from_frame(gaze[0] * radius, gaze[1] * radius, centre, tilt)
    pupil_a = share * radius
    pupil = Ellipse(x, y, pupil_a, pupil_a * rng.uniform(0.75, 1), rng.uniform(0, math.pi))
    limbus = Ellipse((x + centre[0]) / 2, (y + centre[1]) / 2, radius, radius)

    iris_tone = rng.uniform(0.14, 0.55)
    globe = _globe(rng, shape, pupil, radius, iris_tone)
    globe *= 1 - rng.uniform(0, 0.7) * bump(depth, rng.uniform(0.05, 0.25))
    fur = _fur(rng, centre, radius, shape)
    bare_lid = ramp(depth + rng.uniform(0.03, 0.25) + 0.2 * (fur.mean() - fur), 0.12)
    lids = mix(fur, iris_tone * rng.uniform(0.3, 1.4), bare_lid)
    picture = mix(lids, globe, opening)

    lamps = glints(rng, shape, limbus)
    if rng.random() < 0.6:
        spot = radius * rng.uniform(0.05, 0.16)
        x, y = rng.normal(centre, 0.3 * radius)
        lamps = inside(Ellipse(x, y, spot * rng.uniform(1, 1.4), spot, tilt), shape, 0.5 * spot)
    if np.average(lamps, weights=inside(pupil, shape, 2)) > _MAX_PUPIL_GLARE:
        lamps = np.zeros_like(lamps)
    wet = ramp(clouds(rng, shape, 0.12 * radius) - rng.uniform(0.8, 2.5), 0.4) * bump(depth, 0.02)
    highlights = np.maximum(lamps * opening, wet)
    picture = add_highlights(picture, highlights, 1.5 * radius, rng.uniform(1, 1.8))
    whiskers = _whiskers(rng, shape, radius)
    picture = mix(picture, rng.uniform(0.1, 1), 0.8 * whiskers)
    picture = blur(picture, radius * rng.uniform(0.005, 0.03))

    masks = label(depth > 0, pupil, limbus, whiskers * opening, highlights)
    del masks["iris"], masks["usable"]
    return Rendering(photograph(rng, picture, radius), pupil, limbus, masks, limbus_shows=False)


def _globe(
    rng: np.random.Generator, shape: tuple[int, int], pupil: Ellipse, radius: float, tone: float
) -> Floats:
    mottle = rng.uniform(0.01, 0.07) * clouds(rng, shape, radius * rng.uniform(0.06, 0.2))
    shading = rng.uniform(0.03, 0.15) * clouds(rng, shape, radius)
    iris = tone * (1 + mottle + shading)
    # Past the iris's root, the globe may be a shade darker or lighter.
    root_a, root_b = radius * rng.uniform(0.85, 1.25, 2)
    root = Ellipse(pupil.x, pupil.y, root_a, root_b, pupil.angle)
    iris *= 1 + rng.uniform(-0.4, 0.15) * (1 - inside(root, shape, 0.15 * radius))
    pupil_tone = tone * rng.uniform(0.1, 0.68)
    if rng.random() < _BRIGHT_PUPIL_SHARE:
        pupil_tone = rng.uniform(tone + 0.15, 1)
    edge = radius * rng.uniform(0.015, 0.06)
    return mix(iris, pupil_tone * (1 + 0.5 * shading), inside(pupil, shape, edge))


def _fur(
    rng: np.random.Generator, centre: tuple[float, float], radius: float, shape: tuple[int, int]
) -> Floats:
    """Noise that is combed out along lines which swirl away from the eye."""
    x, y = Box.of(shape).grid()
    u, v = to_frame(x, y, centre, rng.uniform(0, 2 * math.pi))
    outward = np.sqrt(u * u + v * v) / radius
    around = np.arctan2(v, u) + rng.uniform(0, 0.9) * outward * v / (outward * radius + 1)
    strands = rng.standard_normal((32, 512), np.float32)
    columns = (around + 2 * math.pi) * rng.uniform(12, 45)
    rows = outward * rng.uniform(2, 7) + 0.6 * clouds(rng, shape, 0.15 * radius)
    combed = cv2.remap(strands, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    patches = rng.uniform(0.05, 0.2) * clouds(rng, shape, radius * rng.uniform(0.4, 1.2))
    return rng.uniform(0.2, 0.95) * (1 + rng.uniform(0.06, 0.35) * combed + patches)


def _whiskers(rng: np.random.Generator, shape: tuple[int, int], radius: float) -> Floats:
    count = int(rng.integers(1, 7))
    roots = rng.uniform(0, shape[::-1], (count, 2))
    headings = rng.normal(rng.uniform(0, 2 * math.pi), 0.3, count)
    lengths = radius * rng.uniform(0.8, 3, count)
    curls = rng.normal(0, 0.5, count)
    return hairs(shape, roots, headings, lengths, curls, radius * rng.uniform(0.01, 0.03))
