"""Widen a close prediction, which misses the eye's corners, with one from further off."""

import functools

import numpy as np

from iriskit.geometry.shapes import Box, Floats
from iriskit.geometry.view import View
from iriskit.segmentation.neural.network import Prediction

_MERGED_MAPS = ("opening", "eyelashes", "reflections")  # those that reach beyond the iris
_FEATHER = 6  # pixels of a map, over which the close prediction takes over; by trial
_MAX_WIDER_SCALE = 0.7  # relative to the close view; a view that enlarges more is itself close


def merge_predictions(predictions: list[Prediction], image_shape: tuple[int, int]) -> Prediction:
    """The last prediction, widened with an earlier one until it holds the whole eye.

    Its maps are new arrays, which the caller may change.
    """
    close = predictions[-1]
    if len(predictions) == 1:
        copies = {name: close.maps[name].copy() for name in _MERGED_MAPS}
        return Prediction(close.view, close.inside, copies)

    close_box = Box.of(close.view.shape)
    eye_box = _box_of_whole_eye(close.view, image_shape)
    view = close.view.part(eye_box)
    wider = _closest_wider(predictions, view)
    shared = close_box.within(eye_box)
    in_close = shared.slices
    in_merged = shared.relative_to(eye_box).slices
    share_of_close = _feather(close_box.shape)[in_close]
    maps = {}
    for name in _MERGED_MAPS:
        logits = wider.view.paste(wider.maps[name], view)
        logits[in_merged] += (close.maps[name][in_close] - logits[in_merged]) * share_of_close
        maps[name] = logits
    return Prediction(view, view.inside(image_shape), maps)


def _box_of_whole_eye(close: View, image_shape: tuple[int, int]) -> Box:
    """In a close view's pixels: twice its width and 1.5 times its height, cut by the frame."""
    height, width = close.shape
    box = Box(-width // 2, -height // 4, width + width // 2, height + height // 4)
    frame = View(close.inverse, image_shape).footprint
    return box.within(frame.grown(2))


def _closest_wider(predictions: list[Prediction], view: View) -> Prediction:
    for prediction in reversed(predictions):
        if prediction.view.scale < _MAX_WIDER_SCALE * view.scale:
            return prediction
    return predictions[0]


@functools.cache
def _feather(shape: tuple[int, int]) -> Floats:
    """Weights that rise from 0 on the border to 1."""
    height, width = shape
    x, y = Box.of(shape).grid()
    from_border = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    return np.minimum(from_border / _FEATHER, 1)
