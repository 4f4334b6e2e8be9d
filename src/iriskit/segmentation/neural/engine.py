"""Find eyes by looking at the whole frame, and then closer until an iris fills the view."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from iriskit.eye import Eye, is_another
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation.neural import search
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.network import Network, Prediction
from iriskit.segmentation.neural.reading import confidence, fit_disc, read_eye

MIN_CONFIDENCE = 0.6
_BEYOND_DOUBT = 0.8
_SECOND_ZOOM, _SECOND_CONFIDENCE = 0.6, 0.45  # of the look that checks a doubtful eye
_SMALLEST_DOUBTFUL = 14  # radius in pixels; many a small thing looks somewhat like an eye
_FALSE_LEADS = 3  # in one look, before the rest are given up
_CLOSER_LOOKS = 3
_LONGEST_ZOOM = 5  # from the overview to the close look, without one in between
_SMALLEST_RADIUS = 6  # pixels of the image; enlarged further, any dark speck passes for an iris
# The network is trained on close looks that are off by about this much in scale and place.
_SCALE_SLACK, _CENTRE_SLACK = 0.14, 0.25


class NeuralEngine:
    def __init__(
        self, model: Path, convex: bool | Literal["all"], threads: int | None, device: str = "cpu"
    ) -> None:
        self._convex = ConvexPlugin(threads, eyeball=convex == "all") if convex else None
        self._network = Network(model, threads, device)
        self._shape = self._network.info.input_shape
        self._radius = self._network.info.iris_radius

    def __call__(
        self, grey: Grey, known: Sequence[Eye] = (), expected: float | None = None
    ) -> list[Eye]:
        """Every eye in the image but those `known`. An `expected` diameter shortens the search."""
        frame, eyes = Box.of(grey.shape), list(known)
        whole = search.overview(frame, self._network.info)
        self._scan(grey, whole, eyes)
        diameter = max((2 * eye.limbus.radius for eye in eyes), default=expected)
        # An iris that was found by luck may have a twin that was not.
        if diameter is None or diameter * whole.scale < search.NOTICED:
            for view in search.tiles(frame, self._shape, diameter):
                if view.scale > 1.3 * whole.scale:
                    self._scan(grey, view, eyes)
        # Beside a sure eye, a doubtful one of less than half its size is mostly that eye's corner.
        sure = max(
            (eye.limbus.radius for eye in eyes if eye.confidence >= _BEYOND_DOUBT), default=0
        )
        return [
            eye
            for eye in eyes[len(known) :]
            if eye.confidence >= _BEYOND_DOUBT or 2 * eye.limbus.radius > sure
        ]

    def track(self, grey: Grey, last: Ellipse) -> Eye | None:
        """The eye about where a limbus was in an earlier frame, from close looks alone."""
        eye = self._follow(grey, None, last)
        return eye if eye and self._is_believed(grey, eye) else None

    def _scan(self, grey: Grey, view: View, eyes: list[Eye]) -> None:
        """Add the eyes in a view to those that are known."""
        look, misses = self._network.look(grey, view), 0
        for lead in search.leads(look):
            if misses < _FALSE_LEADS and is_another(lead, eyes):
                eye = self._follow(grey, look, lead)
                if eye and is_another(eye.limbus, eyes) and self._is_believed(grey, eye):
                    eyes.append(eye)
                else:
                    misses += 1

    def _follow(self, grey: Grey, overview: Prediction | None, lead: Ellipse) -> Eye | None:
        looks, limbus = [overview] if overview else [], lead
        for _ in range(_CLOSER_LOOKS):
            scale = self._radius / limbus.radius
            if overview and len(looks) == 1 and scale > _LONGEST_ZOOM * 2 * overview.view.scale:
                scale /= 2  # the close look misses the eye's corners, and the overview blurs them
            looks.append(self._network.look(grey, View.on(limbus.centre, scale, self._shape)))
            found = fit_disc(looks[-1], "limbus", near=limbus)
            if found is None:
                return None
            limbus = found
            if self._is_close(looks[-1], limbus):
                break
        if limbus.radius < _SMALLEST_RADIUS or not self._is_close(looks[-1], limbus, leeway=2):
            return None
        if overview is None:
            return read_eye(looks[-1:], limbus, grey, self._convex, steady=True)
        return read_eye(looks, limbus, grey, self._convex)

    def _is_believed(self, grey: Grey, eye: Eye) -> bool:
        """A doubtful eye must also show mirrored and from further off, as few other things do."""
        if eye.confidence >= _BEYOND_DOUBT:
            return True
        if eye.confidence < MIN_CONFIDENCE or eye.limbus.radius < _SMALLEST_DOUBTFUL:
            return False
        view = View.on(
            eye.limbus.centre, _SECOND_ZOOM * self._radius / eye.limbus.radius, self._shape
        )
        look = self._network.look(grey, view.mirrored())
        return confidence(look, eye.pupil, eye.limbus) >= _SECOND_CONFIDENCE

    def _is_close(self, look: Prediction, limbus: Ellipse, leeway: float = 1) -> bool:
        seen = limbus.transformed(look.view.matrix)
        height, width = look.view.shape
        off_centre = math.dist(seen.centre, ((width - 1) / 2, (height - 1) / 2)) / seen.radius
        off_scale = abs(math.log(2 * seen.radius / self._radius))  # the maps are half size
        return off_scale < leeway * _SCALE_SLACK and off_centre < leeway * _CENTRE_SLACK
