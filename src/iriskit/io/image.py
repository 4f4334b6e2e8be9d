"""The way from a file, a record, an array or a PIL image to a grey array. Start at `read_grey`."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from iriskit.errors import InvalidImage
from iriskit.io.decoders import (
    decode_deep_colour,
    decoding,
    may_be_deep_colour,
    open_tiff,
    open_with_pillow,
    pillow_to_grey,
)
from iriskit.io.iso_records import Record, is_record, read_records, records_in
from iriskit.io.orientation import UPRIGHT, Orientation
from iriskit.io.pixels import Grey, check_size, to_grey
from iriskit.io.sources import FileSource, is_file_source, name_of, opened
from iriskit.io.sources import rereadable as rereadable  # offered from here too

ImageSource: TypeAlias = FileSource | Record | NDArray[Any] | Image.Image

# Pixels that are left of a reduced image's longer side. The smallest iris that is sought, a
# twentieth of that, is then 96 across.
_MIN_REDUCED_SIDE = 1920


class ReducedImage(NamedTuple):
    """An image of which every `step` by `step` pixels may have been decoded as one.

    A large JPEG is decoded several times as fast that way. All other images have a `step` of 1.
    """

    grey: Grey
    shape: tuple[int, int]  # height and width at full size
    step: int = 1
    corner: tuple[float, float] = (0, 0)  # x and y, at full size, of the first pixel's centre

    @classmethod
    def whole(cls, grey: Grey) -> Self:
        """An image that is not reduced at all."""
        height, width = grey.shape[:2]
        return cls(grey, (height, width))

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 2x3 matrix that maps points of the full-size image into `grey`."""
        x, y = self.corner
        return np.array([[1, 0, -x], [0, 1, -y]]) / self.step


def read_grey(source: ImageSource) -> Grey:
    """An image as it is displayed (EXIF orientation applied), in grey.

    Colour becomes luma and alpha is ignored. Images deeper than 8 bits keep their depth. The
    result may share memory with the input, and must not be written to. A record of several images
    is refused: see `images_in`.
    """
    return read_reduced(source, math.inf).grey


def read_reduced(source: ImageSource, enough: float = _MIN_REDUCED_SIDE) -> ReducedImage:
    """As `read_grey`, but a large JPEG is decoded small, with a side still `enough` pixels long."""
    name = describe(source)
    if isinstance(source, np.ndarray):
        return ReducedImage.whole(to_grey(source, name))
    if isinstance(source, Image.Image):
        with decoding(name):
            check_size(source.width, source.height, name)
            upright = ImageOps.exif_transpose(source)
            return ReducedImage.whole(pillow_to_grey(upright, name))
    if isinstance(source, Record):
        return ReducedImage.whole(source.image)
    if not is_file_source(source):
        raise TypeError(
            "Expected a path, bytes, an open binary file, a NumPy array or a PIL image, not "
            f"{type(source).__name__}."
        )
    with opened(source) as file:
        if is_record(file):
            return ReducedImage.whole(only_record(records_in(file, name), name).image)
        return _decode_file(file, name, enough)


def images_in(source: ImageSource) -> Sequence[ImageSource]:
    """Each image of a record, or else the input alone. All can be read more than once."""
    source = rereadable(source)
    if is_file_source(source) and is_record(source):
        return read_records(source)
    return [source]


def describe(source: ImageSource) -> str:
    """What to call an input in a message."""
    return name_of(source, "the array" if isinstance(source, np.ndarray) else "the image")


def only_record(records: list[Record], name: str) -> Record:
    if len(records) > 1:
        raise InvalidImage(
            f"{name} is a record of {len(records)} images, and one is needed here. In Python, "
            "pass one from read_records."
        )
    return records[0]


def _decode_file(file: BinaryIO, name: str, min_side: float) -> ReducedImage:
    with decoding(name):
        if tiff := open_tiff(file, name):
            return ReducedImage.whole(next(tiff.frames()))
        picture = open_with_pillow(file, name)
        if may_be_deep_colour(picture):
            colour = decode_deep_colour(file, picture.format)
            return ReducedImage.whole(to_grey(colour, name))
        return _decode_reduced(picture, name, min_side)


def _decode_reduced(picture: Image.Image, name: str, min_side: float) -> ReducedImage:
    width, height = picture.size
    step = _reduce_jpeg(picture, min_side)
    if step == 1:
        return ReducedImage.whole(_decode_upright(picture, name))
    orientation = Orientation.of_tag(picture.getexif().get(ExifTags.Base.Orientation))
    if orientation.transpose:
        width, height = height, width
    x = _first_pixel_centre(width, step, is_flipped=orientation.flip_x)
    y = _first_pixel_centre(height, step, is_flipped=orientation.flip_y)
    return ReducedImage(_decode_upright(picture, name), (height, width), step, (x, y))


def _reduce_jpeg(picture: Image.Image, min_side: float) -> int:
    """Have a JPEG decoded small, and only its luma. Returns the step, which is 1 for other formats.

    Pillow calls this a draft. It picks the largest step of 1, 2, 4 and 8 that leaves enough pixels.
    """
    width, height = picture.size
    largest_step = max(1, int(max(width, height) / min_side))
    smallest_size = (max(1, width // largest_step), max(1, height // largest_step))
    chosen = picture.draft("L", smallest_size)
    if not chosen:
        return 1
    _mode, (_left, _top, reduced_width, _bottom) = chosen
    return round(width / reduced_width)


def _decode_upright(picture: Image.Image, name: str) -> Grey:
    ImageOps.exif_transpose(picture, in_place=True)
    return pillow_to_grey(picture, name)


def _first_pixel_centre(length: int, step: int, *, is_flipped: bool) -> float:
    """Where a reduced image's first pixel lies along an axis that is `length` long at full size."""
    centre = (step - 1) / 2
    if is_flipped:  # the last pixel may reach past the edge, and has become the first
        overhang = -length % step
        return centre - overhang
    return centre


def require_known_format(path: Path) -> None:
    """Refuse a file that is no image by its header alone, however large it is."""
    name = describe(path)
    with path.open("rb") as file, decoding(name):
        if not is_record(file) and not open_tiff(file, name):
            open_with_pillow(file, name)


def read_raw(path: str | os.PathLike[str]) -> tuple[NDArray[Any], dict[Any, Any]]:
    """An image file's stored values (a palette's indices, not its colours), and its text fields."""
    name = describe(path)
    with Path(path).open("rb") as file, decoding(name):
        if tiff := open_tiff(file, name):
            return tiff.stored_values(), {}
        picture = open_with_pillow(file, name)
        return np.asarray(picture), picture.info


def read_text_field(path: Path, key: str) -> str | None:
    """One text field of a PNG. The pixels are not decoded if it stands before them, as ours do."""
    name = describe(path)
    with path.open("rb") as file, decoding(name):
        picture = open_with_pillow(file, name)
        if key not in picture.info:
            picture.load()
        return picture.info.get(key)


def is_plain(path: Path) -> bool:
    """Whether any program would read an image as we do: it is a common kind, and lies upright."""
    name = describe(path)
    with path.open("rb") as file, decoding(name):
        if is_record(file) or open_tiff(file, name):
            return False
        picture = open_with_pillow(file, name)
        format_of_suffix = Image.registered_extensions().get(path.suffix.lower())
        return (
            picture.format == format_of_suffix
            and picture.format in ("JPEG", "PNG", "BMP")
            and picture.mode in ("L", "RGB")
            and picture.getexif().get(ExifTags.Base.Orientation, UPRIGHT) == UPRIGHT
        )
