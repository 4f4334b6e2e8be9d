"""Open an image file with the library that reads its format, and explain that library's errors.

tifffile reads TIFF (see `tiff`). Pillow reads the rest, but for colour deeper than 8 bits.
"""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError

from iriskit.errors import InvalidImage, needs_extra
from iriskit.io.listing import VIDEO_SUFFIXES
from iriskit.io.pixels import SIZE_LIMIT, Grey, check_size, to_grey

if TYPE_CHECKING:
    from iriskit.io.tiff import Tiff

# Pillow knows more formats, but some of them (EPS) hand the file to an outside program.
_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "JPEG2000", "GIF")
_FORMAT_NAMES = "PNG, JPEG, BMP, TIFF, PGM, WebP, JPEG 2000, GIF or HEIC"  # for messages
# The first four bytes of a TIFF and of a BigTIFF, each in both byte orders.
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# A HEIF file has "ftyp" in its bytes 4 to 7, and then one of these brands.
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

_WARNINGS_LOCK = threading.Lock()  # the warning filters are global to the process
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock from another thread
    os.register_at_fork(
        before=_WARNINGS_LOCK.acquire,
        after_in_parent=_WARNINGS_LOCK.release,
        after_in_child=_WARNINGS_LOCK.release,
    )


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn a decoder's errors into `InvalidImage`."""
    try:
        yield
    except InvalidImage:
        raise
    except Image.DecompressionBombError as error:
        raise InvalidImage(f"{name} is too large; {SIZE_LIMIT}") from error
    except UnidentifiedImageError as error:
        if Path(name).suffix.lower() in VIDEO_SUFFIXES:
            raise InvalidImage(f"{name} is no image. For a video, use iriskit.track.") from error
        raise InvalidImage(
            f"{name} is not a {_FORMAT_NAMES} image, or its header is damaged."
        ) from error
    except Exception as error:  # decoders raise many types on damaged data
        raise InvalidImage(f"{name} is truncated or damaged: {str(error).strip()}") from error


def signature(file: BinaryIO, length: int = 4) -> bytes:
    """The first bytes of a file that has just been opened, which tell its format."""
    start = file.read(length)
    file.seek(0)
    return start


def open_tiff(file: BinaryIO, name: str) -> "Tiff | None":
    """The file as a TIFF, or None if it is none."""
    if signature(file) not in _TIFF_SIGNATURES:
        return None
    from iriskit.io.tiff import Tiff  # tifffile is slow to import

    return Tiff(file, name)


def open_with_pillow(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    """An image of which only the header has been read."""
    start = signature(file, 12)
    if not start:
        raise InvalidImage(f"{name} is empty.")
    formats: tuple[str, ...] = _PILLOW_FORMATS
    if start[4:8] == b"ftyp" and start[8:] in _HEIF_BRANDS:
        _register_heif(name)
        formats = ("HEIF",)
    # Pillow warns from 89 megapixels, below our own limit, and about tags that we do not use.
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        picture = Image.open(file, formats=formats)
    check_size(picture.width, picture.height, name)
    return picture


def _register_heif(name: str) -> None:
    try:
        import pillow_heif
    except ModuleNotFoundError:
        raise InvalidImage(f"{name} is a HEIC image, which {needs_extra('heic')}") from None
    if "HEIF" not in Image.OPEN:
        pillow_heif.register_heif_opener()


def pillow_to_grey(picture: Image.Image, name: str) -> Grey:
    """Decode a Pillow image in any mode. Grey that is deeper than 8 bits keeps its depth."""
    if picture.mode == "LAB":
        picture = picture.getchannel("L")
    elif picture.mode == "P":
        picture = picture.convert("RGBA")  # a palette may hold transparency
    is_grey = picture.mode in ("L", "F") or picture.mode.startswith("I")
    if not is_grey:
        picture = picture.convert("L")
    return to_grey(np.asarray(picture), name)


def may_be_deep_colour(picture: ImageFile.ImageFile) -> bool:
    """Whether Pillow might cut the file's colour to 8 bits, which leaves 12-bit data 16 levels."""
    if picture.mode not in ("RGB", "RGBA"):
        return False
    return picture.format in ("PPM", "JPEG2000") or ";16" in str(picture.tile)


def decode_deep_colour(file: BinaryIO, file_format: str | None) -> NDArray[Any]:
    """The file's pixels as RGB, at their full depth."""
    file.seek(0)
    content = file.read()
    if file_format == "JPEG2000":  # OpenCV 4 can crash on a damaged one
        from imagecodecs import jpeg2k_decode

        return jpeg2k_decode(content)
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    if pixels.ndim == 3:
        return pixels[..., 2::-1]  # OpenCV's order is BGR
    return pixels
