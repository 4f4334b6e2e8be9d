"""Write arrays as image files."""

import io
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from iriskit.io.atomic import write_whole

_PICTURES: dict[str, tuple[str, dict[str, Any]]] = {
    ".jpg": ("JPEG", {"quality": 92, "subsampling": 0}),
    ".png": ("PNG", {"compress_level": 3}),
    ".bmp": ("BMP", {}),
}


def picture_bytes(pixels: NDArray[Any], suffix: str) -> bytes:
    """A grey, RGB or boolean array as a JPEG, BMP or PNG file."""
    kind, options = _PICTURES[suffix]
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def write_picture(path: Path, pixels: NDArray[Any], *, private: bool = False) -> None:
    write_whole(path, picture_bytes(pixels, path.suffix), private=private)
