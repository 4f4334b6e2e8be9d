"""The same eye in other frames and through other cameras. Each gives an image, and a map to it."""

import cv2
import numpy as np

from iriskit.synthetic.reflections import behind_spectacles


def placed(diameter, size, *, degrees=0, anywhere=False):
    """An iris so many pixels across, in a frame of (width, height) filled by the image's edge."""

    def reframe(rng, grey, limbus):
        scale = diameter / 2 / limbus.radius
        matrix = cv2.getRotationMatrix2D(limbus.centre, degrees * rng.choice([-1, 1]), scale)
        room = np.maximum(np.divide(size, 2) - 1.5 * diameter, 0) * anywhere
        matrix[:, 2] += np.divide(size, 2) - limbus.centre + rng.uniform(-room, room)
        smooth = cv2.GaussianBlur(grey, (0, 0), 0.4 / min(scale, 1))
        return cv2.warpAffine(smooth, matrix, size, borderMode=cv2.BORDER_REPLICATE), matrix

    return reframe


def exposed(change):
    """The same frame, with its grey levels changed by one of the functions below."""

    def reframe(rng, grey, limbus):
        picture = change(rng, grey.astype(np.float32), limbus)
        return np.clip(np.rint(picture), 0, 255).astype(np.uint8), np.eye(2, 3)

    return reframe


def dim(rng, picture, limbus):
    return picture / 10 + rng.normal(0, 0.7, picture.shape)


def noisy(rng, picture, limbus):
    return picture + rng.normal(0, 20, picture.shape)


def blurred(rng, picture, limbus):
    return cv2.GaussianBlur(picture, (0, 0), limbus.radius / 20)


def reddened(rng, picture, limbus):
    return picture[..., None] * (1, 0.55, 0.4)


def with_spectacles(rng, picture, limbus):
    return 255 * behind_spectacles(rng, picture / 255, limbus)[0]


REFRAMINGS = {
    "an iris 40 px across, in 128x96": placed(40, (128, 96)),
    "an iris 40 px across, anywhere in 640x480": placed(40, (640, 480), anywhere=True),
    "a twentieth of the width, anywhere in 1920x1080": placed(96, (1920, 1080), anywhere=True),
    "a twentieth of the width, in a strip of 2000x240": placed(100, (2000, 240), anywhere=True),
    "in a column of 300x1200": placed(100, (300, 1200), anywhere=True),
    "an iris 1.1 times the frame's height": placed(528, (720, 480)),
    "tilted by 30 degrees": placed(200, (640, 480), degrees=30),
    "dim: a tenth of the light": exposed(dim),
    "noisy: sigma 20 of 255": exposed(noisy),
    "blurred: sigma a twentieth of the radius": exposed(blurred),
    "in colour: a red cast": exposed(reddened),
    "behind drawn spectacles": exposed(with_spectacles),
}
