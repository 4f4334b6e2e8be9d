"""The neural engine's confidence in an eye."""

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.segmentation.neural.network import Prediction, sigmoid

_MARGIN = 3  # pixels of a map around the limbus, which hold the soft edge of its disc


def expected_iou(prediction: Prediction, pupil: Ellipse, limbus: Ellipse) -> float:
    """The IoU that the iris mask would have, were the network's probabilities the truth."""
    pupil = pupil.transformed(prediction.view.matrix)
    limbus = limbus.transformed(prediction.view.matrix)
    box = limbus.bounds.grown(_MARGIN).within(Box.of(prediction.view.shape))
    inside = prediction.inside[box.slices]
    logits = [prediction.maps[name][box.slices] for name in ("opening", "limbus", "pupil")]
    in_opening, in_limbus, in_pupil = sigmoid(np.array(logits))

    iris_probability = in_opening * in_limbus * (1 - in_pupil) * inside
    iris_mask = limbus.raster(box) & ~pupil.raster(box) & (in_opening > 0.5) & inside
    intersection = float(np.vdot(iris_probability, iris_mask))
    union = float(iris_probability.sum()) + np.count_nonzero(iris_mask) - intersection
    return intersection / (union + 1e-9)
