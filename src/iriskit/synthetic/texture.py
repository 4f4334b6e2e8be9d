"""What every part of a rendering is painted with: blur, soft edges and smooth noise."""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats


def blur(picture: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32)


def ramp(values: Floats, width: float) -> Floats:
    """A step from 0 to 1 where `values` crosses zero, spread over `width`."""
    return np.clip(values / width + 0.5, 0, 1)


def bump(values: Floats, width: float) -> Floats:
    """A peak of 1 where `values` is zero, gone at twice `width`."""
    # Clipping is several times faster than np.maximum with a number.
    return np.square(np.clip(1 - np.square(values / (2 * width)), 0, 1))


def clouds(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Smooth noise with a standard deviation of about 1, and features `grain` pixels across."""
    knots = [math.ceil(side / max(grain, 1)) + 1 for side in shape]
    noise = rng.standard_normal(knots, np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def mix(under: Floats, over: Floats | float, cover: Floats | float) -> Floats:
    return under + (over - under) * cover


def inside(ellipse: Ellipse, shape: tuple[int, ...], edge: float = 1.0) -> Floats:
    """How much of each pixel an ellipse covers, with an edge that is `edge` pixels soft."""
    return ramp((1 - ellipse.reach(*Box.of(shape).grid())) * ellipse.radius, edge)
