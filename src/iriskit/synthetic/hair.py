"""Lashes and other hair as coverage maps, for rendered eyes and for drawing over real ones."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic.texture import blur

LASH_COVER = 0.25  # the share of a pixel that hair must cover for it to be labelled a lash
_SUPERSAMPLE = 3  # canvas pixels along one of the picture, as a hair is thinner than a pixel
_SEGMENTS = 8  # straight pieces of a hair; enough for its curl to look smooth
# The width of each two segments as a share of the root's, by their first point. Tips come first,
# so that the darker roots are drawn over them.
_TAPER = {6: 0.3, 4: 0.55, 2: 0.8, 0: 1.0}


def hairs(
    shape: tuple[int, ...],
    roots: Floats,
    headings: Floats,
    lengths: Floats,
    curls: Floats,
    width: float,
    *,
    tapers: bool = True,
) -> Floats:
    """How much of each pixel hairs cover. Each turns by its `curl` (radians) from root to tip."""
    angles = headings[:, None] + curls[:, None] * np.linspace(0, 1, _SEGMENTS + 1)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    strides = directions * lengths[:, None, None] / _SEGMENTS
    paths = roots[:, None] + np.cumsum(strides, axis=1) - strides

    cover = np.zeros(shape, np.float32)
    box = Box.around(paths.reshape(-1, 2)).within(Box.of(shape))
    if 0 in box.shape:
        return cover
    fine_paths = ((paths - (box.left, box.top) + 0.5) * _SUPERSAMPLE).astype(np.int32)
    canvas = np.zeros((box.shape[0] * _SUPERSAMPLE, box.shape[1] * _SUPERSAMPLE), np.uint8)
    for start, taper in _TAPER.items():
        thickness = width * (taper if tapers else 1) * _SUPERSAMPLE
        pen = max(1, round(thickness) - 1)
        drawn_width = pen + 1 if pen > 1 else 1  # OpenCV draws a wide line a pixel too wide
        ink = 255 * min(1, thickness / drawn_width)
        cv2.polylines(canvas, list(fine_paths[:, start : start + 3]), False, (ink,), pen)
    cover[box.slices] = cv2.resize(canvas, box.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    return cover


def lashes(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    lid: Floats,
    radius: float,
    *,
    heading: float,
    count: int,
    length: float,
    pen: float | None = None,
    sweep: float = 0.0,
) -> Floats:
    """Lashes rooted on the (n, 2) line `lid`, fanning out around `heading`.

    `radius` is the iris's in pixels, and `length` is in radii. With a `pen` of so many pixels, the
    same lashes come out as a labeller would trace them. With a `sweep` in radians, they lean and
    lengthen toward the line's end, or toward its start if it is negative.
    """
    along = rng.uniform(0.03, 0.97, count)
    roots = lid[(along * len(lid)).astype(int)] + rng.normal(0, 0.03 * radius, (count, 2))
    chord = lid[-1] - lid[0]
    outward = math.copysign(1, math.cos(heading) * chord[1] - math.sin(heading) * chord[0])
    fan = outward * (along - rng.uniform(0.25, 0.75))
    # Neighbours lean toward each other in tufts.
    tufts = rng.uniform(0, 0.3) * np.sin(along * rng.uniform(40, 90))
    headings = heading + rng.uniform(0.8, 2.2) * fan + tufts + rng.normal(0, 0.13, count)
    lengths = length * radius * rng.uniform(0.45, 1.1, count) * np.sin(along * math.pi) ** 0.4
    curls = rng.uniform(-1.2, 1.6) * fan + rng.normal(0, 0.3, count)
    headings += outward * sweep
    lengths *= 1 + 1.5 * sweep * (along - 0.5)
    mascara = 1.6 if rng.random() < 0.12 else 1
    width = radius * rng.uniform(0.012, 0.036) * mascara
    return hairs(shape, roots, headings, lengths, curls, pen or width, tapers=not pen)


def fringe(rng: np.random.Generator, shape: tuple[int, ...], limbus: Ellipse) -> Floats:
    """Locks of hair that hang from above the eye, some of them across it."""
    radius = limbus.radius
    count = int(rng.integers(5, 90))
    lock_count = int(rng.integers(1, 5))
    locks = limbus.centre + radius * rng.uniform((-3, -3.6), (3, -2.4), (lock_count, 2))
    roots = rng.choice(locks, count) + rng.normal(0, 0.25 * radius, (count, 2))
    headings = rng.normal(math.pi / 2 + rng.normal(0, 0.4), 0.1, count)
    lengths = radius * rng.uniform(1.5, 5) * rng.uniform(0.5, 1, count)
    curls = rng.normal(0, 0.3, count)
    cover = hairs(shape, roots, headings, lengths, curls, 0.025 * radius)
    return blur(cover, max(0.3, radius * rng.uniform(0, 0.03)))
