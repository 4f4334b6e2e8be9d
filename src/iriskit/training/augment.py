"""Random framings of a labelled eye, and random cameras to see it through.

They cover the paper's list: cropping, padding, both flips, translation, scaling, brightness,
contrast, added and multiplied noise, and blur. The extras are ours: rotation, shading, gamma,
foreshortening, motion blur, sharpening, coarse sensors, dim light and JPEG.
"""

import math

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.models.weights import ModelInfo
from iriskit.synthetic.texture import blur, clouds

CLOSE_SHARE = 0.66  # the close look decides the accuracy; the others only have to find the eye


def random_view(
    rng: np.random.Generator,
    image_shape: tuple[int, ...],
    limbus: Ellipse | None,
    info: ModelInfo,
    *,
    turns: bool,
) -> View:
    """A look such as the engine takes: close on the iris, at the whole frame, or in between."""
    shape = info.input_shape
    height, width = image_shape
    middle = (np.array(shape[::-1]) - 1) / 2
    kind = rng.random()
    if limbus and kind < CLOSE_SHARE:
        centre = np.array(limbus.centre)
        scale = info.iris_radius / limbus.radius * math.exp(rng.normal(0, 0.08))
        place = middle + rng.normal(0, 0.1 * info.iris_radius, 2)
    elif limbus and kind < 0.84:
        centre = np.array(limbus.centre)
        scale = info.iris_radius / limbus.radius * math.exp(rng.uniform(-2.6, 0.55))
        place = middle * rng.uniform(0.2, 1.8, 2)
    elif limbus and kind < 0.87:  # a false lead: a close look at skin, a brow or a corner
        centre = rng.uniform(0, (width, height))
        scale, place = info.iris_radius / limbus.radius * rng.uniform(0.7, 3), middle
    else:
        centre = np.array([width / 2, height / 2])
        scale = View.fitting(Box.of(image_shape), shape).scale * rng.uniform(0.55, 1.1)
        place = middle * rng.uniform(0.85, 1.15, 2)
    turn = rng.choice(
        [rng.normal(0, 0.1), rng.uniform(-0.65, 0.65), rng.uniform(-3, 3)], p=[0.78, 0.2, 0.02]
    )
    # A camera to the side of the eye, or below it as in a headset, foreshortens it.
    stretch = math.exp(rng.normal(0, 0.11 if turns and rng.random() < 0.08 else 0.015))
    flips = np.where(rng.random(2) < (0.5, 0.05), -1, 1)
    cos, sin = math.cos(turn * turns), math.sin(turn * turns)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) * flips * (stretch, 1 / stretch)
    return View(np.column_stack([linear, place - linear @ centre]), shape)


def random_crop(rng: np.random.Generator, inside: Mask) -> Mask:
    """Now and then, move one edge of the frame inward."""
    cropped = inside.copy()
    if rng.random() < 0.12:
        side = np.rot90(cropped, int(rng.integers(4)))
        side[: int(len(side) * rng.uniform(0.05, 0.35))] = False
    return cropped


def random_camera(rng: np.random.Generator, picture: Floats, *, extras: bool) -> Floats:
    """A picture (0 to 1) under other light, through another lens and sensor."""
    if extras and rng.random() < 0.5:
        picture = picture * np.exp(
            rng.uniform(0, 0.35) * clouds(rng, picture.shape, rng.uniform(60, 200))
        )
    if extras and rng.random() < 0.7:
        picture = np.maximum(picture, 0) ** math.exp(rng.normal(0, 0.35))
    if rng.random() < 0.3:  # brightness and contrast count only where they clip
        picture = np.clip(picture * rng.uniform(0.8, 1.5) + rng.uniform(-0.06, 0.06), 0, 1)
    lens = rng.random()
    if lens < 0.2:
        picture = blur(picture, rng.uniform(0.4, 2))
    elif extras and lens < 0.25:
        streak = np.zeros((9, 9), np.float32)
        x, y = rng.integers(-4, 5, 2).tolist()
        cv2.line(streak, (4 - x, 4 - y), (4 + x, 4 + y), (1,))
        picture = np.asarray(cv2.filter2D(picture, -1, streak / streak.sum()))
    elif extras and lens < 0.35:  # a coarse sensor, enlarged
        shrink = rng.uniform(0.25, 0.7)
        small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        small = cv2.resize(_grain(rng, np.asarray(small, np.float32)), picture.shape[::-1])
        picture = np.asarray(small, np.float32)
    elif extras and lens < 0.47:
        picture = picture + rng.uniform(0.3, 2) * (picture - blur(picture, rng.uniform(0.6, 2)))
    if rng.random() < 0.35:
        picture = _grain(rng, picture)
    if extras and rng.random() < 0.06:  # so dim that few grey levels are left, and black is cut off
        levels = rng.uniform(10, 50)
        counts = picture * levels + rng.uniform(0, 1.5) * rng.standard_normal(picture.shape)
        picture = np.maximum(np.rint(counts - rng.uniform(0, 0.1) * levels), 0) / levels
    if extras and rng.random() < 0.12:
        levels = np.clip(picture * rng.uniform(60, 255), 0, 255).astype(np.uint8)
        _, jpeg = cv2.imencode(
            ".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))]
        )
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32) / 255
    return picture.astype(np.float32)


def _grain(rng: np.random.Generator, picture: Floats) -> Floats:
    spread = float(picture.std()) * math.exp(rng.uniform(-4, -1.3))
    noise = spread * rng.standard_normal(picture.shape, np.float32)
    return picture * (1 + 2 * noise) if rng.random() < 0.3 else picture + noise
