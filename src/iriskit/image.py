"""The one place that decodes an image and turns colour into grey."""

import io
import os
import threading
import warnings
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError

from iriskit.errors import InvalidImage

Grey: TypeAlias = NDArray[Any]  # (height, width) of uint8, uint16 or float32, on any scale
ImageSource: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | NDArray[Any] | Image.Image
)

MAX_PIXELS = 120_000_000
# Pillow knows more formats, but some of them (EPS) hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "GIF")
# Those at the end cannot be read, but such a file deserves an error rather than silence.
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".dib", ".tif", ".tiff", ".webp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".pbm", ".pfm", ".jp2", ".j2k", ".jpf", ".jpx", ".j2c"}
    | {".heic", ".heif", ".avif", ".dng"}
)
_FORMAT_NAMES = "PNG, JPEG, BMP, TIFF, PGM, WebP, JPEG 2000 or GIF"
_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels. Crop it to the eye first."
_WARNINGS_LOCK = threading.Lock()  # the warning filters are global to the process


def describe(source: ImageSource) -> str:
    """What to call an input in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return "the array" if isinstance(source, np.ndarray) else "the image"


def find_images(folder: Path, suffixes: Set[str] = SUFFIXES) -> Iterator[Path]:
    """The files below a folder that have an image's suffix, sorted. Hidden ones are passed over."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            if not folder.resolve().is_relative_to(path.resolve()):  # a link may lead back up
                yield from find_images(path, suffixes)
        elif path.suffix.lower() in suffixes:
            yield path


def read_grey(source: ImageSource) -> Grey:
    """An image as it is displayed (EXIF orientation applied), in grey.

    Colour becomes luma and alpha is ignored. Images deeper than 8 bits keep their depth. The
    result may share memory with the input, and must not be written to.
    """
    name = describe(source)
    if isinstance(source, np.ndarray):
        return _from_array(source, name)
    if isinstance(source, Image.Image):
        with _decoding(name):
            _check_size(*source.size, name)
            return _from_pillow(ImageOps.exif_transpose(source), name)
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(io.BytesIO(source), name)
    if isinstance(source, str | os.PathLike):
        if Path(source).is_dir():
            raise InvalidImage(f"{name} is a folder, not an image.")
        with Path(source).open("rb") as file:
            return _from_file(file, name)
    raise TypeError(
        f"Expected a path, bytes, a NumPy array or a PIL image, not {type(source).__name__}."
    )


def read_raw(path: str | os.PathLike[str]) -> tuple[NDArray[Any], dict[Any, Any]]:
    """An image file's stored values (a palette's indices, not its colours), and its text fields."""
    with Path(path).open("rb") as file, _decoding(describe(path)):
        picture = _open(file, describe(path))
        return np.asarray(picture), picture.info


def to_uint8(grey: Grey) -> NDArray[np.uint8]:
    """A grey image fit for display: a deep one is stretched over the 8 bits."""
    if grey.dtype == np.uint8:
        return grey
    return np.asarray(cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidImage:
        raise
    except Image.DecompressionBombError as error:
        raise InvalidImage(f"{name} is too large; {_LIMIT}") from error
    except UnidentifiedImageError as error:
        raise InvalidImage(
            f"{name} is not a {_FORMAT_NAMES} image, or its header is damaged."
        ) from error
    except Exception as error:  # Pillow's decoders raise many types on damaged data
        raise InvalidImage(f"{name} is truncated or damaged: {error}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Pillow warns from 89 megapixels, below our own limit, and about tags that we do not use."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        yield


def _open(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    """An image of which only the header has been read."""
    if not file.read(1):
        raise InvalidImage(f"{name} is empty.")
    with _quiet():
        picture = Image.open(file, formats=FORMATS)
    _check_size(*picture.size, name)
    return picture


def _from_file(file: BinaryIO, name: str) -> Grey:
    with _decoding(name):
        try:
            picture = _open(file, name)
        except UnidentifiedImageError:
            # Pillow has no mode for a TIFF of doubles, or of colour in floats.
            if (size := _tiff_size(file)) is None:
                raise
            _check_size(*size, name)
            return _from_deep_file(file, name)
        # Pillow cuts deep colour to 8 bits, which leaves 12-bit data 16 levels.
        may_be_deep = picture.format in ("PPM", "JPEG2000") or ";16" in str(picture.tile)
        if picture.mode in ("RGB", "RGBA") and may_be_deep:
            return _from_deep_file(file, name)
        if picture.mode == "RGB":
            picture.draft("L", None)  # a JPEG stores luma, so its colour need not be decoded
        ImageOps.exif_transpose(picture, in_place=True)
        return _from_pillow(picture, name)


def _tiff_size(file: BinaryIO) -> tuple[int, int] | None:
    file.seek(0)
    if not (header := file.read(8)).startswith((b"II*\0", b"MM\0*")):
        return None
    tags = TiffImagePlugin.ImageFileDirectory_v2(header)
    file.seek(tags.next)
    with _quiet():
        tags.load(file)
        width, height = tags.get(TiffImagePlugin.IMAGEWIDTH), tags.get(TiffImagePlugin.IMAGELENGTH)
    return (width, height) if width and height else None


def _from_deep_file(file: BinaryIO, name: str) -> Grey:
    file.seek(0)
    pixels = cv2.imdecode(
        np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    )
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    return _from_array(pixels[..., 2::-1] if pixels.ndim == 3 else pixels, name)


def _from_pillow(picture: Image.Image, name: str) -> Grey:
    if picture.mode == "LAB":
        picture = picture.getchannel("L")
    elif picture.mode == "P":
        picture = picture.convert("RGBA")  # a palette may hold transparency
    is_grey = picture.mode in ("L", "F") or picture.mode.startswith("I")
    return _from_array(np.asarray(picture if is_grey else picture.convert("L")), name)


def _check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise InvalidImage(f"{name} is {width} x {height} pixels; {_LIMIT}")


def _from_array(array: NDArray[Any], name: str) -> Grey:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.size == 0:
        raise InvalidImage(
            f"{name} has shape {array.shape}; an image is (height, width), or (height, width, "
            "channels) with 1, 3 or 4 channels."
        )
    if array.dtype.kind not in "buif":
        raise InvalidImage(f"{name} holds {array.dtype} values, which are not grey levels.")
    _check_size(array.shape[1], array.shape[0], name)
    if array.dtype not in (np.uint8, np.uint16):
        with np.errstate(over="ignore", invalid="ignore"):
            array = array.astype(np.float32, copy=False)
        if not np.isfinite(array).all():
            raise InvalidImage(f"{name} holds NaN or infinite values.")
    array = np.ascontiguousarray(array)
    if channels == 1:
        return array.reshape(array.shape[:2])
    return cv2.cvtColor(array, cv2.COLOR_RGB2GRAY)
