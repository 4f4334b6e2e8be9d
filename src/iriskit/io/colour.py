"""Read an image in colour, to show it. Measurements are made on the grey of `image.read_grey`."""

import io
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from iriskit.io.decoders import (
    decode_deep_colour,
    decoding,
    may_be_deep_colour,
    open_tiff,
    open_with_pillow,
    pillow_to_grey,
)
from iriskit.io.image import ImageSource, describe, only_record, read_grey
from iriskit.io.iso_records import Record, is_record, records_in
from iriskit.io.pixels import check_size, checked_pixels, to_uint8
from iriskit.io.sources import is_file_source, opened


def read_rgb(source: ImageSource) -> NDArray[np.uint8]:
    """A new (height, width, 3) array of the pixels of `read_grey`, in colour where the input is.

    Alpha is ignored, and a deep image is stretched over the 8 bits.
    """
    return to_rgb(checked_pixels(_pixels(source), describe(source)))


def to_rgb(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """The same for a grey, RGB or RGBA array of a type that `checked_pixels` gives."""
    if pixels.ndim == 2:
        return np.asarray(cv2.cvtColor(to_uint8(pixels), cv2.COLOR_GRAY2RGB), np.uint8)
    colours = pixels[..., :3].copy()
    # As one grey picture, so that all channels get the same stretch.
    return to_uint8(colours.reshape(len(colours), -1)).reshape(colours.shape)


def _pixels(source: ImageSource) -> NDArray[Any]:
    name = describe(source)
    if isinstance(source, np.ndarray):
        return source
    if isinstance(source, Image.Image):
        with decoding(name):
            check_size(source.width, source.height, name)
            return _pillow_pixels(ImageOps.exif_transpose(source), name)
    if isinstance(source, Record):
        return _record_pixels(source)
    if not is_file_source(source):
        return read_grey(source)  # which says what an image may be
    with opened(source) as file:
        if is_record(file):
            return _record_pixels(only_record(records_in(file, name), name))
        with decoding(name):
            if tiff := open_tiff(file, name):
                return tiff.first_in_colour()
            return _decoded(file, name, obeys_exif=True)


def _record_pixels(record: Record) -> NDArray[Any]:
    if record.is_raw:
        return record.orientation.apply(record.raw_samples())
    with decoding(record.name):
        stored = _decoded(io.BytesIO(record.data), record.name, obeys_exif=False)
    return record.orientation.apply(stored)


def _decoded(file: BinaryIO, name: str, *, obeys_exif: bool) -> NDArray[Any]:
    picture = open_with_pillow(file, name)
    if may_be_deep_colour(picture):
        return decode_deep_colour(file, picture.format)
    if obeys_exif:
        ImageOps.exif_transpose(picture, in_place=True)
    return _pillow_pixels(picture, name)


def _pillow_pixels(picture: Image.Image, name: str) -> NDArray[Any]:
    if picture.mode in ("P", "PA"):
        return np.asarray(picture.convert("RGBA"))  # a palette may hold transparency
    if picture.mode == "LAB" or Image.getmodebase(picture.mode) == "L":
        return pillow_to_grey(picture, name)
    return np.asarray(picture.convert("RGB"))
