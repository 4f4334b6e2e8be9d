"""Put pixels into a record, in a format that the edition 2011 allows."""

import io
import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from PIL import Image

from iriskit.errors import InvalidImage
from iriskit.io.image import ImageSource, describe, read_grey
from iriskit.io.iso_2011 import FORMAT_CODES, LARGEST_NUMBER
from iriskit.io.iso_fields import SIGNATURE_BYTES, format_by_content
from iriskit.io.iso_record import Record, Span
from iriskit.io.pixels import Grey, to_uint8
from iriskit.io.sources import first_bytes, is_file_source


@dataclass(frozen=True)
class Compression:
    image_format: Literal["png", "jpeg2000"] | None = None  # None keeps a record's own, or is PNG
    ratio: float | None = None  # raw bytes to each stored one; None is lossless

    def __post_init__(self) -> None:
        if self.image_format not in (None, "png", "jpeg2000"):
            raise ValueError(
                f"image_format must be 'png' or 'jpeg2000', not {self.image_format!r}."
            )
        if self.ratio is None:
            return
        if self.image_format != "jpeg2000":
            raise ValueError("Only JPEG 2000 takes a ratio. Choose that format, or give no ratio.")
        if not 1 < self.ratio < math.inf:
            raise ValueError(f"The ratio must be above 1, not {self.ratio}.")

    def keeps(self, record: Record) -> bool:
        """Whether a record's image can be written as it is stored."""
        is_wanted = self.image_format in (None, record.image_format) and self.ratio is None
        return is_wanted and record.image_format in FORMAT_CODES


def blank_record(image: ImageSource) -> Record:
    """The fields of an image that comes in no record, still without its pixels."""
    start = first_bytes(image, SIGNATURE_BYTES) if is_file_source(image) else b""
    # Whether a JPEG 2000 has lost anything does not show in its first bytes.
    is_lossy = {"jpeg": True, "jpeg2000": None}.get(format_by_content(start) or "", False)
    return Record(
        data=b"",
        image_format="png",
        width=None,
        height=None,
        bit_depth=None,
        is_lossy=is_lossy,
        name=describe(image),
    )


def as_record(image: ImageSource, compression: Compression) -> Record:
    """A whole image, ready to be written. A record's own is not compressed again without need."""
    grey = read_grey(image)  # also of a record, so that a damaged one is not passed on
    if not isinstance(image, Record):
        return with_pixels(blank_record(image), grey, compression)
    if not compression.keeps(image):
        return with_pixels(upright(image, grey), grey, compression)
    height, width = grey.shape
    bit_depth = image.bit_depth or 8 * grey.itemsize
    return replace(image, width=width, height=height, bit_depth=bit_depth)


def upright(record: Record, grey: Grey) -> Record:
    """The fields that hold for `grey`, which is the record's `image`."""
    height, width = grey.shape
    if record.is_mirrored:
        record = replace(record, is_mirrored=False, iris_x=_flipped(record.iris_x, width))
        record = replace(record, roll_degrees=None)  # we do not know which way it was measured
    if record.is_upside_down:
        record = replace(record, is_upside_down=False, iris_y=_flipped(record.iris_y, height))
        record = replace(record, roll_degrees=None)
    return record


def _flipped(span: Span, length: int) -> Span:
    def flipped(coordinate: int | None) -> int | None:
        return None if coordinate is None else max(length - 1 - coordinate, 0)

    return Span(smallest=flipped(span.largest), largest=flipped(span.smallest))


def with_pixels(record: Record, grey: Grey, compression: Compression) -> Record:
    """The record with these pixels as its image."""
    height, width = grey.shape
    if max(height, width) > LARGEST_NUMBER:
        raise InvalidImage(
            f"{record.name} is {width} x {height} pixels, and a record holds at most "
            f"{LARGEST_NUMBER} to a side. Crop it to the eye first."
        )
    grey = whole_levels(grey)
    wants_own_format = compression.image_format is None and record.image_format == "jpeg2000"
    is_jpeg2000 = compression.image_format == "jpeg2000" or wants_own_format
    options: dict[str, Any] = {}
    if compression.ratio:
        options = {"irreversible": True, "quality_layers": [compression.ratio]}
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "JPEG2000" if is_jpeg2000 else "PNG", **options)
    return replace(
        record,
        data=file.getvalue(),
        image_format="jpeg2000" if is_jpeg2000 else "png",
        width=width,
        height=height,
        bit_depth=8 * grey.itemsize,
        is_lossy=True if compression.ratio else record.is_lossy,
    )


def whole_levels(grey: Grey) -> Grey:
    """8 or 16 bits. Other grey levels are kept if they fit those, and else are stretched over 8."""
    if grey.dtype in (np.uint8, np.uint16):
        return grey
    for dtype in (np.uint8, np.uint16):
        whole = grey.clip(0, np.iinfo(dtype).max).astype(dtype)
        if np.array_equal(whole, grey):
            return whole
    return to_uint8(grey)
