"""The iris of a rendered eye: an identity's pattern, stretched from the pupil to the limbus."""

import functools
import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic.texture import blur, bump, ramp
from iriskit.synthetic.tones import Tones

# Texels from the pupil to the limbus, and once around: a pixel or so each in a 640x480 rendering.
_PATTERN_SHAPE = (80, 576)
# A pattern takes longer to make than a small picture, so pictures of nobody share this many.
STOCK_PATTERNS = 64
_WIDE_PUPIL = 0.76  # the share of the iris from which a soft limbus would blur the pupil's edge


@functools.lru_cache(STOCK_PATTERNS)
def iris_pattern(identity: int) -> Floats:
    """The relative brightness of an unwrapped iris: rows run outward, columns around."""
    rng = np.random.default_rng([identity, 1])
    outward = np.linspace(0, 1, _PATTERN_SHAPE[0], dtype=np.float32)[:, None]
    past_collarette = outward - rng.uniform(0.22, 0.42) + 0.04 * _polar_noise(rng, 200, 16)
    fibres = _polar_noise(rng, 22, 2.2) + 0.8 * _polar_noise(rng, 12, 5)
    patches = _polar_noise(rng, 9, 11) + 0.7 * _polar_noise(rng, 25, 30)
    crypts = ramp(_polar_noise(rng, 10, 7) - rng.uniform(0.9, 1.6), 0.6)
    furrows = _contraction_furrows(rng, outward)
    relief = (
        rng.uniform(0.03, 0.11) * fibres * (1.2 - 0.8 * outward)
        + rng.uniform(0.03, 0.08) * patches
        - rng.uniform(0.15, 0.5) * crypts * (0.25 + 0.75 * bump(past_collarette - 0.06, 0.17))
        + rng.uniform(0.04, 0.2) * bump(past_collarette, 0.05)
        - rng.uniform(0, 0.2) * furrows
        + rng.uniform(-0.22, 0.1) * ramp(-past_collarette, 0.12)
    )
    relief *= rng.uniform(0.6, 1.7)
    pupillary_ruff = 1 - rng.uniform(0.05, 0.4) * bump(outward, 0.03)
    limbal_ring = 1 - rng.uniform(-0.05, 0.35) * bump(outward - 0.96, rng.uniform(0.08, 0.3))
    if rng.random() < 0.06:  # arcus senilis, a pale ring of old age
        limbal_ring += rng.uniform(0.1, 0.5) * bump(outward - 0.85, 0.08)
    pattern = np.asarray(np.clip(1 + relief, 0.2, None) * pupillary_ruff * limbal_ring, np.float32)
    pattern.flags.writeable = False  # callers share it
    return pattern


def _contraction_furrows(rng: np.random.Generator, outward: Floats) -> Floats:
    """Thin, broken rings in the outer part of the iris."""
    frequency = rng.uniform(35, 55)
    wobble = 0.015 * _polar_noise(rng, 60, 60)
    rings = np.maximum(np.sin(frequency * (outward + wobble)), 0) ** 4
    arcs = ramp(_polar_noise(rng, 12, 70), 1)
    return rings * arcs * bump(outward - 0.75, 0.13)


def _polar_noise(rng: np.random.Generator, along: float, around: float) -> Floats:
    """Unit noise on the pattern that closes on itself, with features of so many texels."""
    rows, columns = _PATTERN_SHAPE
    knots = rng.standard_normal((round(rows / along) + 2, round(columns / around)), np.float32)
    wrapped = np.pad(knots, ((0, 0), (2, 2)), mode="wrap")
    step = columns / knots.shape[1]
    matrix = np.array([[step, 0, -2 * step], [0, along, -along / 2]])
    noise = cv2.warpAffine(
        wrapped, matrix, (columns, rows), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(noise, np.float32)


def paint_iris(
    globe: Floats,
    identity: int,
    tones: Tones,
    rng: np.random.Generator,
    *,
    pupil: Ellipse,
    limbus: Ellipse,
    radius: float,
    tilt: float,
    pupil_shows: bool = True,
    softness: float = 1.0,
) -> None:
    """Stretch the identity's pattern from the pupil to the limbus, as Daugman's rubber sheet."""
    grown = Ellipse(*limbus.centre, 1.3 * radius, 1.3 * radius)
    box = grown.bounds.within(Box.of(globe.shape))
    if box.is_empty:  # a face's frame may show no more of an eye than its corner
        return
    x, y = box.grid()
    past_pupil = (pupil.reach(x, y) - 1) * pupil.radius
    to_limbus = (1 - limbus.reach(x, y)) * limbus.radius
    outward = np.clip(past_pupil / np.maximum(past_pupil + to_limbus, 1e-3), 0, 1)
    around = (np.arctan2(y - pupil.y, x - pupil.x) - tilt) / (2 * math.pi) % 1

    pattern = blur(iris_pattern(identity), max(0.3, 30 / radius))
    rows, columns = _PATTERN_SHAPE
    iris = cv2.remap(
        pattern,
        around * columns,
        outward * (rows - 1.01),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    # The cornea gathers a lamp's light on the far side of the iris.
    slope_x, slope_y = rng.normal(0, 0.07, 2) / radius
    iris = iris * (1 + slope_x * (x - limbus.x) + slope_y * (y - limbus.y))

    outside_pupil = ramp(past_pupil + 0.008 * radius, radius * rng.uniform(0.015, 0.045))
    if pupil_shows:
        disc = tones.pupil + (tones.iris * iris - tones.pupil) * outside_pupil
    else:  # the pattern fades out on the way in, and leaves no edge
        disc = tones.iris * (1 + (iris - 1) * outward)
    # The sclera overlaps the cornea further above and below than at the sides.
    overlap = 1 + 0.7 * np.sin(around * 2 * math.pi) ** 2
    limbus_width = radius * rng.uniform(0.05, 0.24) * overlap * softness
    if pupil.radius > _WIDE_PUPIL * limbus.radius:
        limbus_width = np.minimum(limbus_width, limbus.radius - pupil.radius)
    # People draw the limbus where the iris starts to fade, and the pupil where it is gone.
    cover = np.clip(to_limbus / limbus_width + 0.62, 0, 1)
    globe[box.slices] += (disc - globe[box.slices]) * cover * cover * (3 - 2 * cover)  # smoothstep
