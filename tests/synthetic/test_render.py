import cv2
import numpy as np
import pytest

from iriskit.datasets.lash_alignment import mean_depth
from iriskit.geometry.shapes import Box
from iriskit.synthetic.render import render_eye


def unwrapped(eye):
    """The fine texture of the lower half of the iris, with what hides it set to zero."""
    turn = np.linspace(0.3, 2.8, 200)
    outward = np.linspace(0.15, 0.8, 20)[:, None, None]
    rays = np.stack([np.cos(turn), np.sin(turn)], axis=1)

    def along_rays(ellipse):
        return ellipse.centre + rays / ellipse.reach(*(ellipse.centre + rays).T)[:, None]

    inner = along_rays(eye.pupil)
    outer = along_rays(eye.limbus)
    places = (inner + (outer - inner) * outward).astype(np.float32)
    sheet = cv2.remap(eye.image.astype(np.float32), places, None, cv2.INTER_LINEAR)
    usable = cv2.remap(eye.masks["usable"].astype(np.float32), places, None, cv2.INTER_LINEAR)
    return np.sign(sheet - cv2.blur(sheet, (25, 1))) * (usable > 0.99)


def likeness(first_eye, second_eye):
    """The correlation of two irises' textures, at the best rotation."""
    first = unwrapped(first_eye)
    second = unwrapped(second_eye)
    agreements = [(first * np.roll(second, shift, axis=1)).sum() for shift in range(-15, 16)]
    return max(agreements) / np.abs(first * second).sum()


def test_the_iris_pattern_follows_the_identity_and_not_the_shot():
    first = render_eye(1, 0, difficulty=0)
    again = render_eye(1, 1, difficulty=0)
    other = render_eye(2, 0, difficulty=0)
    assert abs(first.pupil.radius - again.pupil.radius) > 1
    assert likeness(first, again) > 0.5
    assert likeness(first, other) < 0.25


def test_the_same_seeds_give_the_same_picture(rendered):
    assert np.array_equal(render_eye(3).image, rendered.image)


@pytest.mark.parametrize("identity", range(3))
def test_the_labels_describe_the_picture(identity):
    eye = render_eye(identity, size=(400, 300))
    masks = eye.masks
    frame = Box.of((300, 400))
    assert np.array_equal(masks["pupil"], eye.pupil.raster(frame) & masks["eyeball"])
    assert np.array_equal(
        masks["iris"] | masks["pupil"], eye.limbus.raster(frame) & masks["eyeball"]
    )
    sclera = masks["eyeball"] & ~masks["iris"] & ~masks["pupil"]

    def tone(mask):
        return np.median(eye.image[mask])

    assert tone(masks["pupil"]) < tone(masks["usable"])
    assert tone(masks["usable"]) < tone(sclera)
    assert tone(sclera) < tone(masks["reflections"])


def test_a_closed_eye_has_lashes_and_nothing_else():
    masks = render_eye(0, size=(320, 240), closed=True).masks
    assert [name for name, mask in masks.items() if mask.any()] == ["eyelashes"]


def test_a_pen_changes_the_lash_label_and_not_the_picture():
    fine = render_eye(0, size=(320, 240), pen=1.6)
    broad = render_eye(0, size=(320, 240), pen=3.6)
    assert np.array_equal(fine.image, broad.image)
    assert mean_depth(broad.masks["eyelashes"]) > mean_depth(fine.masks["eyelashes"]) + 0.3
