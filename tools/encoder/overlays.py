"""Patterns that strangers may share, laid over sheets as they train.

Each is drawn on a square of `SIDE` pixels that spans the iris, in units of a picture's range of
greys. It is a pair: what is added, and how much of the iris it hides.
"""

import cv2
import numpy as np
from examples import COLUMNS, DEPTHS

SIDE = 200
Y, X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)
RADIUS = np.hypot(X, Y)
ANGLE = np.arctan2(Y, X)


def blobs(rng, sigma, sigma_down=None):
    noise = rng.standard_normal((SIDE, SIDE), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), sigma, sigmaY=sigma_down or sigma)
    return smooth / smooth.std()


def printed_lens(rng):
    sigma = rng.uniform(0.8, 3.5)
    pattern = blobs(rng, sigma)
    if rng.random() < 0.3:  # rays, as many lenses have
        rays = blobs(rng, sigma / 2, 3 * sigma)
        across = (ANGLE / np.pi + 1) * (SIDE - 1) / 2
        pattern = cv2.remap(rays, across, RADIUS * SIDE * 0.6, cv2.INTER_LINEAR)
    if rng.random() < 0.75:
        pattern = np.sign(pattern - rng.uniform(-0.7, 0.7))
    ring = rng.uniform(0.45, 0.7) < RADIUS
    return ring * pattern * 0.03 * 7 ** rng.random(), ring * rng.uniform(0.3, 0.9)


def ring_light(rng):
    lamps = rng.integers(6, 40)
    radius = rng.uniform(0.45, 0.85)
    turn = ANGLE * lamps / (2 * np.pi)
    along = (turn - turn.round()) * 2 * np.pi * radius / lamps
    spots = np.hypot(RADIUS - radius, along) < rng.uniform(0.02, 0.06)
    return spots * rng.uniform(0.1, 0.7), 0 * RADIUS


def reflection(rng):
    """A window or a screen on the cornea, or dust on the lens."""
    patch = blobs(rng, 20) > rng.uniform(0, 1)
    shapes = blobs(rng, rng.uniform(1.5, 6), rng.uniform(1.5, 6)) > rng.uniform(0, 1.3)
    return (patch & shapes) * rng.uniform(0.05, 0.4) * rng.choice([1, 1, -0.5]), 0 * RADIUS


def drawing(rng):
    """Sharp shapes that no iris has: a window's panes, a caption, scratches, the rim of a lens."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    kind = rng.integers(4)
    for _ in range(rng.integers(1, 12)):
        first, second = (tuple(point) for point in rng.integers(0, SIDE, (2, 2)).tolist())
        pen = int(rng.integers(1, 5))
        if kind == 0:
            corner = tuple((first + rng.integers(8, 70, 2)).tolist())
            cv2.rectangle(canvas, first, corner, 1, cv2.FILLED if rng.random() < 0.7 else pen)
        elif kind == 1:
            text = "".join(map(chr, rng.integers(48, 123, 12)))
            cv2.putText(canvas, text, (first[0] - 80, first[1]), 0, rng.uniform(0.4, 1.5), 1, pen)
        elif kind == 2:
            cv2.line(canvas, first, second, 1, pen)
        else:
            cv2.circle(canvas, first, int(rng.integers(3, 70)), 1, pen)
    return canvas * 0.04 * 10 ** rng.random() * rng.choice([1, 1, -0.5]), 0 * RADIUS


def stripes(rng):
    """What is left of a pattern that is not quite periodic."""
    turn = rng.uniform(0, np.pi)
    phase = (X * np.cos(turn) + Y * np.sin(turn)) / rng.uniform(0.05, 0.4)
    phase += rng.uniform(0, 1.5) * blobs(rng, 25)
    return np.sin(2 * np.pi * phase) * rng.uniform(0.005, 0.06), 0 * RADIUS


def spokes(rng):
    return np.sin(rng.integers(8, 60) * ANGLE) * rng.uniform(0.01, 0.08), 0 * RADIUS


def blank(rng):
    return blobs(rng, 12) * rng.uniform(0, 0.01), 1 + 0 * RADIUS


KINDS = {
    printed_lens: 0.42,
    drawing: 0.27,
    reflection: 0.1,
    stripes: 0.09,
    ring_light: 0.06,
    spokes: 0.03,
    blank: 0.03,
}


def random_overlay(rng):
    draw = rng.choice(list(KINDS), p=list(KINDS.values()))
    softness = rng.uniform(0.4, 1.5)
    return [cv2.GaussianBlur(np.float32(plane), (0, 0), softness) for plane in draw(rng)]


def overlaid(texture, cover, dilation, overlay, rng):
    """A sheet's texture under an overlay, and the cells in which that drowns the iris.

    The overlay sits a little differently on each eye.
    """
    radii = (dilation + (1 - dilation) * DEPTHS)[:, None] * rng.uniform(0.97, 1.03)
    angles = np.arange(COLUMNS) * 2 * np.pi / COLUMNS + rng.normal(0, 0.03)
    x, y = (np.float32((radii * wave(angles) + 1) * (SIDE - 1) / 2) for wave in (np.cos, np.sin))
    added, hidden = (cv2.remap(plane, x, y, cv2.INTER_LINEAR) for plane in overlay)
    level = np.average(texture, weights=cover + 1e-6)
    remains = texture + hidden * (level - texture)
    return remains + added, _energy(added, cover) > _energy(remains, cover)


def _energy(plane, cover):
    """Of the changes around the ring, near each cell."""
    detail = (plane - cv2.blur(plane, (9, 1))) * (cover > 0.9)
    return cv2.blur(np.float32(detail * detail), (9, 3))
