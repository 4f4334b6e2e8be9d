"""Tell a pupil in its iris from a dark iris in its eye. Values are by trial.

Where no pupil shows, the engines without a network take the whole dark disc for it, and some arc
of skin for the limbus. The ring between the two is then sclera and lids, which are far less even
than an iris, and it does not end at an edge.
"""

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.io.pixels import Grey
from iriskit.segmentation.classical import close_view
from iriskit.segmentation.pupil_edge import pupil_edge_shows

_RAYS = 72
_DEGREES = np.arange(_RAYS) * (360 / _RAYS)  # from +x toward +y
_IS_CLEAR_OF_UPPER_LID = (_DEGREES <= 195) | (_DEGREES >= 345)
_IS_CLEAR_OF_LIDS = _IS_CLEAR_OF_UPPER_LID & (np.abs(_DEGREES - 90) >= 35)

_PUPIL_DEPTHS = np.linspace(0.15, 0.95, 5)  # pupil radii within its outline
_BLACK_QUANTILE = 0.25  # of the greys there, most of which may be a ring light's glints
_COLLAR_DEPTHS = np.linspace(0.12, 0.3, 3)  # of the ring, from pupil (0) to limbus (1)
_SPREAD_QUANTILES = (0.1, 0.9)
# In pixels of the close view.
_LIMBUS_BLUR = 1.5  # a Gaussian's sigma
_LIMBUS_OFFSETS = np.arange(-18.0, 19.0)  # along each ray
_RISE_LENGTH = 4
_ON_THE_LIMBUS = 4  # how far from it the steepest rise may lie
# By the share of the limbus that lies on an edge: the clearer it is, the less even the ring may be.
_MOST_UNEVENNESS = {0.4: 0.2, 0.7: 1.2, 0.9: 2.0}
_HALF_ON_EDGE = 0.5
_MAX_DILATION = 0.9  # pupil radius over iris radius; beyond it, both outlines lie on one edge


def is_pupil_in_iris(
    grey: Grey, pupil: Ellipse, limbus: Ellipse, *, is_well_supported: bool = False
) -> bool:
    """Whether two outlines in an image are a pupil that shows, and the limbus around it."""
    if pupil.radius > _MAX_DILATION * limbus.radius:
        return False
    view = close_view(limbus)
    picture = view.cut(grey)
    close_limbus = limbus.transformed(view.matrix)
    unevenness = _unevenness(picture, pupil.transformed(view.matrix), close_limbus)
    on_edge = _share_on_edge(picture, close_limbus)
    allowed = np.interp(on_edge, list(_MOST_UNEVENNESS), list(_MOST_UNEVENNESS.values()))
    is_excused = is_well_supported and on_edge >= _HALF_ON_EDGE  # a dim iris is uneven too
    return (is_excused or bool(unevenness <= allowed)) and pupil_edge_shows(grey, pupil, limbus)


def _unevenness(picture: Floats, pupil: Ellipse, limbus: Ellipse) -> float:
    """How much the grey just around the pupil varies, over its contrast to the pupil."""
    inner, outward = polar.rays(pupil, _RAYS)
    outer, _ = polar.rays(limbus, _RAYS)
    places = inner[:, None] + (outer - inner)[:, None] * _COLLAR_DEPTHS[:, None]
    collar = polar.sample(picture, places).mean(axis=1)[_IS_CLEAR_OF_UPPER_LID]
    in_pupil = polar.sample_rays(picture, inner, outward, -_PUPIL_DEPTHS * pupil.radius)
    contrast = np.median(collar) - np.quantile(in_pupil, _BLACK_QUANTILE)
    dark, bright = np.quantile(collar, _SPREAD_QUANTILES)
    return float((bright - dark) / contrast) if contrast > 0 else np.inf


def _share_on_edge(picture: Floats, limbus: Ellipse) -> float:
    """Of the rays across the limbus's sides, the share that brighten most steeply at it."""
    points, outward = polar.rays(limbus, _RAYS)
    smooth = cv2.GaussianBlur(picture, (0, 0), _LIMBUS_BLUR)
    levels = polar.sample_rays(smooth, points, outward, _LIMBUS_OFFSETS)[_IS_CLEAR_OF_LIDS]
    rises = levels[:, _RISE_LENGTH:] - levels[:, :-_RISE_LENGTH]
    steepest_at = _LIMBUS_OFFSETS[rises.argmax(axis=1)] + _RISE_LENGTH / 2
    return float(np.mean(np.abs(steepest_at) <= _ON_THE_LIMBUS))
