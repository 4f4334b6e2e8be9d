"""Where to look for eyes in a frame, and what in a look deserves a closer one."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from iriskit.geometry.pieces import outlines, piece_over
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.models.weights import ModelInfo
from iriskit.segmentation.neural.network import Prediction

NOTICED = 24  # an iris so many pixels across in a view is noticed reliably
_SMALLEST_SOUGHT, _WIDEST_FRAME = 40, 20  # search for an iris from 40 pixels, or 1/20 of the frame
_STRIDE, _NARROWEST = 16, 64  # of the network's input
_LEADS = 8  # places in one look
_LEAD_LOGIT = -1.2


def overview(frame: Box, info: ModelInfo) -> View:
    """The whole frame. A network that takes any size gets its few pixels in the frame's shape."""
    if info.overview_shape is None:
        return View.fitting(frame, info.input_shape)
    pixels = math.prod(info.overview_shape)
    height = math.sqrt(pixels * frame.shape[0] / frame.shape[1])
    height = min(max(height, _NARROWEST), pixels / _NARROWEST)
    rows, columns = (_STRIDE * round(side / _STRIDE) for side in (height, pixels / height))
    return View.fitting(frame, (rows, columns))


def tiles(frame: Box, shape: tuple[int, int], diameter: float | None) -> Iterator[View]:
    """Overlapping parts of the frame in which an iris of this size shows, or else the smallest."""
    smallest = max(_SMALLEST_SOUGHT, max(frame.shape) / _WIDEST_FRAME)
    scale = NOTICED / max(smallest, diameter or 0)
    if scale <= (whole := View.fitting(frame, shape)).scale:
        yield whole
        return

    def centres(length: int, seen: int) -> list[float]:
        spare = max(0, length - seen / scale)
        count = 1 + math.ceil(spare * scale / (seen - 2 * NOTICED))
        return (np.linspace(0, spare, count) + (length - spare) / 2).tolist()

    for y, x in itertools.product(*map(centres, frame.shape, shape)):
        yield View.on((x, y), scale, shape)


def leads(look: Prediction) -> list[Ellipse]:
    """Circles around whatever might be an iris, the likeliest first."""
    discs = look.maps["limbus"]
    visible = np.minimum(look.maps["opening"], discs)

    def strength(outline: Any) -> float:
        return float(np.maximum(visible[Box.of_pixels(outline).slices] - _LEAD_LOGIT, 0).sum())

    pieces, circles = outlines((visible > _LEAD_LOGIT) & look.inside), []
    for outline in sorted(pieces, key=strength, reverse=True)[:_LEADS]:
        # A disc that the network is sure of is measured at its edge, also under the lids.
        disc = piece_over((discs > 0) & look.inside, Box.of_pixels(outline))
        (x, y), radius = cv2.minEnclosingCircle(outline if disc is None else outlines(disc)[0])
        circles.append(Ellipse(x, y, radius + 0.25, radius + 0.25).transformed(look.view.inverse))
    return circles
