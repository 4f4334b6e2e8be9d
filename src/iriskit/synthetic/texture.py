"""Random textures: clouds for skin and light, and the iris pattern of an identity."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats

IRIS_SHAPE = (80, 576)  # pupil to limbus, and once around


def blur(picture: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)


def ramp(values: Floats, width: float) -> Floats:
    """A step from 0 to 1 where `values` crosses zero, spread over `width`."""
    return np.clip(values / width + 0.5, 0, 1)


def bump(values: Floats, width: float) -> Floats:
    """A peak of 1 where `values` is zero, gone at twice `width`."""
    return np.square(np.maximum(1 - np.square(values / (2 * width)), 0))


def clouds(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Smooth noise of about unit spread, with features `grain` pixels across."""
    knots = [math.ceil(side / max(grain, 1)) + 1 for side in shape]
    noise = rng.standard_normal(knots, np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _waves(rng: np.random.Generator, along: float, around: float) -> Floats:
    """Unit noise on the iris sheet that closes on itself, with features of these sizes."""
    rows, columns = IRIS_SHAPE
    knots = rng.standard_normal((round(rows / along) + 2, round(columns / around)), np.float32)
    wrapped = np.pad(knots, ((0, 0), (2, 2)), mode="wrap")
    step = columns / knots.shape[1]
    matrix = np.array([[step, 0, -2 * step], [0, along, -along / 2]])
    sheet = cv2.warpAffine(wrapped, matrix, (columns, rows), flags=cv2.INTER_CUBIC, borderMode=1)
    return np.asarray(sheet, np.float32)


def iris_pattern(identity: int) -> Floats:
    """The relative brightness of an unwrapped iris: rows run outward, columns around."""
    rng = np.random.default_rng([identity, 1])
    outward = np.linspace(0, 1, IRIS_SHAPE[0], dtype=np.float32)[:, None]
    collarette = outward - rng.uniform(0.22, 0.42) + 0.04 * _waves(rng, 200, 16)
    fibres = _waves(rng, 22, 2.2) + 0.8 * _waves(rng, 12, 5)
    patches = _waves(rng, 9, 11) + 0.7 * _waves(rng, 25, 30)
    crypts = ramp(_waves(rng, 10, 7) - rng.uniform(0.9, 1.6), 0.6)
    furrows = np.sin(rng.uniform(35, 55) * (outward + 0.015 * _waves(rng, 60, 60)))
    furrows = (
        np.maximum(furrows, 0) ** 4 * ramp(_waves(rng, 12, 70), 1) * bump(outward - 0.75, 0.13)
    )
    relief = (
        rng.uniform(0.03, 0.11) * fibres * (1.2 - 0.8 * outward)
        + rng.uniform(0.03, 0.08) * patches
        - rng.uniform(0.15, 0.5) * crypts * (0.25 + 0.75 * bump(collarette - 0.06, 0.17))
        + rng.uniform(0.04, 0.2) * bump(collarette, 0.05)
        - rng.uniform(0, 0.2) * furrows
        + rng.uniform(-0.22, 0.1) * ramp(-collarette, 0.12)
    )
    relief *= rng.uniform(0.6, 1.7)
    ruff = 1 - rng.uniform(0.05, 0.4) * bump(outward, 0.03)
    limbal_ring = 1 - rng.uniform(-0.05, 0.35) * bump(outward - 0.96, rng.uniform(0.08, 0.3))
    if rng.random() < 0.06:  # arcus senilis, a pale ring of old age
        limbal_ring += rng.uniform(0.1, 0.5) * bump(outward - 0.85, 0.08)
    return np.asarray(np.clip(1 + relief, 0.2, None) * ruff * limbal_ring, np.float32)
