"""Take out what repeats across a picture: banding, moiré, interlacing, a screen's grid.

Such a pattern is the camera's, and two strangers would share it. It stands in the spectrum as
narrow peaks, which no iris has.
"""

import functools

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats

# These values were chosen by trial, on `train` and `val`, for an iris 96 pixels in radius.
_DETAIL_SIGMA = 10.0  # pixels; slower changes are lighting
_CLIP = 4.0  # times the usual detail; the pupil's edge and glints would drown a faint pattern
_TAPER = 24  # pixels at the border, over which the picture fades out
_NEIGHBOURHOOD = 15  # frequencies across, against which one is judged
_PEAK = 6.0  # times the geometric mean of its neighbours, which chance does not reach
_SKIRT = 5  # frequencies across, over which a peak spreads


def without_camera_pattern(picture: Floats) -> Floats:
    """The picture less its periodic patterns. Near the border, some of them remains."""
    detail = picture - cv2.stackBlur(picture, (round(4 * _DETAIL_SIGMA) + 1,) * 2)
    limit = _CLIP * float(np.median(np.abs(detail[::4, ::4])))
    faded = np.clip(detail, -limit, limit) * _taper(picture.shape)
    spectrum = cv2.dft(faded, flags=cv2.DFT_COMPLEX_OUTPUT)
    strength = np.fft.fftshift(cv2.magnitude(spectrum[..., 0], spectrum[..., 1]))
    strength += np.float32(1e-6 * limit + 1e-30)
    usual = np.exp(cv2.blur(np.log(strength), (_NEIGHBOURHOOD, _NEIGHBOURHOOD)))
    is_peak = strength > _PEAK * usual
    if not is_peak.any():
        return picture
    near_peak = cv2.dilate(is_peak.view(np.uint8), np.ones((_SKIRT, _SKIRT), np.uint8))
    excess = near_peak * np.maximum(1 - np.square(usual / strength), 0)
    spectrum *= np.fft.ifftshift(excess)[..., None]
    return picture - cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)


@functools.cache
def _taper(shape: tuple[int, ...]) -> Floats:
    """A Tukey window, without which the border would smear every peak."""
    inward = [np.minimum(np.arange(side), np.arange(side)[::-1]) for side in shape]
    down, across = (np.sin(np.pi / 2 * np.minimum(steps / _TAPER, 1)) ** 2 for steps in inward)
    return np.outer(down, across).astype(np.float32)
