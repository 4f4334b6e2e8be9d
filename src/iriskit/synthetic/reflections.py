"""Glints, a mirrored room and spectacles, for rendered eyes and for drawing over real ones."""

import math

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, to_frame
from iriskit.synthetic.texture import blur, clouds, ramp

GLINT_COVER = 0.4  # the share of a pixel that a glint must cover for it to be labelled a reflection


def mirrored_room(rng: np.random.Generator, shape: tuple[int, ...], limbus: Ellipse) -> Floats:
    """The faint light that a room or the sky, mirrored in the cornea, adds over the iris."""
    reach = limbus.reach(*Box.of(shape).grid())
    scene = clouds(rng, shape, limbus.radius * rng.uniform(0.25, 1))
    lit = ramp(scene - rng.uniform(0, 1.2), rng.uniform(0.2, 2))
    strength = 0.25 * rng.random() ** 2
    on_cornea = ramp(rng.uniform(0.6, 0.95) - reach, 0.2)
    return strength * lit * on_cornea


def glints(
    rng: np.random.Generator, shape: tuple[int, ...], limbus: Ellipse, pupil: Ellipse | None = None
) -> Floats:
    """How much of each pixel is covered by the lamps of some camera, mirrored in the cornea."""
    radius = limbus.radius
    centre = limbus.centre + rng.normal(0, 0.27 * radius, 2)
    size = radius * rng.uniform(0.022, 0.075)
    stretch = rng.uniform(1, 1.4)
    kind = rng.random()
    if kind < 0.25:  # a ring of lamps
        ring_radius = radius * rng.uniform(0.13, 0.7)
        if pupil and kind < 0.12:  # lamps around the lens all show within the pupil
            centre = pupil.centre + rng.normal(0, 0.04 * radius, 2)
            ring_radius = 0.1 * radius + ring_radius / 5
        ring = Ellipse(centre[0], centre[1], ring_radius, ring_radius, rng.uniform(0, 3))
        spots = ring.points(int(rng.integers(4, 11)))
        size = min(size, ring_radius / 4)
    elif kind < 0.38:  # one large pane
        spots = centre[None]
        size = radius * rng.uniform(0.06, 0.17)
        stretch = rng.uniform(1, 2.5)
    else:  # a few scattered lamps
        spots = centre + rng.normal(0, 0.22 * radius, (rng.integers(1, 5), 2))

    cover = np.zeros(shape, np.float32)
    for x, y in spots:
        spot = Ellipse(x, y, size * stretch, size, rng.uniform(0, math.pi))
        box = spot.bounds.within(Box.of(shape))
        lit = ramp((1 - spot.reach(*box.grid())) * size, 1)
        cover[box.slices] = np.maximum(cover[box.slices], lit)
    return blur(cover, max(0.3, size * rng.uniform(0.05, 0.3)))


def behind_spectacles(
    rng: np.random.Generator, picture: Floats, limbus: Ellipse
) -> tuple[Floats, Mask]:
    """A picture (0 to 1) with a lens's rim, haze and glare over the eye, and where the glare is."""
    rim = _spectacle_rim(rng, picture.shape, limbus)
    glare = _spectacle_glare(rng, picture.shape, limbus)
    haze = 0.3 * rng.random() ** 2 * ramp(clouds(rng, picture.shape, 2 * limbus.radius), 2)
    rim_tone = rng.random() ** 3
    picture = picture + (1 - picture) * haze + (rim_tone - picture) * rim
    picture = add_highlights(picture, glare, limbus.radius, rng.uniform(0.8, 1.3))
    return picture, glare > GLINT_COVER


def _spectacle_rim(rng: np.random.Generator, shape: tuple[int, ...], limbus: Ellipse) -> Floats:
    x, y = limbus.centre + rng.uniform(-0.9, 0.9, 2) * limbus.radius
    half_width = limbus.radius * rng.uniform(3.6, 5)
    half_height = limbus.radius * rng.uniform(1.9, 3.2)
    lens = Ellipse(x, y, half_width, half_height, rng.normal(0, 0.1))
    from_edge = np.abs(lens.reach(*Box.of(shape).grid()) - 1)
    return ramp(rng.uniform(0.02, 0.09) - from_edge, 0.02)


def _spectacle_glare(rng: np.random.Generator, shape: tuple[int, ...], limbus: Ellipse) -> Floats:
    grid = Box.of(shape).grid()
    glare = np.zeros(shape, np.float32)
    count = rng.integers(1, 4)
    for x, y in limbus.centre + rng.normal(0, 0.9 * limbus.radius, (count, 2)):
        size = limbus.radius * rng.uniform(0.07, 0.48)
        patch = Ellipse(x, y, size * rng.uniform(1, 1.6), size, rng.uniform(0, math.pi))
        u, v = to_frame(*grid, patch.centre, patch.angle)
        # A superellipse: a lamp's image is round, and a panel of them more nearly square.
        power = int(rng.choice([2, 2, 6]))
        reach = (np.abs(u / patch.a) ** power + np.abs(v / patch.b) ** power) ** (1 / power)
        glare = np.maximum(glare, ramp(1 - reach, rng.uniform(0.08, 0.7)))
    return glare


def add_highlights(picture: Floats, cover: Floats, radius: float, strength: float) -> Floats:
    """A picture (0 to 1) with highlights and their halo, for an iris of `radius` pixels."""
    halo = 0.3 * blur(cover, max(0.5, 0.035 * radius))
    glow = np.minimum(strength * (cover + halo), 1)
    return picture + (1 - picture) * glow
