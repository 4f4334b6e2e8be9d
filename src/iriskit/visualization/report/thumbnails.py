"""Small pictures of results, from which no iris can be matched.

An eye decides which part of the image is shown. Its masks and outlines change no pixel.
"""

import base64
import zlib

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Eye
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, SCLERA, classes_of
from iriskit.measurements.rows import Thumbnail
from iriskit.visualization.report.texture import without_texture

CARD = 144, 192  # the pixels of the picture, in which masks and outlines are drawn too
_IRIS_RADIUS = 32  # pixels of the card, which then shows the whole eye and no more of a face
_FRAME_PIXEL = 5  # pixels of the card to one of a whole frame, which might be a face or all iris
_WHITE_SHARE = 0.995  # of a picture lies below white, so that a glint does not make the rest dark
_TONE_STEP = 4  # pixels between those that decide it
_JPEG_QUALITY = 55  # of 100; a smoothed picture needs no more
_VERSION = 2  # version 1 had no number, and its pictures were levelled within the iris's mask
# In the outline of one mask. They bound the size of the page.
_MOST_CONTOURS = 100
_MOST_POINTS = 600


class _VersionedThumbnail(Thumbnail):
    version: int


def thumbnail(
    image: ReducedImage, result: tuple[Eye, NDArray[np.uint8]] | None = None
) -> Thumbnail:
    """The picture around an eye, given with its labels, or else the whole frame."""
    if result is None:
        picture = _picture(image, View.fitting(Box.of(image.shape), CARD), is_whole_frame=True)
        return _VersionedThumbnail(version=_VERSION, picture=picture)
    eye, labels = result
    view = card_view(eye.place)
    height, width = CARD
    card_labels = cv2.warpAffine(labels, view.matrix, (width, height), flags=cv2.INTER_NEAREST)
    compressed_labels = zlib.compress(card_labels.tobytes(), zlib.Z_BEST_SPEED)
    return _VersionedThumbnail(
        version=_VERSION,
        picture=_picture(image, view),
        labels=base64.b64encode(compressed_labels).decode(),
        matrix=view.matrix.tolist(),
    )


def is_levelled(thumbnail: Thumbnail) -> bool:
    """Whether an earlier release made it, so that it may show an edge along the iris's mask."""
    return "labels" in thumbnail and "version" not in thumbnail


def card_view(place: Ellipse) -> View:
    return View.on(place.centre, _IRIS_RADIUS / place.radius, CARD)


def iris_on_card() -> Ellipse:
    """Where `Eye.place` lies on every card."""
    height, width = CARD
    return Ellipse((width - 1) / 2, (height - 1) / 2, _IRIS_RADIUS, _IRIS_RADIUS, 0)


def mask_paths(thumbnail: Thumbnail) -> dict[str, str]:
    """The outline of each mask on the card, as SVG path data."""
    content = zlib.decompress(base64.b64decode(thumbnail["labels"]))
    labels = np.frombuffer(content, np.uint8).reshape(CARD)
    classes = classes_of(labels)
    masks = {
        "sclera": classes == SCLERA,
        "iris": labels == IRIS,  # only what is usable
        "pupil": classes == PUPIL,
        "eyelashes": (labels & LASH) > 0,
        "reflections": (labels & REFLECTION) > 0,
    }
    return {name: _outline_path(mask) for name, mask in masks.items()}


def _picture(image: ReducedImage, view: View, *, is_whole_frame: bool = False) -> str:
    """A view of the full-size image, without texture, and black beyond the image."""
    to_full_size = np.linalg.inv(np.vstack([image.matrix, (0, 0, 1)]))
    of_reduced = View(view.matrix @ to_full_size, view.shape)
    picture = _stretched(of_reduced.cut(image.grey))
    if is_whole_frame:
        picture = _coarsened(picture)
    zoom = min(image.shape) * view.scale / view.shape[0]
    return _jpeg(without_texture(picture, zoom) * of_reduced.inside(image.grey.shape))


def _stretched(picture: Floats) -> NDArray[np.uint8]:
    """Over 8 bits."""
    tones = np.sort(picture[::_TONE_STEP, ::_TONE_STEP], axis=None)
    without_glints = np.minimum(picture, tones[int(_WHITE_SHARE * tones.size)])
    stretched = cv2.normalize(without_glints, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return np.asarray(stretched, np.uint8)


def _coarsened(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    shrink = 1 / _FRAME_PIXEL
    small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.medianBlur(small, 3), CARD[::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(blurred, np.uint8)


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
