"""Fit the limbus and the pupil to the network's maps of their discs. Values are by trial."""

import cmath
import math

import numpy as np

from iriskit.geometry.fitting import ROUNDNESS, edge_points, fit_ellipse
from iriskit.geometry.pieces import piece_over
from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.segmentation.neural.network import Prediction, sigmoid

# The weight of an outline's point under a lid, which the network can only infer; in view it is 1.
_HIDDEN_WEIGHT = 0.15
_MASK_HIDDEN_WEIGHT = _HIDDEN_WEIGHT / 5  # a mask shows nothing of that part
_PULLED_HIDDEN_WEIGHT = 0.005  # for a pupil whose hidden part follows the limbus instead
_SHAPE_SHARE = 0.7  # of the limbus's ovalness, which is partly its own and not the gaze's
_LASH_LOGIT = -1.5  # from which a lash may be what ends the pupil
_SHAPE_PULL = 6.0  # that pull, as a `roundness`, were all of the pupil hidden
_PUPIL_PEAK = 1.0  # logits; a weaker pupil's map is raised to peak here
_MIN_PUPIL_PEAK = -2.0  # logits; a still weaker one is raised no more than one that peaks here


def fit_limbus(prediction: Prediction, *, near: Ellipse) -> Ellipse | None:
    """The limbus, in the image, whose disc overlaps `near` the most."""
    return _fit(prediction, _outline_map(prediction, "limbus"), near, _HIDDEN_WEIGHT)


def fit_pupil(prediction: Prediction, place: Ellipse, limbus: Ellipse | None) -> Ellipse | None:
    """The pupil, in the image, whose disc overlaps the iris the most."""
    logits = _outline_map(prediction, "pupil")
    # In a dark iris the network may be sure of no pixel of the pupil, yet know where it lies.
    peak = float(logits[inner_box(place, prediction.view).slices].max(initial=_MIN_PUPIL_PEAK))
    if peak < _PUPIL_PEAK:
        logits = logits + (_PUPIL_PEAK - peak)
    if limbus:
        return _fit_like(prediction, logits, place, limbus)
    return _fit(prediction, logits, place, _HIDDEN_WEIGHT)


def fit_mask_disc(prediction: Prediction, name: str, outline: Ellipse) -> Ellipse:
    """The "limbus" or "pupil" as labelled masks draw it, a little unlike labelled ellipses.

    A network that gives only one map of the disc makes no such difference.
    """
    if f"{name}_outline" not in prediction.maps:
        return outline
    return _fit(prediction, prediction.maps[name], outline, _MASK_HIDDEN_WEIGHT) or outline


def inner_box(ellipse: Ellipse, view: View) -> Box:
    """About the largest box inside an ellipse, in the pixels of an upright view."""
    (scale, _, left), (_, _, top) = view.matrix.tolist()
    x = scale * ellipse.x + left
    y = scale * ellipse.y + top
    half_side = 0.7 * scale * ellipse.radius  # a square in a circle has 1 / sqrt(2)
    box = Box.spanning(x - half_side, y - half_side, x + half_side, y + half_side)
    return box.within(Box.of(view.shape))


def _outline_map(prediction: Prediction, name: str) -> Floats:
    return prediction.maps.get(f"{name}_outline", prediction.maps[name])


def _edge(prediction: Prediction, logits: Floats, near: Ellipse) -> tuple[Floats, Floats]:
    """The zero crossings around the piece of a map over `near`, and how well each shows."""
    disc = piece_over((logits > 0) & prediction.inside, inner_box(near, prediction.view))
    if disc is None:
        return np.empty((0, 2)), np.empty(0)
    points = edge_points(logits, disc, prediction.inside)
    x, y = (points + 0.5).astype(int).T
    return points, sigmoid(prediction.maps["opening"][y, x])


def _fit(
    prediction: Prediction, logits: Floats, near: Ellipse, hidden_weight: float
) -> Ellipse | None:
    """The ellipse through that edge, in the image."""
    points, visibility = _edge(prediction, logits, near)
    ellipse = fit_ellipse(points, hidden_weight + (1 - hidden_weight) * visibility)
    return ellipse and ellipse.transformed(prediction.view.inverse)


def _fit_like(
    prediction: Prediction, logits: Floats, near: Ellipse, limbus: Ellipse
) -> Ellipse | None:
    """As `_fit`, but the more of it lids and lashes hide, the more it takes the limbus's shape."""
    points, visibility = _edge(prediction, logits, near)
    if len(points) == 0:
        return None
    x, y = (points + 0.5).astype(int).T
    visibility = visibility * sigmoid(_LASH_LOGIT - prediction.maps["eyelashes"][y, x])
    stretch = _stretch_into(limbus)
    roundness = ROUNDNESS + _SHAPE_PULL * (1 - float(visibility.mean())) ** 2
    weights = _PULLED_HIDDEN_WEIGHT + (1 - _PULLED_HIDDEN_WEIGHT) * visibility
    ellipse = fit_ellipse(points @ np.linalg.inv(stretch), weights, roundness=roundness)
    to_image = prediction.view.inverse
    return ellipse and ellipse.transformed(
        np.column_stack([to_image[:, :2] @ stretch, to_image[:, 2]])
    )


def _stretch_into(limbus: Ellipse) -> Floats:
    """The symmetric 2x2 matrix that gives a circle about this shape, and keeps its area."""
    log_stretch = _SHAPE_SHARE * math.log(limbus.a / limbus.b) / 2
    mean = math.cosh(log_stretch)
    gap = cmath.rect(math.sinh(log_stretch), 2 * limbus.angle)
    return np.array([[mean + gap.real, gap.imag], [gap.imag, mean - gap.real]])
