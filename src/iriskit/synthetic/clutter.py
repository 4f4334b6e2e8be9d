"""Pictures without an eye, among them the round and dark things that get mistaken for one."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic.hair import hairs
from iriskit.synthetic.reflections import add_highlights, glints
from iriskit.synthetic.texture import blur, clouds, ramp


def clutter(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    """A random grey picture, from 0 to 1."""
    picture = np.full(shape, rng.uniform(0.15, 0.9), np.float32)
    chances = {
        _texture: 0.5,
        _dead_leaves: 0.22,
        _grating: 0.22,
        _hair: 0.22,
        _writing: 0.22,
        _discs: 0.5,
        _wheel: 0.22,
    }
    for paint, chance in chances.items():
        if rng.random() < chance:
            picture = paint(rng, picture)
    return blur(np.clip(picture, 0, 1), rng.choice([0.3, 0.7, 1.5, 3]))


def _texture(rng: np.random.Generator, picture: Floats) -> Floats:
    grains = np.exp(rng.uniform(0, 4.5, rng.integers(1, 5)))
    noise = sum(clouds(rng, picture.shape, grain) * grain**0.4 for grain in grains)
    noise = noise / np.std(noise)
    contrast = rng.uniform(0.02, 0.25)
    if rng.random() < 0.3:  # blotches with sharp edges
        noise = np.tanh(3 * noise)
    return picture + contrast * noise


def _dead_leaves(rng: np.random.Generator, picture: Floats) -> Floats:
    """Overlapping shapes of all sizes, which have the statistics of ordinary photographs."""
    canvas = np.zeros(picture.shape, np.uint8)
    sizes = np.exp(rng.uniform(0.7, 4.5, rng.integers(5, 120)))
    for size in np.sort(sizes)[::-1]:
        x, y = rng.uniform(0, picture.shape[::-1])
        blob = Ellipse(x, y, size, size * rng.uniform(0.1, 1), rng.uniform(0, math.pi))
        corners = int(rng.choice([3, 4, 5, 32]))
        outline = blob.points(corners).astype(np.int32)
        cv2.fillPoly(canvas, [outline], (rng.uniform(1, 255),), cv2.LINE_AA)
    painted = canvas / np.float32(255) + 0.5 * (picture - picture.mean())
    return np.where(canvas > 0, painted, picture)


def _grating(rng: np.random.Generator, picture: Floats) -> Floats:
    """Stripes, or a check where a second wave crosses them."""
    x, y = Box.of(picture.shape).grid()
    first_x, first_y, second_x, second_y = rng.normal(0, 0.25, 4).tolist()  # radians a pixel
    waves = np.sin(first_x * x + first_y * y)
    if rng.integers(2):
        waves = waves * np.cos(second_x * x + second_y * y)
    return picture + rng.uniform(0.05, 0.4) * np.tanh(rng.uniform(1, 6) * waves)


def _hair(rng: np.random.Generator, picture: Floats) -> Floats:
    count = int(rng.integers(10, 200))
    roots = rng.uniform(0, picture.shape[::-1], (count, 2))
    headings = rng.normal(rng.uniform(0, 7), rng.uniform(0.1, 1), count)
    lengths = rng.uniform(10, 90, count)
    curls = rng.normal(0, 1, count)
    cover = hairs(picture.shape, roots, headings, lengths, curls, rng.uniform(1, 3))
    return picture * (1 - 0.8 * cover)


def _writing(rng: np.random.Generator, picture: Floats) -> Floats:
    canvas = np.zeros(picture.shape, np.uint8)
    size = math.exp(rng.uniform(-1, 1.5))
    for y in range(int(20 * size), picture.shape[0], int(32 * size)):
        text = "".join(rng.choice(list("Oo0@QeaG689 ilnTxE"), 30))
        cv2.putText(canvas, text, (0, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1 + int(size))
    ink = 1 if picture.mean() < 0.5 else 0
    return picture + (ink - picture) * (canvas / np.float32(255))


def _discs(rng: np.random.Generator, picture: Floats) -> Floats:
    """Coins, washers, wheels and dots: discs, some within each other, with no lids around them."""
    grid = Box.of(picture.shape).grid()
    for _ in range(rng.integers(1, 4)):
        x, y = rng.uniform(0.3, 0.7, 2) * picture.shape[::-1]
        radius = rng.uniform(0.03, 0.45) * picture.shape[0]
        aspect = rng.uniform(0.8, 1)
        relief = rng.choice([0, 0.03, 0.1]) * clouds(rng, picture.shape, rng.uniform(2, 14))
        for _ in range(rng.integers(1, 4)):
            disc = Ellipse(x, y, radius, radius * aspect)
            cover = ramp((1 - disc.reach(*grid)) * radius, 1.5)
            picture = picture + (rng.random() ** 2 + relief - picture) * cover
            radius *= rng.uniform(0.3, 0.9)
        if rng.random() < 0.4:  # glossy, as a button, a lens or a berry is
            spots = glints(rng, picture.shape, Ellipse(x, y, 2 * radius, 2 * radius))
            picture = add_highlights(picture, spots, radius, 1)
    return picture.astype(np.float32)


def _wheel(rng: np.random.Generator, picture: Floats) -> Floats:
    """Spokes, petals, growth rings or ripples around a dark middle."""
    x, y = rng.uniform(0.25, 0.75, 2) * picture.shape[::-1]
    across, down = Box.of(picture.shape).grid()
    radius = rng.uniform(0.08, 0.5) * picture.shape[0]
    wheel = Ellipse(x, y, radius, radius * rng.uniform(0.6, 1), rng.uniform(0, 3))
    reach = wheel.reach(across, down)
    reach = reach + rng.choice([0, 0.05]) * clouds(rng, picture.shape, radius / 2)
    spokes = np.arctan2(down - y, across - x) * int(rng.integers(4, 40))
    has_spokes = rng.random() < 0.5
    phase = spokes if has_spokes else reach * rng.uniform(8, 40)
    face = rng.random() + rng.uniform(0.05, 0.3) * np.sin(phase)
    face *= 1 - rng.random() * ramp(rng.uniform(0.1, 0.5) - reach, 0.05)  # the dark middle
    cover = ramp(1 - reach, 0.02 + rng.random() ** 4)
    return (picture + (face - picture) * cover).astype(np.float32)
