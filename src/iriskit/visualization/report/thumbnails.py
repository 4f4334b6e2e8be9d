"""Small pictures of results, from which no iris can be matched.

Being small is not enough: an iris 32 pixels across still names its owner. So the pictures are also
median-filtered, and what is left of the texture is levelled.
"""

import base64
import zlib
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, SCLERA

THUMBNAIL = "thumbnail"  # the key under which a row may carry one
Thumbnail: TypeAlias = dict[str, Any]  # it can be written as JSON
CARD = 144, 192  # the pixels in which masks and outlines are drawn; the picture has half as many
_RADIUS = 32  # of the iris on the card
_TEXTURE = 15  # grey levels about the iris's median, which are made one
_FRAME = 24, 32  # a picture without a result might be all iris
_MOST_PIECES, _MOST_POINTS = 100, 600  # in one mask; they bound the size of the page


def thumbnail(
    image: ReducedImage, result: tuple[Eye, NDArray[np.uint8]] | None = None
) -> Thumbnail:
    """The picture around an eye, given with its labels, or else the whole frame."""
    if result is None:
        return {"picture": _jpeg(_cut(image, View.fitting(Box.of(image.shape), _FRAME)))}
    eye, labels = result
    view = View.on(eye.limbus.centre, _RADIUS / eye.limbus.radius, CARD)
    small = cv2.warpAffine(labels, view.matrix, CARD[::-1], flags=cv2.INTER_NEAREST)
    picture, iris = _cut(image, view.halved()), np.bitwise_and(small[::2, ::2], 3) == IRIS
    if iris.any():  # a lid or sclera that was taken for iris differs by more, and still shows
        tones = picture[iris].astype(np.int16)
        picture[iris] = tones - np.clip(tones - int(np.median(tones)), -_TEXTURE, _TEXTURE)
    return {
        "picture": _jpeg(picture),
        "labels": base64.b64encode(zlib.compress(small.tobytes(), 1)).decode(),
        "matrix": view.matrix.tolist(),
    }


def _cut(image: ReducedImage, view: View) -> NDArray[np.uint8]:
    to_image = np.linalg.inv(np.vstack([image.matrix, (0, 0, 1)]))
    view = View(view.matrix @ to_image, view.shape)
    picture, inside = view.cut(image.grey), view.inside(image.grey.shape)
    stretched = cv2.normalize(picture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(cv2.medianBlur(stretched, 5) * inside, np.uint8)


def _jpeg(picture: NDArray[np.uint8]) -> str:
    _, content = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])
    return base64.b64encode(content.tobytes()).decode()


def mask_paths(thumbnail: Thumbnail) -> dict[str, str]:
    """The outline of each mask on the card, as SVG path data."""
    content = zlib.decompress(base64.b64decode(thumbnail["labels"]))
    labels = np.frombuffer(content, np.uint8).reshape(CARD)
    masks = {
        "sclera": labels & 3 == SCLERA,
        "iris": labels == IRIS,
        "pupil": labels & 3 == PUPIL,
        "eyelashes": labels & LASH > 0,
        "reflections": labels & REFLECTION > 0,
    }
    return {name: _path(mask) for name, mask in masks.items()}


def _path(mask: NDArray[np.bool_]) -> str:
    pieces, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    room, steps = _MOST_POINTS, []
    for piece in sorted(pieces, key=len, reverse=True)[:_MOST_PIECES]:
        if len(piece) <= room:
            room -= len(piece)
            steps.append(f"M{' '.join(map(str, piece.ravel().tolist()))}z")
    return "".join(steps)
