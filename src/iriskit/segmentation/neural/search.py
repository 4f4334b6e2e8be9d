"""Which views of a frame to search for eyes. Values are by trial."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.models.weights import ModelInfo

_NETWORK_STRIDE = 16  # pixels; each side of the network's input is a multiple of it
_MIN_INPUT_SIDE = 64  # pixels
_MAX_ZOOM_STEP = 2.1  # from one level of the search to the next
_MIN_ZOOM_STEP = 1.3  # a level that enlarges less shows nothing new
_TILE_OVERLAP = 48  # pixels of a view, so that some tile holds the whole eye
_LARGE_TILE = (384, 512)  # for a network that takes any size; it wastes less on the overlap
_TWIN_RADIUS = 5.5  # pixels of the iris in the view that holds the face's other eye, wherever it is
_TWIN_SHAPE = (128, 176)  # of that view: 16 iris radii to each side


class Reach(NamedTuple):
    """How small an iris a network finds, by its diameter."""

    noticed: float  # pixels of a view, at which it is reliably noticed
    smallest: float  # pixels of the image; nothing smaller is searched for
    frame_to_iris: float  # nor anything of which more fit along the frame's longer side

    @classmethod
    def of(cls, info: ModelInfo) -> "Reach":
        if info.has_sightings:
            return cls(noticed=6, smallest=8, frame_to_iris=192)
        return cls(noticed=24, smallest=40, frame_to_iris=20)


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


def _up_to_stride(side: float) -> int:
    return _NETWORK_STRIDE * math.ceil(side / _NETWORK_STRIDE)


def far_shape(info: ModelInfo) -> tuple[int, int]:
    """The input of a far look."""
    height, width = info.input_shape
    return _up_to_stride(height / 2), _up_to_stride(width / 2)


def finer_scales(frame: Box, info: ModelInfo, start: float, diameter: float | None) -> list[float]:
    """The scales after `start`, up to that at which this iris is noticed, or else the smallest."""
    reach = Reach.of(info)
    smallest = max(reach.smallest, max(frame.shape) / reach.frame_to_iris)
    finest = reach.noticed / max(smallest, diameter or 0)
    if finest < _MIN_ZOOM_STEP * start:
        return []
    if not info.has_sightings:
        return [finest]
    steps = math.ceil(math.log(finest / start, _MAX_ZOOM_STEP))
    return np.geomspace(start, finest, steps + 1)[1:].tolist()


def tiles(frame: Box, info: ModelInfo, scale: float) -> Iterator[View]:
    """Overlapping views that cover the frame at this scale."""
    takes_any_size = info.has_sightings and info.overview_shape is not None
    largest = _LARGE_TILE if takes_any_size else info.input_shape
    sides = []
    centres = []
    for frame_side, side in zip(frame.shape, largest, strict=True):
        length = frame_side * scale
        count = max(math.ceil((length - _TILE_OVERLAP) / (side - _TILE_OVERLAP)), 1)
        if takes_any_size:
            side = _up_to_stride((length + (count - 1) * _TILE_OVERLAP) / count)
            side = max(side, _MIN_INPUT_SIDE)
        travel = max(0, frame_side - side / scale)
        sides.append(side)
        centres.append(np.linspace(0, travel, count) + (frame_side - 1 - travel) / 2)
    for y in centres[0]:
        for x in centres[1]:
            yield View.on((x, y), scale, (sides[0], sides[1]))


def around(place: Ellipse, info: ModelInfo) -> View:
    """The part of a face in which an eye's twin lies."""
    shape = _TWIN_SHAPE if info.overview_shape else info.input_shape
    return View.on(place.centre, _TWIN_RADIUS / place.radius, shape)
