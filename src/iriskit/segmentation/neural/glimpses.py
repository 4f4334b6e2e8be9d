"""What a prediction says about the eyes in its view, before any outline is fitted.

Values are by trial.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from iriskit.geometry.pieces import Contour, outlines, piece_over
from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.models.weights import CELL, SIGHTINGS
from iriskit.segmentation.neural.network import Prediction, sigmoid

_MAX_GLIMPSES = 12  # in one view
_MIN_LOGIT = -2.2  # a probability of 0.1 that a cell holds an eye
_MIN_DISC_LOGIT = -1.2  # a probability of 0.23 that a pixel shows an iris or a pupil
_SAME_EYE_WITHIN = 2.0  # iris radii
_PIXELS_TO_CELL = CELL // 2  # of a prediction's maps
_LOG_RADIUS = SIGHTINGS.index("log_radius")
_CERTAIN = 20.0  # as a logit


@dataclass(frozen=True)
class Glimpse:
    """Something that may be an eye. All but `place` are logits, named as in `SIGHTINGS`.

    A network without sightings takes whatever has a disc for an open eye with both parts.
    """

    place: Ellipse  # a circle of about the iris's size, in the image
    open: float = _CERTAIN
    shut: float = -_CERTAIN
    pupil_shows: float = _CERTAIN
    limbus_shows: float = _CERTAIN
    left: float = 0.0

    @property
    def is_shut(self) -> bool:
        return self.shut > self.open

    @property
    def logit(self) -> float:
        """That there is an eye, in its likelier state."""
        return max(self.open, self.shut)


def glimpses(prediction: Prediction) -> Iterator[Glimpse]:
    """Whatever might be an eye, the likeliest first."""
    if prediction.sightings is None:
        return _glimpses_of_discs(prediction)
    return _glimpses_of_sightings(prediction, prediction.sightings)


def glimpse_near(prediction: Prediction, place: Ellipse) -> Glimpse | None:
    """The likeliest eye about there."""
    if prediction.sightings is None:
        return Glimpse(place)
    for glimpse in glimpses(prediction):
        radius = max(place.radius, glimpse.place.radius)
        if math.dist(place.centre, glimpse.place.centre) < _SAME_EYE_WITHIN * radius:
            return glimpse
    return None


def _glimpses_of_sightings(prediction: Prediction, sightings: Floats) -> Iterator[Glimpse]:
    """Each peak in turn, read as the mean over its cells."""
    logits = np.maximum(sightings[0], sightings[1])
    cells = Box.of(logits.shape)
    for _ in range(_MAX_GLIMPSES):
        _, peak, _, (column, row) = cv2.minMaxLoc(logits)
        if peak < _MIN_LOGIT:
            return
        radius = math.exp(min(sightings[_LOG_RADIUS, row, column], 5))
        peak_cell = Box(column, row, column + 1, row + 1)
        box = peak_cell.grown(math.ceil(0.8 * radius)).within(cells)
        weights = np.square(sigmoid(logits[box.slices]))
        weights /= weights.sum()
        around = sightings[:, *box.slices].reshape(len(SIGHTINGS), -1)
        *_, pupil, limbus, left, log_radius = (around @ weights.ravel()).tolist()
        is_open, is_shut = around[:2].max(axis=1).tolist()

        x = float(weights.sum(axis=0) @ np.arange(box.left, box.right))
        y = float(weights.sum(axis=1) @ np.arange(box.top, box.bottom))
        place = _circle_of_cells(prediction, x, y, math.exp(min(log_radius, 5)))
        yield Glimpse(place, is_open, is_shut, pupil, limbus, left)
        logits[peak_cell.grown(max(round(1.5 * radius), 1)).within(cells).slices] = -_CERTAIN


def _circle_of_cells(prediction: Prediction, x: float, y: float, radius: float) -> Ellipse:
    """A circle that is measured in cells, in the image."""
    middle = (_PIXELS_TO_CELL - 1) / 2
    radius *= _PIXELS_TO_CELL
    circle = Ellipse(_PIXELS_TO_CELL * x + middle, _PIXELS_TO_CELL * y + middle, radius, radius)
    return circle.transformed(prediction.view.inverse)


def _glimpses_of_discs(prediction: Prediction) -> Iterator[Glimpse]:
    disc_logits = prediction.maps["limbus"]
    visible_logits = np.minimum(prediction.maps["opening"], disc_logits)

    def strength(contour: Contour) -> float:
        logits = visible_logits[Box.of_pixels(contour).slices]
        return float(np.maximum(logits - _MIN_DISC_LOGIT, 0).sum())

    contours = outlines((visible_logits > _MIN_DISC_LOGIT) & prediction.inside)
    sure_discs = (disc_logits > 0) & prediction.inside
    for contour in sorted(contours, key=strength, reverse=True)[:_MAX_GLIMPSES]:
        # A disc that the network is sure of is measured at its edge, also under the lids.
        disc = piece_over(sure_discs, Box.of_pixels(contour))
        (x, y), radius = cv2.minEnclosingCircle(contour if disc is None else outlines(disc)[0])
        radius += 0.25  # a contour runs through the centres of the outermost pixels
        yield Glimpse(Ellipse(x, y, radius, radius).transformed(prediction.view.inverse))
