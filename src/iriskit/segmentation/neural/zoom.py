"""Zoom in on something that may be an eye, until it has the size that the network knows best.

Values are by trial.
"""

import math
from dataclasses import dataclass

from iriskit.geometry.shapes import Ellipse
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.models.weights import ModelInfo
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural import search
from iriskit.segmentation.neural.ellipses import fit_limbus
from iriskit.segmentation.neural.glimpses import Glimpse, glimpse_near
from iriskit.segmentation.neural.network import Network, Prediction

_MAX_STEPS = 3  # runs of the network for one candidate
_MAX_DIRECT_ZOOM = 5  # from the overview to the close view, without a view in between
SMALL_RADIUS = 13  # pixels of the image; a far look shows all that there is of a smaller iris
_SURE_LOGIT = 1.0  # of a candidate that is worth a close look at once
_HOPELESS_LOGIT = -1.5  # of one that is worth no further look
# The network is trained on close views that are off by about this much.
_SCALE_TOLERANCE = 0.14  # the logarithm of the ratio of sizes
_CENTRE_TOLERANCE = 0.25  # iris radii
_FAR_LEEWAY = 1.7  # in those tolerances, for a far look
_ROUGH_LEEWAY = 2.5  # the same where no limbus gives the size


@dataclass(frozen=True)
class Look:
    """One run of the network on a candidate."""

    prediction: Prediction
    glimpse: Glimpse
    limbus: Ellipse | None

    @property
    def place(self) -> Ellipse:
        return self.limbus or self.glimpse.place


def zoom_in(
    network: Network, grey: Grey, candidate: Glimpse, overview: Prediction | None
) -> list[Look] | None:
    """The looks on the way to a candidate, of which the last is the one to measure."""
    info = network.info
    place = candidate.place
    looks: list[Look] = []
    for step in range(_MAX_STEPS):
        view = _best_view(info, place)
        is_on_the_way = step == 0 and _needs_a_wider_look(candidate, view, overview)
        if is_on_the_way and info.has_sightings:
            view = far_view(info, place)
        elif is_on_the_way:
            view = View.on(place.centre, view.scale / 2, view.shape)
        look = look_at(network, grey, view, place)
        if look is None or look.glimpse.logit < _HOPELESS_LOGIT:
            return None
        looks.append(look)
        place = look.place
        if _is_best_view(info, look):
            return looks
    return looks if _is_best_view(info, looks[-1], leeway=2) else None


def look_at(network: Network, grey: Grey, view: View, place: Ellipse) -> Look | None:
    prediction = network.predict(grey, view)
    glimpse = glimpse_near(prediction, place)
    if glimpse is None:
        return None
    if glimpse.is_shut or glimpse.limbus_shows < thresholds.NEURAL_LIMBUS_LOGIT:
        return Look(prediction, glimpse, None)
    limbus = fit_limbus(prediction, near=glimpse.place)
    return Look(prediction, glimpse, limbus) if limbus else None


def far_view(info: ModelInfo, place: Ellipse) -> View:
    shape = search.far_shape(info) if info.overview_shape else info.input_shape
    return View.on(place.centre, info.far_radius / place.radius, shape)


def _best_view(info: ModelInfo, place: Ellipse) -> View:
    if info.has_sightings and place.radius < SMALL_RADIUS:
        return far_view(info, place)
    return View.on(place.centre, info.iris_radius / place.radius, info.input_shape)


def _needs_a_wider_look(candidate: Glimpse, view: View, overview: Prediction | None) -> bool:
    """A close view misses the eye's corners, and an overview may blur them, or be mistaken."""
    if overview is None:
        return False
    is_doubtful = candidate.is_shut or candidate.logit < _SURE_LOGIT
    return is_doubtful or view.scale > _MAX_DIRECT_ZOOM * overview.input_scale


def _is_best_view(info: ModelInfo, look: Look, leeway: float = 1) -> bool:
    """Whether the iris was centred, and of about the size at which it is measured."""
    view = look.prediction.view
    in_view = look.place.transformed(view.matrix)
    height, width = view.shape
    off_centre = math.dist(in_view.centre, ((width - 1) / 2, (height - 1) / 2)) / in_view.radius
    input_radius = 2 * in_view.radius  # the maps are half the input's size

    def fits(radius: float, leeway: float) -> bool:
        off_scale = abs(math.log(input_radius / radius))
        return off_scale < leeway * _SCALE_TOLERANCE and off_centre < leeway * _CENTRE_TOLERANCE

    if look.limbus is None:
        leeway *= _ROUGH_LEEWAY
    # A little past the limit, so that an iris of about that size is not passed back and forth.
    is_small = look.place.radius < 1.15 * SMALL_RADIUS
    far_will_do = info.has_sightings and (is_small or look.glimpse.is_shut)
    if far_will_do and fits(info.far_radius, _FAR_LEEWAY * leeway):
        return True
    return fits(info.iris_radius, leeway)
