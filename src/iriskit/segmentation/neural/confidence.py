"""The neural engine's confidence in an eye."""

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.segmentation.neural.network import Prediction, sigmoid

_MARGIN = 3  # pixels of a map around the outer outline, which hold the soft edge of its disc


def expected_iou(prediction: Prediction, pupil: Ellipse | None, limbus: Ellipse | None) -> float:
    """The IoU that the iris mask would have, were the network's probabilities the truth.

    Without a limbus it is that of the pupil's mask.
    """
    name = "limbus" if limbus else "pupil"
    outer = limbus or pupil
    assert outer is not None
    outer = outer.transformed(prediction.view.matrix)
    box = outer.bounds.grown(_MARGIN).within(Box.of(prediction.view.shape))
    inside = prediction.inside[box.slices]
    logits = [prediction.maps[plane][box.slices] for plane in ("opening", name, "pupil")]
    in_opening, in_outer, in_pupil = sigmoid(np.array(logits))

    probability = in_opening * in_outer * inside
    mask = outer.raster(box) & (in_opening > 0.5) & inside
    if limbus and pupil:
        probability *= 1 - in_pupil
        mask &= ~pupil.transformed(prediction.view.matrix).raster(box)
    intersection = float(np.vdot(probability, mask))
    union = float(probability.sum()) + np.count_nonzero(mask) - intersection
    return intersection / (union + 1e-9)
