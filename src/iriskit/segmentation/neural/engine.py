"""Find eyes in an overview of the frame, and zoom in on each until its iris fills the view.

Values are by trial.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from iriskit.eye import Eye, is_another_eye
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural import search
from iriskit.segmentation.neural.confidence import expected_iou
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.ellipses import fit_limbus
from iriskit.segmentation.neural.network import Network, Prediction
from iriskit.segmentation.neural.reading import read_eye

_MIN_RADIUS = 6  # pixels of the image; enlarged further, any dark speck passes for an iris
_MIN_DOUBTFUL_RADIUS = 14  # pixels of the image; many a small thing looks somewhat like an eye
_MIRRORED_ZOOM = 0.6  # of the view that checks a doubtful eye, relative to a close view
_MIN_TILE_ZOOM = 1.3  # relative to the overview; a tile that enlarges less shows nothing new
_MAX_FALSE_CANDIDATES = 3  # in one view, before the rest are given up
_MAX_ZOOM_STEPS = 3  # runs of the network for one candidate
_MAX_DIRECT_ZOOM = 5  # from the overview to the close view, without a view in between
# The network is trained on close views that are off by about this much.
_SCALE_TOLERANCE = 0.14  # the logarithm of the ratio of sizes
_CENTRE_TOLERANCE = 0.25  # iris radii


class NeuralEngine:
    """Call it with a grey image for its eyes. The options are those of `Segmenter`."""

    def __init__(
        self, model: Path, convex: bool | Literal["all"], threads: int | None, device: str = "cpu"
    ) -> None:
        self._convex = ConvexPlugin(threads, eyeball=convex == "all") if convex else None
        self._network = Network(model, threads, device)
        self._input_shape = self._network.info.input_shape
        self._close_radius = self._network.info.iris_radius

    def __call__(
        self, grey: Grey, known: Sequence[Eye] = (), expected: float | None = None
    ) -> list[Eye]:
        """Every eye in the image but those `known`. An `expected` diameter shortens the search."""
        frame = Box.of(grey.shape)
        overview = search.overview(frame, self._network.info)
        eyes = list(known)
        eyes += self._new_eyes_in(grey, overview, eyes)

        diameter = max((2 * eye.limbus.radius for eye in eyes), default=expected)
        # An iris so small that it was found by luck may have a twin that was not.
        if diameter is None or diameter * overview.scale < search.NOTICED_DIAMETER:
            for tile in search.tiles(frame, self._input_shape, diameter):
                if tile.scale > _MIN_TILE_ZOOM * overview.scale:
                    eyes += self._new_eyes_in(grey, tile, eyes)
        return [eye for eye in eyes[len(known) :] if not _is_eye_corner(eye, eyes)]

    def track(self, grey: Grey, last: Ellipse) -> Eye | None:
        """The eye about where a limbus was in an earlier frame, from close views alone."""
        zoomed = self._zoom_in(grey, last, overview=None)
        if zoomed is None:
            return None
        limbus, predictions = zoomed
        eye = read_eye(predictions[-1:], limbus, grey, self._convex, steady=True)
        return eye if eye and self._is_confirmed(grey, eye) else None

    def _new_eyes_in(self, grey: Grey, view: View, known: list[Eye]) -> list[Eye]:
        """The eyes in a view that are not yet known."""
        overview = self._network.predict(grey, view)
        eyes = list(known)
        false_candidates = 0
        for candidate in search.candidates(overview):
            if not is_another_eye(candidate, eyes):
                continue
            eye = self._eye_at(grey, candidate, overview)
            if eye and is_another_eye(eye.limbus, eyes) and self._is_confirmed(grey, eye):
                eyes.append(eye)
                continue
            false_candidates += 1
            if false_candidates == _MAX_FALSE_CANDIDATES:
                break
        return eyes[len(known) :]

    def _eye_at(self, grey: Grey, candidate: Ellipse, overview: Prediction) -> Eye | None:
        zoomed = self._zoom_in(grey, candidate, overview)
        if zoomed is None:
            return None
        limbus, predictions = zoomed
        return read_eye([overview, *predictions], limbus, grey, self._convex)

    def _zoom_in(
        self, grey: Grey, limbus: Ellipse, overview: Prediction | None
    ) -> tuple[Ellipse, list[Prediction]] | None:
        """From a rough limbus, the true one and the predictions on the way; the last is close."""
        predictions: list[Prediction] = []
        for step in range(_MAX_ZOOM_STEPS):
            scale = self._close_radius / limbus.radius
            if step == 0 and overview and scale > _MAX_DIRECT_ZOOM * overview.input_scale:
                scale /= 2  # the close view misses the eye's corners, and the overview blurs them
            prediction = self._network.predict(
                grey, View.on(limbus.centre, scale, self._input_shape)
            )
            predictions.append(prediction)
            fitted = fit_limbus(prediction, near=limbus)
            if fitted is None:
                return None
            limbus = fitted
            if self._is_close(prediction, limbus):
                break
        if limbus.radius < _MIN_RADIUS or not self._is_close(prediction, limbus, leeway=2):
            return None
        return limbus, predictions

    def _is_close(self, prediction: Prediction, limbus: Ellipse, leeway: float = 1) -> bool:
        """Whether the iris was centred, and of the size that the network knows best."""
        in_view = limbus.transformed(prediction.view.matrix)
        height, width = prediction.view.shape
        middle = (width - 1) / 2, (height - 1) / 2
        off_centre = math.dist(in_view.centre, middle) / in_view.radius
        input_radius = 2 * in_view.radius  # the maps are half the input's size
        off_scale = abs(math.log(input_radius / self._close_radius))
        return off_scale < leeway * _SCALE_TOLERANCE and off_centre < leeway * _CENTRE_TOLERANCE

    def _is_confirmed(self, grey: Grey, eye: Eye) -> bool:
        """A doubtful eye must also show mirrored and from further off, as few other things do."""
        if _is_sure(eye):
            return True
        if eye.confidence < thresholds.NEURAL_MIN_CONFIDENCE:
            return False
        if eye.limbus.radius < _MIN_DOUBTFUL_RADIUS:
            return False
        scale = _MIRRORED_ZOOM * self._close_radius / eye.limbus.radius
        view = View.on(eye.limbus.centre, scale, self._input_shape).mirrored()
        confidence = expected_iou(self._network.predict(grey, view), eye.pupil, eye.limbus)
        return confidence >= thresholds.NEURAL_MIRRORED_MIN_CONFIDENCE


def _is_sure(eye: Eye) -> bool:
    return eye.confidence >= thresholds.NEURAL_SURE_CONFIDENCE


def _is_eye_corner(eye: Eye, eyes: list[Eye]) -> bool:
    """Beside a sure eye, a doubtful one of at most half its size is mostly that eye's corner."""
    if _is_sure(eye):
        return False
    return any(_is_sure(other) and 2 * eye.limbus.radius <= other.limbus.radius for other in eyes)
