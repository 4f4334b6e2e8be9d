"""Read ellipses, lids, masks and a confidence off the network's maps."""

import functools
import math

import cv2
import numpy as np

from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.fitting import edge_points, fit_ellipse, fit_parabola
from iriskit.geometry.pieces import piece_over
from iriskit.geometry.regions import Scored, Union
from iriskit.geometry.shapes import LID_SPAN, Box, Ellipse, Floats, Mask, Parabola, to_frame
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.masks import Masks
from iriskit.models.weights import OUTPUTS
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.network import Prediction, sigmoid

_HIDDEN_WEIGHT = 0.15  # of an outline's point under a lid, which the network can only infer
_PUPIL_PEAK, _PUPIL_DOUBT = 1.0, 2.0  # logits
_PUPIL_PLAY = 0.045  # iris radii
# Logits, found on val. Cut at zero, the opening is a little too wide and lashes too thin.
_OPENING_LEAN, _LASH_LEAN = 0.25, 0.25
_FEATHER = 6  # pixels over which a closer look takes over from a wider one
_LASH_REACH, _GLARE_REACH = 1.1, 0.15  # from the opening, in iris radii


def fit_disc(look: Prediction, name: str, *, near: Ellipse) -> Ellipse | None:
    """The outline, in the image, of the "limbus" or "pupil" that overlaps `near` the most."""
    scores = look.maps.get(f"{name}_outline", look.maps[name])
    if name == "pupil":
        # In a dark iris the network may be sure of no pixel of the pupil, yet know where it lies.
        peak = float(scores[_core(near, look.view).slices].max(initial=-_PUPIL_DOUBT))
        scores = scores + (_PUPIL_PEAK - peak) if peak < _PUPIL_PEAK else scores
    return _fit(look, scores, near, _HIDDEN_WEIGHT)


def _fit(look: Prediction, scores: Floats, near: Ellipse, hidden_weight: float) -> Ellipse | None:
    disc = piece_over((scores > 0) & look.inside, _core(near, look.view))
    if disc is None:
        return None
    points = edge_points(scores, disc, look.inside)
    x, y = (points + 0.5).astype(int).T
    seen = sigmoid(look.maps["opening"][y, x])
    ellipse = fit_ellipse(points, hidden_weight + (1 - hidden_weight) * seen)
    return ellipse and ellipse.transformed(look.view.inverse)


def _core(ellipse: Ellipse, view: View) -> Box:
    """About the largest box inside an ellipse, in the pixels of an upright view."""
    (scale, _, left), (_, _, top) = view.matrix.tolist()
    x, y, half = scale * ellipse.x + left, scale * ellipse.y + top, 0.7 * scale * ellipse.radius
    return Box.spanning(x - half, y - half, x + half, y + half).within(Box.of(view.shape))


def read_eye(
    looks: list[Prediction],
    limbus: Ellipse,
    grey: Grey,
    convex: ConvexPlugin | None,
    *,
    steady: bool = False,
) -> Eye | None:
    """The eye in the last look, whose limbus is known. Earlier looks supply what lies around it.

    A `steady` pupil owes less to the network, whose outlines vary a little from frame to frame.
    The masks then make do with the two ellipses, which saves fitting their own.
    """
    close = looks[-1]
    pupil = fit_disc(close, "pupil", near=limbus)
    if (
        pupil is None
        or pupil.radius >= limbus.radius
        or math.dist(pupil.centre, limbus.centre) >= limbus.b
    ):
        return None
    shape = grey.shape[0], grey.shape[1]
    whole = _merge(looks, shape)
    maps, radius = whole.maps, limbus.radius * whole.view.scale
    maps["opening"] -= _OPENING_LEAN
    maps["eyelashes"] += _LASH_LEAN
    is_open = maps["opening"] > 0
    opening = piece_over(is_open & whole.inside, _core(limbus, whole.view))
    if opening is None:
        return None
    distance = cv2.distanceTransform((~opening).view(np.uint8), cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    # Just past the frame's edge the scores stand, so that the mask runs right up to it.
    keeps = opening | (is_open & (distance < 3) & ~whole.inside)
    np.negative(maps["opening"], out=maps["opening"], where=keeps != is_open)
    # Further from the eye than this, a hair is no lash and a highlight hides nothing.
    for name, reach in (("eyelashes", _LASH_REACH), ("reflections", _GLARE_REACH)):
        np.putmask(maps[name], distance > round(reach * radius), -1)
    outer, inner = limbus, pupil
    if "limbus_outline" in close.maps and not steady:
        outer = _fit(close, close.maps["limbus"], limbus, _HIDDEN_WEIGHT / 5) or limbus
        inner = _fit(close, close.maps["pupil"], pupil, _HIDDEN_WEIGHT / 5) or pupil
    completions = convex(whole, inner, outer) if convex else []
    masks = Masks(
        shape,
        opening=Union([Scored(maps["opening"], whole.view), *completions]),
        limbus=outer,
        pupil=inner,
        lashes=Scored(maps["eyelashes"], whole.view),
        reflections=Scored(maps["reflections"], whole.view),
    )
    upper, lower = _lids(whole, opening, limbus)
    # The pupil's edge is sharp enough to be placed better on the image itself; the limbus is not.
    place = polar.steady if steady else polar.settle
    pupil = place(grey, pupil, max(_PUPIL_PLAY * limbus.radius, 2))
    return Eye(pupil, limbus, upper, lower, masks, confidence(close, inner, outer))


def _merge(looks: list[Prediction], shape: tuple[int, int]) -> Prediction:
    """The last look, widened with the earlier ones until it holds the whole eye."""
    close, names = looks[-1], ("opening", "eyelashes", "reflections")
    if len(looks) == 1:
        return Prediction(
            close.view, close.inside, {name: close.maps[name].copy() for name in names}
        )
    frame, own = Box.of(shape), Box.of(close.view.shape)
    height, width = own.shape
    wide = Box(-width // 2, -height // 4, width + width // 2, height + height // 4)
    wide = wide.within(View(close.view.inverse, frame.shape).footprint.grown(2))
    view = close.view.part(wide)
    # The closest of the earlier looks is wide enough, unless it too was a close one.
    earlier = next((look for look in looks[::-1] if look.view.scale < 0.7 * view.scale), looks[0])
    shared = own.within(wide)
    here, there = shared.slices, shared.relative_to(wide).slices
    merged = {name: earlier.view.paste(earlier.maps[name], view) for name in names}
    for name, scores in merged.items():
        scores[there] += (close.maps[name][here] - scores[there]) * _feather(own.shape)[here]
    return Prediction(view, view.inside(shape), merged)


@functools.cache
def _feather(shape: tuple[int, int]) -> Floats:
    x, y = Box.of(shape).grid()
    inward = np.minimum(np.minimum(x, shape[1] - 1 - x), np.minimum(y, shape[0] - 1 - y))
    return np.minimum(inward / _FEATHER, 1)


def _lids(
    look: Prediction, opening: Mask, limbus: Ellipse
) -> tuple[Parabola | None, Parabola | None]:
    """Parabolas through the opening's edge above and below the iris."""
    moments = cv2.moments(opening.view(np.uint8), binaryImage=True)
    stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    # An opening that the frame has cut to a square has no long axis to take the tilt from.
    is_long = abs(stretch) > 0.25 * (moments["mu20"] + moments["mu02"])
    tilt = math.atan2(stretch.imag, stretch.real) / 2 if is_long else 0.0
    middle = look.view.to_image(np.array([[moments["m10"], moments["m01"]]]) / moments["m00"])
    points = look.view.to_image(edge_points(look.maps["opening"], opening, look.inside))
    u, v = to_frame(points[:, 0], points[:, 1], limbus.centre, tilt)
    _, level = to_frame(middle[:, 0], middle[:, 1], limbus.centre, tilt)

    def fit(side: Mask) -> Parabola | None:
        side &= np.abs(u) < LID_SPAN * limbus.radius
        over_iris = np.count_nonzero(np.abs(u[side]) < 0.8 * limbus.radius) / look.view.scale
        return fit_parabola(points[side], tilt) if over_iris > 0.5 * limbus.radius else None

    return fit(v < level), fit(v >= level)


def confidence(look: Prediction, pupil: Ellipse, limbus: Ellipse) -> float:
    """The IoU that the iris mask would have, were the network's probabilities the truth."""
    box = limbus.transformed(look.view.matrix).bounds.grown(3).within(Box.of(look.view.shape))
    opening, disc, hole = sigmoid(np.array([look.maps[name][box.slices] for name in OUTPUTS[:3]]))
    chance = opening * disc * (1 - hole) * look.inside[box.slices]
    outer, inner = (
        ellipse.transformed(look.view.matrix).raster(box) for ellipse in (limbus, pupil)
    )
    mask = outer & ~inner & (opening > 0.5) & look.inside[box.slices]
    overlap = float(np.vdot(chance, mask))
    return overlap / (float(chance.sum()) + np.count_nonzero(mask) - overlap + 1e-9)
