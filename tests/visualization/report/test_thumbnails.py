import base64

import cv2
import numpy as np

import iriskit
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage, read_grey
from iriskit.visualization.report.thumbnails import CARD, thumbnail


def test_a_thumbnail_does_not_match_its_own_image(data):
    for path in sorted((data / "images").iterdir())[::2]:
        grey = read_grey(path)
        eye = iriskit.segment(grey)
        small = thumbnail(ReducedImage.whole(grey), (eye, eye.masks.labels()))
        picture = read_grey(base64.b64decode(small["picture"]))
        matrix = View(np.array(small["matrix"]), CARD).halved().inverse
        enlarged = cv2.warpAffine(picture, matrix, grey.shape[::-1], flags=cv2.INTER_LANCZOS4)
        assert not iriskit.compare(iriskit.encode(enlarged, eye), iriskit.encode(grey, eye))
