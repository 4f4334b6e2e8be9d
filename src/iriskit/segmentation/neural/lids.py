"""Fit the lids to the edge of the network's opening. Values are by trial."""

import math

import cv2
import numpy as np

from iriskit.geometry.fitting import edge_points, fit_parabola
from iriskit.geometry.shapes import LID_SPAN, Ellipse, Floats, Mask, Parabola, to_frame
from iriskit.segmentation.neural.network import Prediction

# A lid counts as seen if so much of it shows near the middle of the iris. Both are in iris radii.
_MIN_LID_LENGTH = 0.5
_NEAR_MIDDLE = 0.8
_MIN_ELONGATION = 0.25  # of an opening that has a long axis, from 0 for a disc to 1 for a line


def fit_lids(
    prediction: Prediction, opening: Mask, limbus: Ellipse
) -> tuple[Parabola | None, Parabola | None]:
    """Parabolas through the opening's edge above and below the iris."""
    view = prediction.view
    centroid, tilt = _centroid_and_tilt(opening)
    centroid = view.to_image(centroid)
    points = view.to_image(edge_points(prediction.maps["opening"], opening, prediction.inside))
    u, v = to_frame(points[:, 0], points[:, 1], limbus.centre, tilt)
    _, centroid_v = to_frame(centroid[:, 0], centroid[:, 1], limbus.centre, tilt)
    is_in_span = np.abs(u) < LID_SPAN * limbus.radius
    is_near_middle = np.abs(u) < _NEAR_MIDDLE * limbus.radius

    def fit(is_on_lid: Mask) -> Parabola | None:
        length = np.count_nonzero(is_on_lid & is_near_middle) / view.scale
        if length <= _MIN_LID_LENGTH * limbus.radius:
            return None
        return fit_parabola(points[is_on_lid & is_in_span], tilt)

    return fit(v < centroid_v), fit(v >= centroid_v)


def _centroid_and_tilt(opening: Mask) -> tuple[Floats, float]:
    """The centroid as a (1, 2) array, and the angle of the long axis in radians."""
    moments = cv2.moments(opening.view(np.uint8), binaryImage=True)
    centroid = np.array([[moments["m10"], moments["m01"]]]) / moments["m00"]
    stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    # An opening that the frame has cut to a square has no long axis to take the tilt from.
    has_long_axis = abs(stretch) > _MIN_ELONGATION * (moments["mu20"] + moments["mu02"])
    tilt = math.atan2(stretch.imag, stretch.real) / 2 if has_long_axis else 0.0
    return centroid, tilt
