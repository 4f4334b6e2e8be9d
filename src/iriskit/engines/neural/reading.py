"""Read ellipses, lids, masks and a confidence off the network's maps."""

import math

import cv2
import numpy as np

from iriskit.engines.neural.convex import ConvexPlugin
from iriskit.engines.neural.network import Look, sigmoid
from iriskit.eye import Eye
from iriskit.geometry.fitting import edge_points, fit_ellipse, fit_parabola
from iriskit.geometry.pieces import strongest_pieces
from iriskit.geometry.regions import Scored, Union
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask, Parabola, to_frame
from iriskit.geometry.view import View
from iriskit.masks import Masks

_HIDDEN_WEIGHT = 0.15  # of an outline's point under a lid, which the network can only infer
_PUPIL_PEAK, _PUPIL_DOUBT = 1.0, 2.0  # logits
_FEATHER = 6  # pixels over which a closer look takes over from a wider one
_LASH_REACH, _GLARE_REACH = 1.1, 0.1  # from the opening, in iris radii
_LID_SPAN = 1.3  # lids are fitted this many iris radii to each side


def fit_disc(look: Look, name: str, *, near: Ellipse) -> Ellipse | None:
    """The outline, in the image, of the "limbus" or "pupil" that overlaps `near` the most."""
    scores = look.maps.get(f"{name}_outline", look.maps[name])
    if name == "pupil":
        # In a dark iris the network may be sure of no pixel of the pupil, yet know where it lies.
        within = near.transformed(look.view.matrix).raster(Box.of(scores.shape))
        scores = scores - min(0, scores.max(where=within, initial=-_PUPIL_DOUBT) - _PUPIL_PEAK)
    return _fit(look, scores, near, _HIDDEN_WEIGHT)


def _fit(look: Look, scores: Floats, near: Ellipse, hidden_weight: float) -> Ellipse | None:
    overlap = near.transformed(look.view.matrix).raster(Box.of(scores.shape))
    for disc in strongest_pieces((scores > 0) & look.inside, overlap.astype(np.float32)):
        points = edge_points(scores, disc, look.inside)
        x, y = np.rint(points).astype(int).T
        seen = sigmoid(look.maps["opening"][y, x])
        ellipse = fit_ellipse(points, hidden_weight + (1 - hidden_weight) * seen)
        return ellipse and ellipse.transformed(look.view.inverse)
    return None


def read_eye(
    looks: list[Look], limbus: Ellipse, shape: tuple[int, int], convex: ConvexPlugin | None
) -> Eye | None:
    """The eye in the last look, whose limbus is known. Earlier looks supply what lies around it."""
    close = looks[-1]
    pupil = fit_disc(close, "pupil", near=limbus)
    if (
        pupil is None
        or pupil.radius >= limbus.radius
        or math.dist(pupil.centre, limbus.centre) >= limbus.b
    ):
        return None
    whole = _merge(looks, shape)
    seen, maps = limbus.transformed(whole.view.matrix), whole.maps
    disc = seen.raster(Box.of(whole.view.shape)).astype(np.float32)
    pieces = strongest_pieces((maps["opening"] > 0) & whole.inside, disc)
    if not pieces:
        return None
    (opening,) = pieces
    distance = cv2.distanceTransform((~opening).view(np.uint8), cv2.DIST_L2, 3)
    # Just past the frame's edge the scores stand, so that the mask runs right up to it.
    keeps = opening | (~whole.inside & (distance < 3) & (maps["opening"] > 0))
    maps["opening"] = np.where(keeps, np.abs(maps["opening"]), -np.abs(maps["opening"]))
    # Further from the eye than this, a hair is no lash and a highlight hides nothing.
    for name, reach in (("eyelashes", _LASH_REACH), ("reflections", _GLARE_REACH)):
        maps[name][distance > reach * seen.radius] = -1
    outer, inner = limbus, pupil
    if "limbus_outline" in close.maps:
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
    return Eye(pupil, limbus, upper, lower, masks, _confidence(close, pupil, limbus))


def _merge(looks: list[Look], shape: tuple[int, int]) -> Look:
    """One look twice as wide and high as the last, each part from the latest look that saw it."""
    height, width = looks[-1].view.shape
    shift = np.array([[0, 0, width // 2], [0, 0, height // 2]])
    view = View(looks[-1].view.matrix + shift, (2 * height, 2 * width))
    x, y = Box.of((height, width)).grid()
    inward = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    names = ("opening", "eyelashes", "reflections")
    merged = [looks[0].view.paste(looks[0].maps[name], view) for name in names]
    for look in looks[1:]:
        trust = look.view.paste(np.minimum(inward / _FEATHER, 1), view)
        for name, old in zip(names, merged, strict=True):
            old += (look.view.paste(look.maps[name], view) - old) * trust
    return Look(view, view.inside(shape), dict(zip(names, merged, strict=True)))


def _lids(look: Look, opening: Mask, limbus: Ellipse) -> tuple[Parabola | None, Parabola | None]:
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
        side &= np.abs(u) < _LID_SPAN * limbus.radius
        over_iris = np.count_nonzero(np.abs(u[side]) < 0.8 * limbus.radius) / look.view.scale
        return fit_parabola(points[side], tilt) if over_iris > 0.5 * limbus.radius else None

    return fit(v < level), fit(v >= level)


def _confidence(look: Look, pupil: Ellipse, limbus: Ellipse) -> float:
    """The IoU that the iris mask would have, were the network's probabilities the truth."""
    box = Box.of(look.view.shape)
    opening, disc, hole = (sigmoid(look.maps[name]) for name in ("opening", "limbus", "pupil"))
    chance = opening * disc * (1 - hole) * look.inside
    outer, inner = (
        ellipse.transformed(look.view.matrix).raster(box) for ellipse in (limbus, pupil)
    )
    mask = outer & ~inner & (opening > 0.5) & look.inside
    overlap = float(chance[mask].sum())
    return overlap / (float(chance.sum()) + int(mask.sum()) - overlap + 1e-9)
