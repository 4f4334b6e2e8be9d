"""Which views of a frame to search, and what in them may be an iris. Values are by trial."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from iriskit.geometry.pieces import Contour, outlines, piece_over
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.models.weights import ModelInfo
from iriskit.segmentation.neural.network import Prediction

NOTICED_DIAMETER = 24  # pixels of a view; the network reliably notices an iris this large
_TILE_OVERLAP = 2 * NOTICED_DIAMETER  # pixels of a view, so that some tile holds the whole eye
# The smallest iris that is searched for: the larger of these two.
_MIN_DIAMETER = 40  # pixels of the image
_MAX_FRAME_TO_IRIS = 20  # the frame's longer side, in iris diameters
_NETWORK_STRIDE = 16  # pixels; each side of the network's input is a multiple of it
_MIN_INPUT_SIDE = 64  # pixels
_MAX_CANDIDATES = 8  # in one view
_CANDIDATE_LOGIT = -1.2  # a probability of 0.23 that a pixel shows an iris or a pupil


def overview(frame: Box, info: ModelInfo) -> View:
    """The whole frame. A network that takes any size gets its few pixels in the frame's shape."""
    if info.overview_shape is None:
        return View.fitting(frame, info.input_shape)
    frame_height, frame_width = frame.shape
    pixels = math.prod(info.overview_shape)
    height = math.sqrt(pixels * frame_height / frame_width)
    height = min(max(height, _MIN_INPUT_SIDE), pixels / _MIN_INPUT_SIDE)
    width = pixels / height
    return View.fitting(frame, (_round_to_stride(height), _round_to_stride(width)))


def _round_to_stride(side: float) -> int:
    return _NETWORK_STRIDE * round(side / _NETWORK_STRIDE)


def tiles(frame: Box, shape: tuple[int, int], diameter: float | None) -> Iterator[View]:
    """Overlapping parts of the frame in which an iris of this size shows, or else the smallest."""
    smallest = max(_MIN_DIAMETER, max(frame.shape) / _MAX_FRAME_TO_IRIS)
    scale = NOTICED_DIAMETER / max(smallest, diameter or 0)
    whole = View.fitting(frame, shape)
    if scale <= whole.scale:
        yield whole
        return
    for y in _tile_centres(frame.shape[0], shape[0], scale):
        for x in _tile_centres(frame.shape[1], shape[1], scale):
            yield View.on((x, y), scale, shape)


def _tile_centres(frame_side: int, tile_side: int, scale: float) -> list[float]:
    """Along one side of the frame, in its pixels."""
    travel = max(0, frame_side - tile_side / scale)
    count = 1 + math.ceil(travel * scale / (tile_side - _TILE_OVERLAP))
    return (np.linspace(0, travel, count) + (frame_side - travel) / 2).tolist()


def candidates(prediction: Prediction) -> list[Ellipse]:
    """Circles in the image around whatever might be an iris, the likeliest first."""
    disc_logits = prediction.maps["limbus"]
    visible_logits = np.minimum(prediction.maps["opening"], disc_logits)

    def strength(contour: Contour) -> float:
        logits = visible_logits[Box.of_pixels(contour).slices]
        return float(np.maximum(logits - _CANDIDATE_LOGIT, 0).sum())

    contours = outlines((visible_logits > _CANDIDATE_LOGIT) & prediction.inside)
    sure_discs = (disc_logits > 0) & prediction.inside
    circles = []
    for contour in sorted(contours, key=strength, reverse=True)[:_MAX_CANDIDATES]:
        # A disc that the network is sure of is measured at its edge, also under the lids.
        disc = piece_over(sure_discs, Box.of_pixels(contour))
        (x, y), radius = cv2.minEnclosingCircle(contour if disc is None else outlines(disc)[0])
        radius += 0.25  # a contour runs through the centres of the outermost pixels
        circles.append(Ellipse(x, y, radius, radius).transformed(prediction.view.inverse))
    return circles
