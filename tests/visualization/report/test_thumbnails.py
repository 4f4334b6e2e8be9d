import base64
from dataclasses import replace

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.io.image import ReducedImage, read_grey
from iriskit.visualization.report.texture import without_texture
from iriskit.visualization.report.thumbnails import CARD, card_view, thumbnail


@pytest.mark.parametrize("found_size", [1, 0.4])
def test_a_thumbnail_does_not_match_its_own_image(data, found_size):
    for path in sorted((data / "images").iterdir())[::3]:
        grey = read_grey(path)
        eye = iriskit.segment(grey)
        limbus = replace(eye.limbus, a=eye.limbus.a * found_size, b=eye.limbus.b * found_size)
        result = replace(eye, limbus=limbus), eye.masks.labels()
        small = thumbnail(ReducedImage.whole(grey), result)
        picture = read_grey(base64.b64decode(small["picture"]))
        matrix = card_view(limbus).inverse
        enlarged = cv2.warpAffine(picture, matrix, grey.shape[::-1], flags=cv2.INTER_LANCZOS4)
        assert not iriskit.compare(iriskit.encode(enlarged, eye), iriskit.encode(grey, eye))


def test_no_pixel_depends_on_the_masks(rendered, eye):
    image = ReducedImage.whole(rendered.image)
    labels = eye.masks.labels()
    right = thumbnail(image, (eye, labels))
    wrong = thumbnail(image, (replace(eye, pupil=None), np.roll(labels, 40, axis=1)))
    assert wrong["picture"] == right["picture"]


@pytest.mark.parametrize("radius", [8, 16, 32])
def test_an_edge_stays_where_it_is(radius):
    picture = cv2.circle(np.full(CARD, 150, np.uint8), (96, 72), radius, 20, cv2.FILLED)
    dark_pixels = np.sum(without_texture(picture, zoom=1) < 85)
    assert np.sqrt(dark_pixels / np.pi) == pytest.approx(radius, abs=1)
