import cv2
import numpy as np
import pytest

from iriskit.datasets.lash_alignment import mean_depth
from iriskit.geometry.shapes import Box
from iriskit.synthetic.render import render_eye


def unwrapped(eye):
    """The fine texture of the lower half of the iris, with what hides it set to zero."""
    turn, outward = np.linspace(0.3, 2.8, 200), np.linspace(0.15, 0.8, 20)[:, None, None]
    rays = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    inner, outer = (
        e.centre + rays / e.reach(*(e.centre + rays).T)[:, None] for e in (eye.pupil, eye.limbus)
    )
    places = (inner + (outer - inner) * outward).astype(np.float32)
    sheet, usable = (
        cv2.remap(a.astype(np.float32), places, None, 1) for a in (eye.image, eye.masks["usable"])
    )
    return np.sign(sheet - cv2.blur(sheet, (25, 1))) * (usable > 0.99)


def likeness(a, b):
    a, b = unwrapped(a), unwrapped(b)
    return max(
        (a * np.roll(b, shift, axis=1)).sum() / np.abs(a * b).sum() for shift in range(-15, 16)
    )


def test_the_iris_pattern_follows_the_identity_and_not_the_shot():
    first, again, other = (render_eye(*seeds, difficulty=0) for seeds in ((1, 0), (1, 1), (2, 0)))
    assert abs(first.pupil.radius - again.pupil.radius) > 1
    assert likeness(first, again) > 0.5 > 0.25 > likeness(first, other)


def test_the_same_seeds_give_the_same_picture(rendered):
    assert np.array_equal(render_eye(3).image, rendered.image)


@pytest.mark.parametrize("identity", range(3))
def test_the_labels_describe_the_picture(identity):
    eye = render_eye(identity, size=(400, 300))
    masks, frame = eye.masks, Box.of((300, 400))
    assert np.array_equal(masks["pupil"], eye.pupil.raster(frame) & masks["eyeball"])
    assert np.array_equal(
        masks["iris"] | masks["pupil"], eye.limbus.raster(frame) & masks["eyeball"]
    )
    sclera = masks["eyeball"] & ~masks["iris"] & ~masks["pupil"]
    parts = masks["pupil"], masks["usable"], sclera, masks["reflections"]
    assert np.all(np.diff([np.median(eye.image[part]) for part in parts]) > 0)


def test_a_closed_eye_has_lashes_and_nothing_else():
    masks = render_eye(0, size=(320, 240), closed=True).masks
    assert [name for name, mask in masks.items() if mask.any()] == ["eyelashes"]


def test_a_pen_changes_the_lash_label_and_not_the_picture():
    fine, broad = (render_eye(0, size=(320, 240), pen=pen) for pen in (1.6, 3.6))
    assert np.array_equal(fine.image, broad.image)
    assert mean_depth(broad.masks["eyelashes"]) > mean_depth(fine.masks["eyelashes"]) + 0.3
