"""The one place that decodes an image."""

import io
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from iriskit.errors import InvalidImage, needs_extra
from iriskit.io.listing import VIDEO_SUFFIXES
from iriskit.io.pixels import SIZE_LIMIT, Grey, check_size, to_grey

if TYPE_CHECKING:
    from iriskit.io.tiff import Tiff

ImageSource: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | NDArray[Any] | Image.Image
)

# Pillow knows more formats, but some of them (EPS) hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "JPEG2000", "GIF")
_FORMAT_NAMES = "PNG, JPEG, BMP, TIFF, PGM, WebP, JPEG 2000, GIF or HEIC"
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF
_HEIF_BRANDS = [b"ftyp" + brand for brand in b"heic heix heim heis hevc hevx mif1 msf1".split()]
_ENOUGH = 1920  # pixels; the smallest iris that is sought, a twentieth of that, is then 96 across
_WARNINGS_LOCK = threading.Lock()  # the warning filters are global to the process
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock from another thread
    os.register_at_fork(
        before=_WARNINGS_LOCK.acquire,
        after_in_parent=_WARNINGS_LOCK.release,
        after_in_child=_WARNINGS_LOCK.release,
    )


def describe(source: ImageSource) -> str:
    """What to call an input in a message."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return "the array" if isinstance(source, np.ndarray) else "the image"


class ReducedImage(NamedTuple):
    """An image of which every `step` by `step` pixels may have been decoded as one."""

    grey: Grey
    shape: tuple[int, int]  # of the whole image
    step: int = 1
    corner: tuple[float, float] = (0, 0)  # where the centre of the draft's first pixel lies

    @classmethod
    def whole(cls, grey: Grey) -> Self:
        return cls(grey, (grey.shape[0], grey.shape[1]))

    @property
    def matrix(self) -> NDArray[np.float64]:
        """Maps the image's points into the draft."""
        return np.array([[1, 0, -self.corner[0]], [0, 1, -self.corner[1]]]) / self.step


def read_grey(source: ImageSource) -> Grey:
    """An image as it is displayed (EXIF orientation applied), in grey.

    Colour becomes luma and alpha is ignored. Images deeper than 8 bits keep their depth. The
    result may share memory with the input, and must not be written to.
    """
    return read_reduced(source, math.inf).grey


def read_reduced(source: ImageSource, enough: float = _ENOUGH) -> ReducedImage:
    """As `read_grey`, but a large JPEG is decoded small, with a side still `enough` pixels long."""
    name = describe(source)
    if isinstance(source, np.ndarray):
        return ReducedImage.whole(to_grey(source, name))
    if isinstance(source, Image.Image):
        with decoding(name):
            check_size(*source.size, name)
            return ReducedImage.whole(grey_of(ImageOps.exif_transpose(source), name))
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(io.BytesIO(source), name, enough)
    if isinstance(source, str | os.PathLike):
        if Path(source).is_dir():
            raise InvalidImage(f"{name} is a folder, not an image.")
        with Path(source).open("rb") as file:
            return _from_file(file, name, enough)
    raise TypeError(
        f"Expected a path, bytes, a NumPy array or a PIL image, not {type(source).__name__}."
    )


def is_plain(path: Path) -> bool:
    """Whether any program would read an image as we do: it is a common kind, and lies upright."""
    with path.open("rb") as file, decoding(describe(path)):
        if open_tiff(file, describe(path)):
            return False
        picture = open_picture(file, describe(path))
        return (
            Image.registered_extensions().get(path.suffix.lower()) == picture.format
            and picture.format in ("JPEG", "PNG", "BMP")
            and picture.mode in ("L", "RGB")
            and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
        )


def read_raw(path: str | os.PathLike[str]) -> tuple[NDArray[Any], dict[Any, Any]]:
    """An image file's stored values (a palette's indices, not its colours), and its text fields."""
    with Path(path).open("rb") as file, decoding(describe(path)):
        if tiff := open_tiff(file, describe(path)):
            return tiff.stored_values(), {}
        picture = open_picture(file, describe(path))
        return np.asarray(picture), picture.info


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


@contextmanager
def _quiet() -> Iterator[None]:
    """Pillow warns from 89 megapixels, below our own limit, and about tags that we do not use."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        yield


def open_tiff(file: BinaryIO, name: str) -> "Tiff | None":
    """The file as a TIFF, or None if it is none."""
    start = file.read(4)
    file.seek(0)
    if start not in _TIFF_STARTS:
        return None
    from iriskit.io.tiff import Tiff  # tifffile is slow to import

    return Tiff(file, name)


def open_picture(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    """An image of which only the header has been read."""
    if not (start := file.read(12)):
        raise InvalidImage(f"{name} is empty.")
    formats = _heif_format(name) if start[4:] in _HEIF_BRANDS else FORMATS
    with _quiet():
        picture = Image.open(file, formats=formats)
    check_size(*picture.size, name)
    return picture


def _heif_format(name: str) -> tuple[str]:
    try:
        import pillow_heif
    except ModuleNotFoundError:
        raise InvalidImage(f"{name} is a HEIC image, which {needs_extra('heic')}") from None
    if "HEIF" not in Image.OPEN:
        pillow_heif.register_heif_opener()
    return ("HEIF",)


def _from_file(file: BinaryIO, name: str, enough: float) -> ReducedImage:
    with decoding(name):
        if tiff := open_tiff(file, name):
            grey, _ = next(tiff.greys())
            return ReducedImage.whole(grey)
        picture = open_picture(file, name)
        # Pillow cuts deep colour to 8 bits, which leaves 12-bit data 16 levels.
        may_be_deep = picture.format in ("PPM", "JPEG2000") or ";16" in str(picture.tile)
        if picture.mode in ("RGB", "RGBA") and may_be_deep:
            return ReducedImage.whole(to_grey(_deep_colour(file, picture.format), name))
        return _drafted(picture, name, enough)


def _drafted(picture: Image.Image, name: str, enough: float) -> ReducedImage:
    width, height = picture.size
    wanted = max(1, int(max(width, height) / enough))
    # A JPEG stores luma, so its colour need not be decoded. Other formats ignore this.
    drafted = picture.draft("L", (max(1, width // wanted), max(1, height // wanted)))
    step = round(width / drafted[1][2]) if drafted else 1
    turn = picture.getexif().get(ExifTags.Base.Orientation) if step > 1 else None
    ImageOps.exif_transpose(picture, in_place=True)
    grey = grey_of(picture, name)
    if step == 1:
        return ReducedImage.whole(grey)
    width, height = (height, width) if turn in (5, 6, 7, 8) else (width, height)
    # The last row and column may stand for fewer pixels, and turning can make them the first.
    x = (step - 1) / 2 - (-width % step if turn in (2, 3, 6, 7) else 0)
    y = (step - 1) / 2 - (-height % step if turn in (3, 4, 7, 8) else 0)
    return ReducedImage(grey, (height, width), step, (x, y))


def _deep_colour(file: BinaryIO, kind: str | None) -> NDArray[Any]:
    file.seek(0)
    content = file.read()
    if kind == "JPEG2000":  # OpenCV 4 can crash on a damaged one
        from imagecodecs import jpeg2k_decode

        return jpeg2k_decode(content)
    pixels = cv2.imdecode(
        np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    )
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels


def grey_of(picture: Image.Image, name: str) -> Grey:
    if picture.mode == "LAB":
        picture = picture.getchannel("L")
    elif picture.mode == "P":
        picture = picture.convert("RGBA")  # a palette may hold transparency
    is_grey = picture.mode in ("L", "F") or picture.mode.startswith("I")
    return to_grey(np.asarray(picture if is_grey else picture.convert("L")), name)
