"""Arrays of pixels: their limits, and the one place that turns colour into grey."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage

Grey: TypeAlias = NDArray[Any]  # (height, width) of uint8, uint16 or float32, on any scale

MAX_PIXELS = 120_000_000  # a phone's photograph of 108 megapixels fits
# The end of a message.
SIZE_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels. Crop it to the eye first."


def check_size(width: int, height: int, name: str) -> None:
    """Refuse an image that is past the limit, before any memory is taken for it."""
    if width * height > MAX_PIXELS:
        raise InvalidImage(f"{name} is {width} x {height} pixels; {SIZE_LIMIT}")


def to_grey(array: NDArray[Any], name: str) -> Grey:
    """The luma of a grey, RGB or RGBA array. `name` is what to call it in a message."""
    pixels = checked_pixels(array, name)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def checked_pixels(array: NDArray[Any], name: str) -> NDArray[Any]:
    """An array as `Grey`, or as three or four channels of the same types."""
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.size == 0:
        raise InvalidImage(
            f"{name} has shape {array.shape}; an image is (height, width), or (height, width, "
            "channels) with 1, 3 or 4 channels."
        )
    if array.dtype.kind not in "buif":  # boolean, unsigned, integer or floating
        raise InvalidImage(f"{name} holds {array.dtype} values, which are not grey levels.")
    check_size(array.shape[1], array.shape[0], name)
    if array.dtype not in (np.uint8, np.uint16):
        array = _to_float32(array, name)
    array = np.ascontiguousarray(array)
    return array.reshape(array.shape[:2]) if channels == 1 else array


def _to_float32(array: NDArray[Any], name: str) -> NDArray[np.float32]:
    with np.errstate(over="ignore", invalid="ignore"):
        floats = array.astype(np.float32, copy=False)
    if not np.isfinite(floats).all():
        raise InvalidImage(f"{name} holds NaN or infinite values.")
    return floats


def to_uint8(grey: Grey) -> NDArray[np.uint8]:
    """A grey image fit for display: a deep one is stretched over the 8 bits."""
    if grey.dtype == np.uint8:
        return grey
    return np.asarray(cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))
