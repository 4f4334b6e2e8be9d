"""Small pictures of results, from which no iris can be matched.

Being small is not enough: an iris 32 pixels across still names its owner. So the pictures are also
median-filtered, and what is left of the texture is levelled. `make bench-thumbnails` tests that.
"""

import base64
import zlib

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, SCLERA
from iriskit.measurements.rows import Thumbnail

CARD = 144, 192  # the pixels in which masks and outlines are drawn; the picture has half as many
_IRIS_RADIUS = 32  # pixels of the card, which then shows the whole eye
_WHOLE_FRAME = 24, 32  # pixels; so few, since a picture without a result might be all iris
_MEDIAN_SIZE = 5  # pixels of the picture; by trial, with the next, until no iris matched
_TEXTURE = 15  # grey levels about the iris's median, which are made one
_JPEG_QUALITY = 70  # of 100; a blurred picture needs no more
_CLASS_BITS = 0b11  # of a label; the bits above are LASH and REFLECTION
# In the outline of one mask. They bound the size of the page.
_MOST_CONTOURS = 100
_MOST_POINTS = 600


def thumbnail(
    image: ReducedImage, result: tuple[Eye, NDArray[np.uint8]] | None = None
) -> Thumbnail:
    """The picture around an eye, given with its labels, or else the whole frame."""
    if result is None:
        whole_frame = View.fitting(Box.of(image.shape), _WHOLE_FRAME)
        return {"picture": _jpeg(_blurred_view(image, whole_frame))}
    eye, labels = result
    view = View.on(eye.place.centre, _IRIS_RADIUS / eye.place.radius, CARD)
    height, width = CARD
    card_labels = cv2.warpAffine(labels, view.matrix, (width, height), flags=cv2.INTER_NEAREST)
    picture = _blurred_view(image, view.halved())
    classes = np.bitwise_and(card_labels[::2, ::2], _CLASS_BITS)
    _level_texture(picture, classes == IRIS if eye.limbus else classes != PUPIL)
    compressed_labels = zlib.compress(card_labels.tobytes(), zlib.Z_BEST_SPEED)
    return {
        "picture": _jpeg(picture),
        "labels": base64.b64encode(compressed_labels).decode(),
        "matrix": view.matrix.tolist(),
    }


def iris_on_card() -> Ellipse:
    """Where `Eye.place` lies on every card."""
    height, width = CARD
    return Ellipse((width - 1) / 2, (height - 1) / 2, _IRIS_RADIUS, _IRIS_RADIUS, 0)


def mask_paths(thumbnail: Thumbnail) -> dict[str, str]:
    """The outline of each mask on the card, as SVG path data."""
    content = zlib.decompress(base64.b64decode(thumbnail["labels"]))
    labels = np.frombuffer(content, np.uint8).reshape(CARD)
    classes = labels & _CLASS_BITS
    masks = {
        "sclera": classes == SCLERA,
        "iris": labels == IRIS,  # only what is usable
        "pupil": classes == PUPIL,
        "eyelashes": (labels & LASH) > 0,
        "reflections": (labels & REFLECTION) > 0,
    }
    return {name: _outline_path(mask) for name, mask in masks.items()}


def _blurred_view(image: ReducedImage, view: View) -> NDArray[np.uint8]:
    """A view of the full-size image, stretched over 8 bits and median-filtered."""
    to_full_size = np.linalg.inv(np.vstack([image.matrix, (0, 0, 1)]))
    of_reduced = View(view.matrix @ to_full_size, view.shape)
    picture = of_reduced.cut(image.grey)
    inside = of_reduced.inside(image.grey.shape)
    stretched = cv2.normalize(picture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(cv2.medianBlur(stretched, _MEDIAN_SIZE) * inside, np.uint8)


def _level_texture(picture: NDArray[np.uint8], iris: Mask) -> None:
    """A lid or sclera that was taken for iris differs by more than texture, and still shows."""
    if iris.any():
        tones = picture[iris].astype(np.int16)
        texture = np.clip(tones - int(np.median(tones)), -_TEXTURE, _TEXTURE)
        picture[iris] = tones - texture


def _jpeg(picture: NDArray[np.uint8]) -> str:
    _, content = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return base64.b64encode(content.tobytes()).decode()


def _outline_path(mask: Mask) -> str:
    """The longest contours that there is room for."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    points_left = _MOST_POINTS
    polygons = []
    for contour in sorted(contours, key=len, reverse=True)[:_MOST_CONTOURS]:
        if len(contour) <= points_left:
            points_left -= len(contour)
            coordinates = " ".join(map(str, contour.ravel().tolist()))
            polygons.append(f"M{coordinates}z")
    return "".join(polygons)
