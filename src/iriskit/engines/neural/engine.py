"""Find an eye by looking at the whole frame, and then closer until the iris fills the view."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from iriskit.engines.neural.convex import ConvexPlugin
from iriskit.engines.neural.network import Look, Network, sigmoid
from iriskit.engines.neural.reading import fit_disc, read_eye
from iriskit.eye import Eye
from iriskit.geometry.pieces import strongest_pieces
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.image import Grey

MIN_CONFIDENCE = 0.5
_LEADS = 3  # places to look at more closely
_LEAD_PROBABILITY = 0.2
_CLOSER_LOOKS = 3
_LONGEST_ZOOM = 3.6  # from the overview to the close look, without one in between
_NOTICED = 24  # an iris so many pixels across in a view is noticed reliably
_SMALLEST_SOUGHT, _WIDEST_FRAME = 40, 20  # search for an iris from 40 pixels, or 1/20 of the frame
_SMALLEST_RADIUS = 6  # pixels of the image; enlarged further, any dark speck passes for an iris
# The network is trained on close looks that are off by about this much in scale and place.
_SCALE_SLACK, _CENTRE_SLACK = 0.14, 0.25


class NeuralEngine:
    def __init__(self, model: Path, convex: bool | Literal["all"], threads: int | None) -> None:
        self._convex = ConvexPlugin(threads, eyeball=convex == "all") if convex else None
        self._network = Network(model, threads)
        self._shape = self._network.info.input_shape
        self._radius = self._network.info.iris_radius

    def __call__(self, grey: Grey) -> Eye | None:
        """The eye that stands out most, or None."""
        for view in _search(Box.of(grey.shape), self._shape):
            overview = self._network.look(grey, view)
            for lead in _leads(overview):
                eye = self._follow(grey, overview, lead)
                if eye and eye.confidence >= MIN_CONFIDENCE:
                    return eye
        return None

    def _follow(self, grey: Grey, overview: Look, lead: Ellipse) -> Eye | None:
        looks, limbus = [overview], fit_disc(overview, "limbus", near=lead) or lead
        for _ in range(_CLOSER_LOOKS):
            if self._is_close(looks[-1], limbus):
                break
            scale = self._radius / limbus.radius
            if len(looks) == 1 and scale > _LONGEST_ZOOM * 2 * overview.view.scale:
                scale /= 2  # the close look misses the eye's corners, and the overview blurs them
            looks.append(self._network.look(grey, View.on(limbus.centre, scale, self._shape)))
            found = fit_disc(looks[-1], "limbus", near=limbus)
            if found is None:
                return None
            limbus = found
        if limbus.radius < _SMALLEST_RADIUS or not self._is_close(looks[-1], limbus, leeway=2):
            return None
        return read_eye(looks, limbus, (grey.shape[0], grey.shape[1]), self._convex)

    def _is_close(self, look: Look, limbus: Ellipse, leeway: float = 1) -> bool:
        seen = limbus.transformed(look.view.matrix)
        height, width = look.view.shape
        off_centre = math.dist(seen.centre, ((width - 1) / 2, (height - 1) / 2)) / seen.radius
        off_scale = abs(math.log(2 * seen.radius / self._radius))  # the maps are half size
        return off_scale < leeway * _SCALE_SLACK and off_centre < leeway * _CENTRE_SLACK


def _search(frame: Box, shape: tuple[int, int]) -> Iterator[View]:
    """The whole frame, and then overlapping parts of it in which a small iris would show."""
    whole = View.fitting(frame, shape)
    yield whole
    scale = _NOTICED / max(_SMALLEST_SOUGHT, max(frame.shape) / _WIDEST_FRAME)
    if scale < 1.4 * whole.scale:
        return

    def centres(length: int, seen: int) -> list[float]:
        spare = max(0, length - seen / scale)
        count = 1 + math.ceil(spare * scale / (seen - 2 * _NOTICED))
        return (np.linspace(0, spare, count) + (length - spare) / 2).tolist()

    for y, x in itertools.product(*map(centres, frame.shape, shape)):
        yield View.on((x, y), scale, shape)


def _leads(look: Look) -> list[Ellipse]:
    """Circles around whatever might be an iris, the likeliest first."""
    visible = sigmoid(look.maps["opening"]) * sigmoid(look.maps["limbus"]) * look.inside
    circles = []
    for piece in strongest_pieces(visible > _LEAD_PROBABILITY, visible**4, _LEADS):
        (x, y), radius = cv2.minEnclosingCircle(np.argwhere(piece)[:, ::-1].astype(np.float32))
        circles.append(Ellipse(x, y, radius + 0.5, radius + 0.5).transformed(look.view.inverse))
    return circles
