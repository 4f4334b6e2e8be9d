"""Blend the channels of a TIFF into one grey picture, unless they are frames in disguise."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage
from iriskit.io.pixels import Grey, to_grey

# All by trial. They take 1 of 2,446 colour photographs of eyes for frames, and catch four in
# five pairs of real frames between which the pupil moved by over half its radius.
_MIN_SIDE = 32  # pixels; a smaller picture shows nothing plainly
_WORKING_SIDE = 128  # pixels of the longer side, when channels are compared
_DARK = 0.25  # brightness, where a channel's darkest spot has 0 and its median 1
_BRIGHTER = 0.35  # on the same scale
_MIN_AREA = 0.001  # share of the picture
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)  # at which exposures are compared
_SAME_EXPOSURE = 0.05  # their mean difference, as a share of their range


def blend(channels: Sequence[Grey], name: str) -> Grey:
    """Three channels count as red, green and blue. Any other number is averaged."""
    first, *others = channels
    if not others:
        return first
    # Told nothing else, tifffile saves a stack of up to four frames just as it does channels.
    if any(_has_moved(first, other) for other in others):
        raise InvalidImage(
            f"{name} has {len(channels)} channels that show the eye in different places, as frames "
            "do. Save it with a time axis (with tifffile: metadata={'axes': 'TYX'}), or save "
            "one channel."
        )
    if len(channels) == 3:
        return to_grey(np.dstack(channels), name)
    return np.asarray(np.mean(channels, axis=0), np.float32)


def _has_moved(first: Grey, second: Grey) -> bool:
    """Whether two pictures are exposed alike, and each has a dark spot where the other has none.

    Colours differ in exposure, and share their dark pupil. A pupil that moves does the opposite.
    """
    if min(first.shape) < _MIN_SIDE or not _are_exposed_alike(first, second):
        return False
    before = _brightness(first)
    after = _brightness(second)
    left_behind = (before < _DARK) & (after > before + _BRIGHTER)
    moved_into = (after < _DARK) & (before > after + _BRIGHTER)
    return bool(min(left_behind.mean(), moved_into.mean()) > _MIN_AREA)


def _are_exposed_alike(first: Grey, second: Grey) -> bool:
    step = max(1, max(first.shape) // _WORKING_SIDE)
    first_levels = np.quantile(first[::step, ::step], _QUANTILES)
    second_levels = np.quantile(second[::step, ::step], _QUANTILES)
    difference = np.abs(first_levels - second_levels).mean()
    return bool(difference <= _SAME_EXPOSURE * np.ptp(first_levels))


def _brightness(grey: Grey) -> NDArray[np.float32]:
    """A small, smooth copy of a picture, whose darkest spot is 0 and whose median is 1."""
    height, width = grey.shape
    scale = min(1, _WORKING_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    smooth = cv2.blur(small, (3, 3))
    above_darkest = smooth - smooth.min()
    return np.asarray(above_darkest / (np.median(above_darkest) or 1), np.float32)
