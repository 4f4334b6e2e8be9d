"""Random framings of a labelled eye, and random cameras to see it through.

They cover the paper's list: cropping, padding, both flips, translation, scaling, brightness,
contrast, added and multiplied noise, and blur. The extras are ours: rotation, shading, gamma,
foreshortening, motion blur, sharpening, coarse sensors, dim light and JPEG. The paper gives no
chances or ranges; ours were chosen by trial.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.models.weights import ModelInfo
from iriskit.synthetic.texture import blur, clouds


class _Framing(NamedTuple):
    """The image's point `centre` is shown at the view's point `place`, magnified by `scale`."""

    centre: Floats
    place: Floats
    scale: float


def shows_whole_eye(image_shape: tuple[int, ...], limbus: Ellipse) -> bool:
    """Whether an image is wide enough for the eye's corners, which are 5 iris radii apart."""
    return image_shape[1] > 5 * limbus.radius


def random_view(
    rng: np.random.Generator,
    image_shape: tuple[int, ...],
    limbus: Ellipse | None,
    info: ModelInfo,
    *,
    extras: bool,
    is_far: bool = False,
) -> View:
    """A look such as the engine takes, perhaps flipped, and with `extras` turned.

    A view that `is_far` is half the size of the network's input.
    """
    height, width = info.input_shape
    if is_far:
        shape = height // 2, width // 2
        framing = _far_framing(rng, image_shape, limbus, shape, info.far_radius)
    else:
        shape = height, width
        framing = _random_framing(rng, image_shape, limbus, info)
    slight_turn = rng.normal(0, 0.1)
    head_tilt = rng.uniform(-0.65, 0.65)
    any_turn = rng.uniform(-3, 3)
    turn = rng.choice([slight_turn, head_tilt, any_turn], p=[0.78, 0.2, 0.02])
    if not extras:
        turn = 0.0
    # A camera to the side of the eye, or below it as in a headset, foreshortens it.
    is_oblique = extras and rng.random() < 0.08
    stretch = math.exp(rng.normal(0, 0.11 if is_oblique else 0.015))
    flips = np.where(rng.random(2) < (0.5, 0.05), -1, 1)  # left to right; upside down
    rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    linear = framing.scale * rotation * flips * (stretch, 1 / stretch)
    shift = framing.place - linear @ framing.centre
    return View(np.column_stack([linear, shift]), shape)


def _random_framing(
    rng: np.random.Generator, image_shape: tuple[int, ...], limbus: Ellipse | None, info: ModelInfo
) -> _Framing:
    """Mostly close on the iris: that look decides the accuracy, and the others only find it."""
    height, width = image_shape
    middle = (np.array(info.input_shape[::-1]) - 1) / 2
    kind = rng.random()
    if limbus:
        close_scale = info.iris_radius / limbus.radius
        if kind < 0.66:  # a close look
            scale = close_scale * math.exp(rng.normal(0, 0.08))
            place = middle + rng.normal(0, 0.1 * info.iris_radius, 2)
            return _Framing(np.array(limbus.centre), place, scale)
        if kind < 0.84:  # the iris at any size, anywhere in the view
            scale = close_scale * math.exp(rng.uniform(-1.4 if info.has_sightings else -2.6, 0.55))
            place = middle * rng.uniform(0.2, 1.8, 2)
            return _Framing(np.array(limbus.centre), place, scale)
        if kind < 0.87:  # a false candidate: a close look at skin, a brow or a corner
            centre = rng.uniform(0, (width, height))
            return _Framing(centre, middle, close_scale * rng.uniform(0.7, 3))
    return _whole_frame(rng, image_shape, info.input_shape, rng.uniform(0.55, 1.1))


def _far_framing(
    rng: np.random.Generator,
    image_shape: tuple[int, ...],
    limbus: Ellipse | None,
    shape: tuple[int, int],
    far_radius: float,
) -> _Framing:
    """The looks that find an eye and tell it from other things, or measure a small one."""
    middle = (np.array(shape[::-1]) - 1) / 2
    kind = rng.random()
    if limbus and limbus.radius < 0.5 * max(image_shape):  # or else little but iris shows
        far_scale = far_radius / limbus.radius
        if kind < 0.45:  # a far look
            scale = far_scale * math.exp(rng.normal(0, 0.18))
            place = middle + rng.normal(0, 0.25 * far_radius, 2)
            return _Framing(np.array(limbus.centre), place, scale)
        if kind < 0.7:  # a small iris, anywhere in the view
            least = -2.2 if shows_whole_eye(image_shape, limbus) else -1  # or it would be a dot
            scale = far_scale * math.exp(rng.uniform(least, -0.2))
            return _Framing(np.array(limbus.centre), middle * rng.uniform(0.1, 1.9, 2), scale)
        if kind < 0.78:  # a false candidate
            centre = rng.uniform(0, image_shape[::-1])
            return _Framing(centre, middle, far_scale * rng.uniform(1, 4))
    zoom = rng.uniform(0.9, 1.45)
    if limbus is None and kind < 0.4:  # a false candidate in a picture without an eye
        zoom *= math.exp(rng.uniform(0, 2))
    return _whole_frame(rng, image_shape, shape, zoom)


def _whole_frame(
    rng: np.random.Generator, image_shape: tuple[int, ...], shape: tuple[int, int], zoom: float
) -> _Framing:
    height, width = image_shape
    middle = (np.array(shape[::-1]) - 1) / 2
    scale = View.fitting(Box.of(image_shape), shape).scale * zoom
    place = middle * rng.uniform(0.85, 1.15, 2)
    return _Framing(np.array([width / 2, height / 2]), place, scale)


def random_crop(rng: np.random.Generator, inside: Mask) -> Mask:
    """Now and then, move one edge of the frame inward."""
    cropped = inside.copy()
    if rng.random() < 0.12:
        turned = np.rot90(cropped, int(rng.integers(4)))  # the same memory, with any edge on top
        turned[: int(len(turned) * rng.uniform(0.05, 0.35))] = False
    return cropped


def random_camera(
    rng: np.random.Generator, picture: Floats, *, extras: bool, may_blur: bool = True
) -> Floats:
    """A picture (0 to 1) under other light, through another lens and sensor."""
    picture = _random_light(rng, picture, extras)
    if may_blur:
        picture = _random_lens(rng, picture, extras)
    if rng.random() < 0.35:
        picture = _sensor_noise(rng, picture)
    if extras and rng.random() < 0.06:
        picture = _dim_light(rng, picture)
    if extras and rng.random() < 0.12:
        picture = _jpeg(rng, picture)
    return picture.astype(np.float32)


def _random_light(rng: np.random.Generator, picture: Floats, extras: bool) -> Floats:
    if extras and rng.random() < 0.5:
        shading = rng.uniform(0, 0.35) * clouds(rng, picture.shape, rng.uniform(60, 200))
        picture = picture * np.exp(shading)
    if extras and rng.random() < 0.7:
        gamma = math.exp(rng.normal(0, 0.35))
        picture = np.maximum(picture, 0) ** gamma
    if rng.random() < 0.3:  # a view is standardised, so these count only where they clip
        contrast = rng.uniform(0.8, 1.5)
        brightness = rng.uniform(-0.06, 0.06)
        picture = np.clip(picture * contrast + brightness, 0, 1)
    if extras and rng.random() < 0.05:  # a lamp on a headset burns out the lids
        white = np.quantile(picture[::4, ::4], rng.uniform(0.35, 0.8))
        picture = np.minimum(picture / max(float(white), 0.05), 1)
    return picture


def _random_lens(rng: np.random.Generator, picture: Floats, extras: bool) -> Floats:
    """At most one change of sharpness."""
    kind = rng.random()
    if kind < 0.2:
        return blur(picture, rng.uniform(0.4, 2))
    if not extras:
        return picture
    if kind < 0.25:
        return _motion_blur(rng, picture)
    if kind < 0.35:
        return coarse_sensor(rng, picture, rng.uniform(0.25, 0.7))
    if kind < 0.47:
        return _unsharp_mask(rng, picture)
    return picture


def _motion_blur(rng: np.random.Generator, picture: Floats) -> Floats:
    streak = np.zeros((9, 9), np.float32)
    x, y = rng.integers(-4, 5, 2).tolist()
    cv2.line(streak, (4 - x, 4 - y), (4 + x, 4 + y), (1,))
    return np.asarray(cv2.filter2D(picture, -1, streak / streak.sum()))


def coarse_sensor(rng: np.random.Generator, picture: Floats, shrink: float) -> Floats:
    """The picture from fewer, noisy pixels, enlarged again."""
    small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    noisy = np.asarray(small, np.float32)
    if rng.random() < 0.5:
        noisy = _sensor_noise(rng, noisy)
    if rng.random() < 0.25:
        noisy = _jpeg(rng, noisy)
    return np.asarray(cv2.resize(noisy, picture.shape[::-1]), np.float32)


def _unsharp_mask(rng: np.random.Generator, picture: Floats) -> Floats:
    amount = rng.uniform(0.3, 2)
    detail = picture - blur(picture, rng.uniform(0.6, 2))
    return picture + amount * detail


def _sensor_noise(rng: np.random.Generator, picture: Floats) -> Floats:
    sigma = float(picture.std()) * math.exp(rng.uniform(-4, -1.3))
    noise = sigma * rng.standard_normal(picture.shape, np.float32)
    is_multiplied = rng.random() < 0.3
    return picture * (1 + 2 * noise) if is_multiplied else picture + noise


def _dim_light(rng: np.random.Generator, picture: Floats) -> Floats:
    """So dim that few grey levels are left, and black is cut off."""
    levels = rng.uniform(10, 50)
    counts = picture * levels + rng.uniform(0, 1.5) * rng.standard_normal(picture.shape)
    black_level = rng.uniform(0, 0.1) * levels
    return np.maximum(np.rint(counts - black_level), 0) / levels


def _jpeg(rng: np.random.Generator, picture: Floats) -> Floats:
    pixels = np.clip(picture * rng.uniform(60, 255), 0, 255).astype(np.uint8)
    quality = int(rng.integers(35, 95))
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32) / 255
