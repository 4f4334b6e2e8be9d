"""Write arrays as image files."""

import io
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from iriskit.io.atomic import write_whole

# Pillow's format and options for each suffix. A JPEG keeps its colour at full resolution, for thin
# outlines. A PNG is compressed less than by default (6), which is quicker.
_FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    ".jpg": ("JPEG", {"quality": 92, "subsampling": 0}),
    ".png": ("PNG", {"compress_level": 3}),
    ".bmp": ("BMP", {}),
}


def picture_bytes(pixels: NDArray[Any], suffix: str) -> bytes:
    """A grey, RGB or boolean array as a JPEG, BMP or PNG file."""
    file_format, options = _FORMATS[suffix]
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format, **options)
    return file.getvalue()


def write_picture(path: Path, pixels: NDArray[Any], *, private: bool = False) -> None:
    """Write the format that the suffix names. Only its owner can read a `private` file."""
    write_whole(path, picture_bytes(pixels, path.suffix), private=private)
