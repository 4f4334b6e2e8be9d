"""Real eyes with a pupil painted wide or away. Each is done in two unrelated ways.

Training paints too, so the second way of each pair is one that it does not know.
"""

import cv2
import numpy as np

from iriskit.geometry.shapes import Box


def _as_bytes(picture):
    return np.clip(np.rint(picture), 0, 255).astype(np.uint8)


def _radii(grey, eye):
    """Each pixel's distance from the limbus's centre, in its radii."""
    x, y = Box.of(grey.shape).grid()
    return np.hypot(x - eye.limbus.x, y - eye.limbus.y) / eye.limbus.radius


def wide_disc(rng, grey, eye, share):
    """A round, noisy disc of the pupil's tone, which spares lashes and reflections."""
    masks = eye.masks
    disc = (_radii(grey, eye) < share) & masks.eyeball & ~masks.eyelashes & ~masks.reflections
    cover = cv2.GaussianBlur(disc.astype(np.float32), (0, 0), 1)
    tone = np.median(grey[masks.pupil]) + rng.normal(0, 1.5, grey.shape)
    return _as_bytes(grey + (tone - grey) * cover)


def wide_zoom(rng, grey, eye, share):
    """The eye's own pupil, enlarged with its glints and its soft edge. Lids stay where they are."""
    zoom = share * eye.limbus.radius / eye.pupil.radius
    shift = np.subtract(eye.limbus.centre, zoom * np.array(eye.pupil.centre))
    matrix = np.column_stack([zoom * np.eye(2), shift])
    is_hidden = ~eye.masks.eyeball | eye.masks.eyelashes
    in_pupil = eye.pupil.raster(Box.of(grey.shape))
    bare = np.where(is_hidden, np.median(grey[eye.masks.usable]), grey)
    bare = np.where(is_hidden & in_pupil, np.median(grey[eye.masks.pupil]), bare)
    enlarged = cv2.warpAffine(bare.astype(np.float32), matrix, grey.shape[::-1])
    fade = np.clip((share + 0.08 - _radii(grey, eye)) / 0.04, 0, 1)
    cover = fade * cv2.blur(np.float32(eye.masks.eyeball), (5, 5))
    return _as_bytes(grey + (enlarged - grey) * cover)


def dark_disc(rng, grey, eye):
    """Iris and pupil in one dark, noisy grey."""
    disc = (eye.masks.iris | eye.masks.pupil) & ~eye.masks.reflections
    return _as_bytes(np.where(disc, rng.normal(25, 1.5, grey.shape), grey))


def inpainted(rng, grey, eye):
    """The pupil filled in from the iris around it, and the iris clouded, as by a scarred cornea."""
    side = 2 * round(0.1 * eye.limbus.radius) + 1
    hole = cv2.dilate(eye.masks.pupil.view(np.uint8), np.ones((side, side), np.uint8))
    disc = eye.masks.iris | eye.masks.pupil
    usable = np.where(eye.masks.usable, grey, np.median(grey[eye.masks.usable])).astype(np.uint8)
    filled = cv2.inpaint(usable, hole, 3, cv2.INPAINT_TELEA)
    clouded = cv2.GaussianBlur(filled, (0, 0), 0.1 * eye.limbus.radius)
    return np.where(disc, _as_bytes(clouded + rng.normal(0, 1, grey.shape)), grey)
