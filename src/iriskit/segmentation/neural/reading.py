"""Read an `Eye` off the network's maps: ellipses, masks, lids and a confidence.

Values are by trial, unless they say otherwise.
"""

import math

import cv2
import numpy as np

from iriskit.eye import Eye
from iriskit.geometry.pieces import piece_over
from iriskit.geometry.regions import Scored, Union
from iriskit.geometry.shapes import Ellipse, Mask
from iriskit.geometry.snapping import snap_to_edge, snap_to_edge_steadily
from iriskit.io.pixels import Grey
from iriskit.masks import Masks
from iriskit.segmentation import thresholds
from iriskit.segmentation.neural.confidence import expected_iou
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.ellipses import fit_mask_disc, fit_pupil, inner_box
from iriskit.segmentation.neural.lids import fit_lids
from iriskit.segmentation.neural.merging import merge_predictions
from iriskit.segmentation.neural.network import Prediction
from iriskit.segmentation.neural.zoom import Look
from iriskit.segmentation.pupil_edge import pupil_edge_shows

# Logits, found on the `val` splits. Cut at zero, the opening is a little too wide, and lashes are
# too thin.
_OPENING_BIAS = -0.25
_LASH_BIAS = 0.25
# Iris radii from the opening. Further off, a hair is no lash and a highlight hides nothing.
_MAX_NOISE_DISTANCES = {"eyelashes": 1.1, "reflections": 0.15}
_FRAME_OVERHANG = 3  # pixels of a map past the frame's edge, so that a mask runs right up to it
# How far from the network's outline the pupil's edge is sought: the larger of these two.
_PUPIL_SEARCH = 0.045  # iris radii
_MIN_PUPIL_SEARCH = 2  # pixels of the image
_MIN_PUPIL_RADIUS = 2  # pixels of the image; a smaller pupil has no edge to be measured by
_MIN_FAINT_PUPIL_RADIUS = 9  # pixels of the image


def read_eye(
    predictions: list[Prediction],
    look: Look,
    grey: Grey,
    convex: ConvexPlugin | None,
    *,
    steady: bool = False,
) -> Eye | None:
    """The eye in a look, which made the last prediction. Earlier ones supply its surroundings.

    A `steady` pupil owes less to the network, whose outlines vary a little from frame to frame.
    The masks then make do with the two ellipses, which saves fitting their own.
    """
    close = look.prediction
    limbus = look.limbus
    pupil = _seen_pupil(look, grey)
    if not (pupil or limbus) or (pupil is None and close.sightings is None):
        return None

    image_shape = grey.shape[0], grey.shape[1]
    whole_eye = merge_predictions(predictions, image_shape)
    whole_eye.maps["opening"] += _OPENING_BIAS
    whole_eye.maps["eyelashes"] += _LASH_BIAS
    opening = _isolate_eye(whole_eye, look.place)
    if opening is None:
        return None

    limbus_disc = limbus if steady else limbus and fit_mask_disc(close, "limbus", limbus)
    pupil_disc = pupil if steady else pupil and fit_mask_disc(close, "pupil", pupil)
    upper_lid, lower_lid = fit_lids(whole_eye, opening, limbus) if limbus else (None, None)
    return Eye(
        pupil=pupil and _refine_pupil(grey, pupil, look.place, steady=steady),
        limbus=limbus,
        upper_lid=upper_lid,
        lower_lid=lower_lid,
        masks=_masks(whole_eye, pupil_disc, limbus_disc, image_shape, convex),
        confidence=expected_iou(close, pupil_disc, limbus_disc),
        looked_at=None if limbus else look.place,
    )


def _seen_pupil(look: Look, grey: Grey) -> Ellipse | None:
    """The less clearly the network sees a pupil, the more else must speak for it."""
    logit = look.glimpse.pupil_shows
    if logit < thresholds.NEURAL_FAINT_PUPIL_LOGIT:
        return None
    pupil = fit_pupil(look.prediction, look.place, look.limbus)
    if pupil is None or pupil.radius < _MIN_PUPIL_RADIUS:
        return None
    if look.limbus and not _lies_within(pupil, look.limbus):
        return None
    if logit >= thresholds.NEURAL_CLEAR_PUPIL_LOGIT:
        return pupil
    least_confidence = thresholds.NEURAL_PUPIL_CONFIDENCE
    if logit < 0:
        least_confidence = thresholds.NEURAL_FAINT_PUPIL_CONFIDENCE
    if expected_iou(look.prediction, pupil, look.limbus) < least_confidence:
        return None
    if pupil.radius < _MIN_FAINT_PUPIL_RADIUS:
        return pupil if logit >= thresholds.NEURAL_SMALL_PUPIL_LOGIT else None
    return pupil if pupil_edge_shows(grey, pupil, look.limbus, may_be_bright=False) else None


def _lies_within(pupil: Ellipse, limbus: Ellipse) -> bool:
    return pupil.radius < limbus.radius and math.dist(pupil.centre, limbus.centre) < limbus.b


def _isolate_eye(prediction: Prediction, limbus: Ellipse) -> Mask | None:
    """This eye's opening, one piece without holes. The maps are changed in place to match it."""
    logits = prediction.maps["opening"]
    is_open = logits > 0
    opening = piece_over(is_open & prediction.inside, inner_box(limbus, prediction.view))
    if opening is None:
        return None
    distance = cv2.distanceTransform((~opening).view(np.uint8), cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    overhang = is_open & (distance < _FRAME_OVERHANG) & ~prediction.inside
    is_wrong = (opening | overhang) != is_open  # in a hole, or in another piece
    np.negative(logits, out=logits, where=is_wrong)

    iris_radius = limbus.radius * prediction.view.scale
    for name, max_distance in _MAX_NOISE_DISTANCES.items():
        np.putmask(prediction.maps[name], distance > round(max_distance * iris_radius), -1)
    return opening


def _refine_pupil(grey: Grey, pupil: Ellipse, limbus: Ellipse, *, steady: bool) -> Ellipse:
    """The pupil's edge is sharp enough to be placed better on the image; the limbus is not."""
    search_range = max(_PUPIL_SEARCH * limbus.radius, _MIN_PUPIL_SEARCH)
    if steady:
        return snap_to_edge_steadily(grey, pupil, search_range)
    return snap_to_edge(grey, pupil, search_range)


def _masks(
    prediction: Prediction,
    pupil: Ellipse | None,
    limbus: Ellipse | None,
    image_shape: tuple[int, int],
    convex: ConvexPlugin | None,
) -> Masks:
    completions = convex(prediction, pupil, limbus) if convex else []
    return Masks(
        image_shape,
        opening=Union([Scored(prediction.maps["opening"], prediction.view), *completions]),
        limbus=limbus,
        pupil=pupil,
        lashes=Scored(prediction.maps["eyelashes"], prediction.view),
        reflections=Scored(prediction.maps["reflections"], prediction.view),
    )
