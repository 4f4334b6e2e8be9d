"""Take an iris's texture out of a picture, and leave its edges where they are.

Nothing here knows where the iris is. So no edge is drawn along an outline that may be wrong, and an
iris that was missed is hidden as well as one that was found. Blur alone is not enough: an iris 32
pixels across still names its owner. The constants were set by trial, on `val` images, with the
attack of `make bench-thumbnails`.
"""

import hashlib

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Floats

_MEDIAN_SIZE = 5  # pixels; the largest that OpenCV has a fast path for
_FINE_PASSES = 2
_COARSE_PASSES = 12  # at half the resolution
_GRAIN_WEIGHTS = {3: 0.7, 6: 1.0, 12: 0.8}  # by the size of a grain, in pixels
# A small part of an image may show a much larger iris than was found, as when its pupil was taken
# for it. That takes more grain to hide, though more grain also hides a faint limbus.
_ZOOMS = 0.8, 1.8
_GRAIN_AT_ZOOMS = 4.5, 11.0  # grey levels
_STRONG_DETAIL_AT_ZOOMS = 28, 50  # grey levels; detail fades in between this and twice this


def without_texture(picture: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
    """The picture smoothed, and under random grain.

    `zoom` is how many times the picture's height fits into the whole image's shorter side.
    """
    fine = _median(picture, _FINE_PASSES)
    halved = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coarse = _enlarged(_median(halved, _COARSE_PASSES), picture.shape)
    detail = fine - coarse
    least_contrast = float(np.interp(zoom, _ZOOMS, _STRONG_DETAIL_AT_ZOOMS))
    # So many medians shrink a pupil, which would make a right outline look wrong.
    strong_detail = detail * np.clip(np.abs(detail) / least_contrast - 1, 0, 1)
    spread = float(np.interp(zoom, _ZOOMS, _GRAIN_AT_ZOOMS))
    grainy = coarse + strong_detail + spread * _grain(picture)
    return np.asarray(np.clip(grainy, 0, 255), np.uint8)


def _median(picture: NDArray[np.generic], passes: int) -> NDArray[np.uint8]:
    filtered = np.asarray(picture, np.uint8)
    for _ in range(passes):
        filtered = np.asarray(cv2.medianBlur(filtered, _MEDIAN_SIZE), np.uint8)
    return filtered


def _grain(picture: NDArray[np.uint8]) -> Floats:
    """Seeded by the picture: each run gives the same, but it takes the image to subtract it."""
    seed = hashlib.sha256(picture.tobytes()).digest()
    rng = np.random.default_rng(int.from_bytes(seed))
    height, width = picture.shape
    grain = np.zeros(picture.shape, np.float32)
    for size, weight in _GRAIN_WEIGHTS.items():
        noise = rng.standard_normal((height // size, width // size), np.float32)
        grain += weight * _enlarged(noise, picture.shape)
    return grain


def _enlarged(picture: NDArray[np.generic], shape: tuple[int, ...]) -> Floats:
    enlarged = cv2.resize(picture.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(enlarged, np.float32)
