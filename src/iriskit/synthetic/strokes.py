"""Hairs and glints as coverage maps, for rendered eyes and for drawing over real ones."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, to_frame
from iriskit.synthetic.texture import blur, clouds, ramp

LASH_COVER = 0.25  # a pixel is labelled a lash when hair covers this much of it
GLINT_COVER = 0.4
_SUPERSAMPLE = 3


def hairs(
    shape: tuple[int, int],
    roots: Floats,
    headings: Floats,
    lengths: Floats,
    curls: Floats,
    width: float,
    *,
    tapers: bool = True,
) -> Floats:
    """How much of each pixel hairs cover. Each turns by its `curl` from root to tip."""
    steps = np.linspace(0, 1, 9)
    turn = headings[:, None] + curls[:, None] * steps
    strides = np.stack([np.cos(turn), np.sin(turn)], axis=-1) * lengths[:, None, None] / 8
    paths = roots[:, None] + np.cumsum(strides, axis=1) - strides
    cover = np.zeros(shape, np.float32)
    box = Box.around(paths.reshape(-1, 2)).within(Box.of(shape))
    if 0 in box.shape:
        return cover
    fine = ((paths - box[:2] + 0.5) * _SUPERSAMPLE).astype(np.int32)
    canvas = np.zeros((box.shape[0] * _SUPERSAMPLE, box.shape[1] * _SUPERSAMPLE), np.uint8)
    for start, taper in ((6, 0.3), (4, 0.55), (2, 0.8), (0, 1.0)):
        thickness = width * (taper if tapers else 1) * _SUPERSAMPLE
        pen = max(1, round(thickness) - 1)
        ink = 255 * min(1, thickness / (pen + (pen > 1)))  # a wide pen draws a pixel too wide
        cv2.polylines(canvas, list(fine[:, start : start + 3]), False, (ink,), pen)
    cover[box.slices] = cv2.resize(canvas, box.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    return cover


def lashes(
    rng: np.random.Generator,
    shape: tuple[int, int],
    lid: Floats,
    radius: float,
    *,
    heading: float,
    count: int,
    length: float,
    pen: float | None = None,
) -> Floats:
    """Lashes rooted on the (n, 2) line `lid`, fanning out around `heading`.

    `radius` is the iris's in pixels, and `length` is in radii. With a `pen` of so many pixels, the
    same lashes come out as a labeller would trace them.
    """
    along = rng.uniform(0.03, 0.97, count)
    roots = lid[(along * len(lid)).astype(int)] + rng.normal(0, 0.03 * radius, (count, 2))
    run = lid[-1] - lid[0]
    outward = math.copysign(1, math.cos(heading) * run[1] - math.sin(heading) * run[0])
    fan = outward * (along - rng.uniform(0.25, 0.75))
    # Neighbours lean toward each other in tufts.
    tufts = rng.uniform(0, 0.3) * np.sin(along * rng.uniform(40, 90))
    headings = heading + rng.uniform(0.8, 2.2) * fan + tufts + rng.normal(0, 0.13, count)
    lengths = length * radius * rng.uniform(0.45, 1.1, count) * np.sin(along * math.pi) ** 0.4
    curls = rng.uniform(-1.2, 1.6) * fan + rng.normal(0, 0.3, count)
    mascara = 1.6 if rng.random() < 0.12 else 1
    width = radius * rng.uniform(0.012, 0.036) * mascara
    return hairs(shape, roots, headings, lengths, curls, pen or width, tapers=not pen)


def fringe(rng: np.random.Generator, shape: tuple[int, int], limbus: Ellipse) -> Floats:
    """Locks of hair that hang from above the eye, some of them across it."""
    count, radius = int(rng.integers(5, 90)), limbus.radius
    locks = limbus.centre + radius * rng.uniform(
        (-3, -3.6), (3, -2.4), (int(rng.integers(1, 5)), 2)
    )
    roots = rng.choice(locks, count) + rng.normal(0, 0.25 * radius, (count, 2))
    headings = rng.normal(math.pi / 2 + rng.normal(0, 0.4), 0.1, count)
    lengths = radius * rng.uniform(1.5, 5) * rng.uniform(0.5, 1, count)
    cover = hairs(shape, roots, headings, lengths, rng.normal(0, 0.3, count), 0.025 * radius)
    return blur(cover, max(0.3, radius * rng.uniform(0, 0.03)))


def mirrored_room(rng: np.random.Generator, shape: tuple[int, int], limbus: Ellipse) -> Floats:
    """The faint light that a room or the sky, mirrored in the cornea, adds over the iris."""
    reach = limbus.reach(*Box.of(shape).grid())
    scene = clouds(rng, shape, limbus.radius * rng.uniform(0.25, 1))
    lit = ramp(scene - rng.uniform(0, 1.2), rng.uniform(0.2, 2))
    return 0.25 * rng.random() ** 2 * lit * ramp(rng.uniform(0.6, 0.95) - reach, 0.2)


def glints(
    rng: np.random.Generator, shape: tuple[int, int], limbus: Ellipse, pupil: Ellipse | None = None
) -> Floats:
    """The lamps of some camera, mirrored in the cornea: a few spots, a ring of them, or a pane."""
    radius = limbus.radius
    centre = limbus.centre + rng.normal(0, 0.27 * radius, 2)
    size, stretch = radius * rng.uniform(0.022, 0.075), rng.uniform(1, 1.4)
    kind = rng.random()
    if kind < 0.25:
        ring = radius * rng.uniform(0.13, 0.7)
        if pupil and kind < 0.12:  # lamps around the lens all show within the pupil
            centre, ring = pupil.centre + rng.normal(0, 0.04 * radius, 2), 0.1 * radius + ring / 5
        spots = Ellipse(centre[0], centre[1], ring, ring, rng.uniform(0, 3)).points(
            int(rng.integers(4, 11))
        )
        size = min(size, ring / 4)
    elif kind < 0.38:
        spots, size, stretch = centre[None], radius * rng.uniform(0.06, 0.17), rng.uniform(1, 2.5)
    else:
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
    shape = picture.shape
    radius, grid = limbus.radius, Box.of(shape).grid()
    x, y = limbus.centre + rng.uniform(-0.9, 0.9, 2) * radius
    lens = Ellipse(
        x, y, radius * rng.uniform(3.6, 5), radius * rng.uniform(1.9, 3.2), rng.normal(0, 0.1)
    )
    rim = ramp(rng.uniform(0.02, 0.09) - np.abs(lens.reach(*grid) - 1), 0.02)
    glare = np.zeros(shape, np.float32)
    for x, y in limbus.centre + rng.normal(0, 0.9 * radius, (rng.integers(1, 4), 2)):
        size = radius * rng.uniform(0.07, 0.48)
        patch = Ellipse(x, y, size * rng.uniform(1, 1.6), size, rng.uniform(0, math.pi))
        # A lamp's image is round; a panel of them is more nearly square.
        u, v = to_frame(*grid, patch.centre, patch.angle)
        power = int(rng.choice([2, 2, 6]))
        reach = (np.abs(u / patch.a) ** power + np.abs(v / patch.b) ** power) ** (1 / power)
        glare = np.maximum(glare, ramp(1 - reach, rng.uniform(0.08, 0.7)))
    haze = 0.3 * rng.random() ** 2 * ramp(clouds(rng, shape, 2 * radius), 2)
    picture = picture + (1 - picture) * haze + (rng.random() ** 3 - picture) * rim
    return shine(picture, glare, radius, rng.uniform(0.8, 1.3)), glare > GLINT_COVER


def shine(picture: Floats, cover: Floats, radius: float, strength: float) -> Floats:
    """A picture (0 to 1) with highlights and their halo laid over it."""
    glow = np.minimum(strength * (cover + 0.3 * blur(cover, max(0.5, 0.035 * radius))), 1)
    return picture + (1 - picture) * glow
