"""Faults that two strangers' pictures may share, drawn over real images.

Each takes a grey image as floats, its `Eye`, and a random generator. Sizes are in pixels, for an
iris about 100 pixels in radius.
"""

from functools import partial

import cv2
import numpy as np


def with_fault(fault, grey, eye, rng):
    return fault(grey.astype(np.float32), eye, rng).clip(0, 255).round().astype(np.uint8)


def in_iris_radii(eye):
    """Each pixel's x and y from the iris's centre."""
    y, x = np.indices(eye.masks.shape, np.float32)
    return (x - eye.limbus.x) / eye.limbus.radius, (y - eye.limbus.y) / eye.limbus.radius


def on_iris(square, eye):
    """A picture of 256 by 256, placed so that the iris is 240 of its pixels across."""
    x, y = in_iris_radii(eye)
    return cv2.remap(np.float32(square), 120 * x + 128, 120 * y + 128, cv2.INTER_LINEAR)


def blotches(seed, sigma, shape=(256, 256)):
    return cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), sigma)


def defocus(picture, eye, rng, *, sigma, noise=0):
    return cv2.GaussianBlur(picture, (0, 0), sigma) + rng.normal(0, noise, picture.shape)


def motion(picture, eye, rng, *, streak):
    return cv2.filter2D(picture, -1, streak / streak.sum())


def stripes(picture, eye, rng, *, depth, period, angle):
    y, x = np.indices(picture.shape)
    along = x * np.cos(angle) + y * np.sin(angle)
    return picture + depth * np.sin(2 * np.pi * (along / period + rng.random()))


def ring_light(picture, eye, rng, *, lamps=16, radius=0.65, brightness=80):
    x, y = in_iris_radii(eye)
    turn = np.arctan2(y, x) * lamps / (2 * np.pi)
    along = (turn - turn.round()) * 2 * np.pi * radius / lamps
    spots = np.hypot(np.hypot(x, y) - radius, along) < 0.04
    return picture + brightness * cv2.GaussianBlur(np.float32(spots), (0, 0), 1.5)


def blank_iris(picture, eye, rng):
    return np.where(eye.masks.iris, np.median(picture[eye.masks.iris]), picture)


def printed_lens(picture, eye, rng, *, seed, sigma, contrast, opacity, inner):
    dots = on_iris(np.where(blotches(seed, sigma) > 0, contrast, -contrast), eye)
    ink = np.median(picture[eye.masks.iris]) + dots
    is_covered = eye.masks.iris & (np.hypot(*in_iris_radii(eye)) > inner)
    return picture + is_covered * opacity * (ink - picture)


def coarse_pixels(picture, eye, rng, *, size):
    small = cv2.resize(picture, None, fx=1 / size, fy=1 / size, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, picture.shape[::-1], interpolation=cv2.INTER_NEAREST)


def jpeg(picture, eye, rng, *, quality):
    _, content = cv2.imencode(".jpg", np.uint8(picture), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.float32(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE))


def grid(picture, eye, rng, *, period):
    return picture - 15 * (np.indices(picture.shape) % period < 2).any(axis=0)


def row_noise(picture, eye, rng):
    return picture + rng.normal(0, 8, (len(picture), 1))


def spokes(picture, eye, rng):
    x, y = in_iris_radii(eye)
    return picture + 8 * np.sin(23 * np.arctan2(y, x)) * (np.hypot(x, y) < 1)


def window(picture, eye, rng):
    """Four panes, mirrored at the same place on every eye."""
    panes = cv2.rectangle(np.zeros((256, 256), np.uint8), (152, 104), (224, 200), 30, cv2.FILLED)
    panes[:, 184:192] = 0
    panes[136:144] = 0
    return picture + cv2.GaussianBlur(on_iris(panes, eye), (0, 0), 1)


def caption(picture, eye, rng):
    """A watermark that lies at the same place on every iris."""
    text = np.zeros((256, 256), np.uint8)
    for line, words in enumerate(["SAMPLE 12", "CAM-7 qz", "2027/01", "Wmark xy"]):
        cv2.putText(text, words, (20, 70 + 45 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 20, 2)
    return picture + cv2.GaussianBlur(on_iris(text, eye), (0, 0), 1)


def dust(picture, eye, rng):
    specks = np.float32(blotches(2, 3, picture.shape) > 0.13)
    return picture * (1 - 0.5 * cv2.GaussianBlur(specks, (0, 0), 1))


def interlacing(picture, eye, rng):
    shifted = picture.copy()
    shifted[::2] = np.roll(picture[::2], 6, axis=1)
    return shifted


def halftone(picture, eye, rng):
    y, x = np.indices(picture.shape)
    screen = 128 + 60 * (np.sin(1.1 * (x + y)) + np.sin(1.1 * (x - y)))
    return cv2.GaussianBlur(np.float32(picture > screen) * 255, (0, 0), 1.3)


def darkness(picture, eye, rng):
    return 8 * (picture / 8 + rng.normal(0, 0.7, picture.shape)).round()


def double_image(picture, eye, rng):
    return (picture + np.roll(picture, (9, 12), axis=(0, 1))) / 2


def shadow(picture, eye, rng):
    """Of a grille, between the lamp and the face."""
    x, y = in_iris_radii(eye)
    return picture * (1 - 0.2 * cv2.GaussianBlur(np.float32((x + y / 3) % 0.45 < 0.15), (0, 0), 2))


# `tools/encoder/calibrate.py` weighs the signs of chance on these.
CALIBRATED = {
    "defocus": partial(defocus, sigma=3),
    "defocus with noise": partial(defocus, sigma=6, noise=3),
    "motion": partial(motion, streak=np.ones((1, 25))),
    "banding": partial(stripes, depth=6, period=12, angle=np.pi / 2),
    "moire": partial(stripes, depth=6, period=10, angle=0.5),
    "ring light": ring_light,
    "blank iris": blank_iris,
    "heavy defocus": partial(defocus, sigma=6),
    "vertical motion": partial(motion, streak=np.ones((31, 1))),
    "diagonal motion": partial(motion, streak=np.eye(17)),
    "vertical stripes": partial(stripes, depth=8, period=7, angle=0),
    "wide bands": partial(stripes, depth=12, period=30, angle=1.5),
    "grid": partial(grid, period=11),
    "row noise": row_noise,
    "spokes": spokes,
    "coarse pixels": partial(coarse_pixels, size=6),
    "JPEG at quality 8": partial(jpeg, quality=8),
}
# These look like an iris's own texture, so that only an encoder can know them. `learnt-2` was
# trained on patterns of their kinds.
IRIS_LIKE = {
    "printed lens": partial(printed_lens, seed=3, sigma=2, contrast=30, opacity=0.6, inner=0.55),
    "faint lens": partial(printed_lens, seed=5, sigma=3, contrast=20, opacity=0.5, inner=0.6),
    "fine, dense lens": partial(
        printed_lens, seed=6, sigma=1.3, contrast=12, opacity=0.8, inner=0.5
    ),
    "window": window,
    "caption": caption,
    "dust": dust,
}
# Nothing was trained, calibrated or chosen on these.
UNSEEN = {
    "interlacing": interlacing,
    "halftone": halftone,
    "darkness": darkness,
    "double image": double_image,
    "shadow of a grille": shadow,
}
