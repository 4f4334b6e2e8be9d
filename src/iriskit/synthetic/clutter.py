"""Pictures without an eye, among them the round and dark things that get mistaken for one."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.synthetic.strokes import glints, hairs, shine
from iriskit.synthetic.texture import blur, clouds, ramp


def clutter(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    """A random grey picture, from 0 to 1."""
    picture = np.full(shape, rng.uniform(0.15, 0.9), np.float32)
    for paint in (_texture, _heap, _grating, _hair, _writing, _discs, _wheel):
        if rng.random() < (0.5 if paint in (_texture, _discs) else 0.22):
            picture = paint(rng, picture)
    return blur(np.clip(picture, 0, 1), rng.choice([0.3, 0.7, 1.5, 3]))


def _texture(rng: np.random.Generator, picture: Floats) -> Floats:
    grains = np.exp(rng.uniform(0, 4.5, rng.integers(1, 5)))
    noise = sum(clouds(rng, picture.shape, grain) * grain**0.4 for grain in grains)
    noise = noise / np.std(noise)
    return picture + rng.uniform(0.02, 0.25) * (np.tanh(3 * noise) if rng.random() < 0.3 else noise)


def _heap(rng: np.random.Generator, picture: Floats) -> Floats:
    """Overlapping shapes of all sizes, which have the statistics of ordinary photographs."""
    canvas = np.zeros(picture.shape, np.uint8)
    for size in np.sort(np.exp(rng.uniform(0.7, 4.5, rng.integers(5, 120))))[::-1]:
        x, y = rng.uniform(0, picture.shape[::-1])
        blob = Ellipse(x, y, size, size * rng.uniform(0.1, 1), rng.uniform(0, math.pi))
        outline = blob.points(int(rng.choice([3, 4, 5, 32]))).astype(np.int32)
        cv2.fillPoly(canvas, [outline], (rng.uniform(1, 255),), cv2.LINE_AA)
    return np.where(
        canvas > 0, canvas / np.float32(255) + 0.5 * (picture - picture.mean()), picture
    )


def _grating(rng: np.random.Generator, picture: Floats) -> Floats:
    x, y = Box.of(picture.shape).grid()
    a, b, c, d = rng.normal(0, 0.25, 4).tolist()
    waves = np.sin(a * x + b * y) * np.cos((c * x + d * y) * int(rng.integers(2)))
    return picture + rng.uniform(0.05, 0.4) * np.tanh(rng.uniform(1, 6) * waves)


def _hair(rng: np.random.Generator, picture: Floats) -> Floats:
    count, shape = int(rng.integers(10, 200)), (picture.shape[0], picture.shape[1])
    roots = rng.uniform(0, shape[::-1], (count, 2))
    headings = rng.normal(rng.uniform(0, 7), rng.uniform(0.1, 1), count)
    lengths, curls = rng.uniform(10, 90, count), rng.normal(0, 1, count)
    return picture * (1 - 0.8 * hairs(shape, roots, headings, lengths, curls, rng.uniform(1, 3)))


def _writing(rng: np.random.Generator, picture: Floats) -> Floats:
    canvas = np.zeros(picture.shape, np.uint8)
    size = math.exp(rng.uniform(-1, 1.5))
    for y in range(int(20 * size), picture.shape[0], int(32 * size)):
        text = "".join(rng.choice(list("Oo0@QeaG689 ilnTxE"), 30))
        cv2.putText(canvas, text, (0, y), cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1 + int(size))
    return picture + (int(picture.mean() < 0.5) - picture) * (canvas / np.float32(255))


def _discs(rng: np.random.Generator, picture: Floats) -> Floats:
    """Coins, washers, wheels and dots: discs, some within each other, with no lids around them."""
    grid = Box.of(picture.shape).grid()
    for _ in range(rng.integers(1, 4)):
        x, y = rng.uniform(0.3, 0.7, 2) * picture.shape[::-1]
        radius, flat = rng.uniform(0.03, 0.45) * picture.shape[0], rng.uniform(0.8, 1)
        relief = rng.choice([0, 0.03, 0.1]) * clouds(rng, picture.shape, rng.uniform(2, 14))
        for _ in range(rng.integers(1, 4)):
            cover = ramp((1 - Ellipse(x, y, radius, radius * flat).reach(*grid)) * radius, 1.5)
            picture = picture + (rng.random() ** 2 + relief - picture) * cover
            radius *= rng.uniform(0.3, 0.9)
        if rng.random() < 0.4:  # glossy, as a button, a lens or a berry is
            spots = glints(
                rng, (picture.shape[0], picture.shape[1]), Ellipse(x, y, *[2 * radius] * 2)
            )
            picture = shine(picture, spots, radius, 1)
    return picture.astype(np.float32)


def _wheel(rng: np.random.Generator, picture: Floats) -> Floats:
    """Spokes, petals, growth rings or ripples around a dark middle."""
    x, y = rng.uniform(0.25, 0.75, 2) * picture.shape[::-1]
    across, down = Box.of(picture.shape).grid()
    radius = rng.uniform(0.08, 0.5) * picture.shape[0]
    reach = Ellipse(x, y, radius, radius * rng.uniform(0.6, 1), rng.uniform(0, 3)).reach(
        across, down
    )
    reach = reach + rng.choice([0, 0.05]) * clouds(rng, picture.shape, radius / 2)
    spokes = np.arctan2(down - y, across - x) * int(rng.integers(4, 40))
    pattern = np.sin(spokes if rng.random() < 0.5 else reach * rng.uniform(8, 40))
    face = rng.random() + rng.uniform(0.05, 0.3) * pattern
    face *= 1 - rng.random() * ramp(rng.uniform(0.1, 0.5) - reach, 0.05)
    return (picture + (face - picture) * ramp(1 - reach, 0.02 + rng.random() ** 4)).astype(
        np.float32
    )
