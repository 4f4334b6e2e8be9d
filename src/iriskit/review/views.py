"""Pictures and eyes in the form in which the page draws them. It does no geometry of its own."""

import base64
import io
from dataclasses import asdict
from typing import Any

import cv2
import numpy as np
from PIL import Image

from iriskit.decisions.drawing import DrawnEye
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.io.image_writer import picture_bytes
from iriskit.masks import COLOURS, classes_of
from iriskit.review import handles
from iriskit.review.edits import PARTS
from iriskit.review.frames import Pixels
from iriskit.review.handles import Shape
from iriskit.review.painting import CLASSES, NOISE

_MOST_LOSSLESS = 2_500_000  # pixels; a PNG of more than full HD takes too long to make


def encoded(pixels: Pixels) -> tuple[bytes, str]:
    """An image file of the full size, and its media type."""
    if pixels.shape[0] * pixels.shape[1] > _MOST_LOSSLESS:
        return picture_bytes(np.ascontiguousarray(pixels), ".jpg"), "image/jpeg"
    if pixels.ndim == 3:
        red, green, blue = cv2.split(np.ascontiguousarray(pixels))
        is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
        pixels = np.asarray(red if is_grey else cv2.merge([blue, green, red]), np.uint8)
    _, png = cv2.imencode(".png", pixels)  # OpenCV's settings are several times quicker than ours
    return png.tobytes(), "image/png"


def eye_view(eye: DrawnEye, shape: tuple[int, int]) -> dict[str, Any]:
    return {
        "is_shut": eye.is_shut,
        "is_edited": eye.is_edited,
        "side": eye.side,
        "confidence": eye.confidence,
        "place": eye.place and [eye.place.x, eye.place.y, eye.place.radius],
        "shapes": {part: (outline := getattr(eye, part)) and asdict(outline) for part in PARTS},
        "parts": part_views(eye),
        "masks": {} if eye.is_shut else _mask_views(eye, shape),
    }


def part_views(eye: DrawnEye) -> dict[str, Any]:
    """Of the parts that were seen."""
    outlines = {part: getattr(eye, part) for part in PARTS}
    return {part: part_view(one, eye.place) for part, one in outlines.items() if one and eye.place}


def part_view(outline: Shape, place: Ellipse) -> dict[str, Any]:
    return {
        "line": handles.outline_of(outline, place).round(2).tolist(),
        "handles": handles.handles_of(outline, place).round(2).tolist(),
    }


def _mask_views(eye: DrawnEye, shape: tuple[int, int]) -> dict[str, Any]:
    """Each mask as a coloured picture of the box that holds them all."""
    labels = eye.labels(shape)
    box = Box.of_pixels(labels)
    labels = labels[box.slices]
    masks = {name: classes_of(labels) == value for name, value in CLASSES.items() if value}
    masks |= {name: labels & flag > 0 for name, flag in NOISE.items()}
    return {
        name: {"left": box.left, "top": box.top, "image": _data_address(mask, COLOURS[name])}
        for name, mask in masks.items()
        if mask.any()
    }


def _data_address(mask: Mask, colour: tuple[int, int, int]) -> str:
    picture = Image.fromarray(mask.view(np.uint8))
    picture.putpalette([0, 0, 0, *colour])
    file = io.BytesIO()
    picture.save(file, "PNG", transparency=0, compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
