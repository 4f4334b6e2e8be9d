"""Tell whether a picture shows an edge where a pupil was placed. Values are by trial."""

import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats, Mask, Parabola
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey

_RADIUS = 24  # pixels of the pupil in the view that is judged
_SHAPE = (128, 128)  # of that view
_RAYS = 48
_MIN_RAYS = 8  # that are neither under a lid nor beyond the picture
# Where grey levels are read, in pupil radii from the outline. Outward, only part way to the limbus.
_NEAREST = 0.08
_FURTHEST = 0.35
_SHARE_OF_RING = 0.5
_SAMPLES = 4  # on each side of the outline
_MIN_STEP = 0.03  # of the range of grey levels in the view
_RANGE_QUANTILES = (0.02, 0.98)  # the ends of that range


def pupil_edge_shows(
    grey: Grey,
    pupil: Ellipse,
    limbus: Ellipse | None = None,
    upper_lid: Parabola | None = None,
    lower_lid: Parabola | None = None,
    *,
    may_be_bright: bool = True,
) -> bool:
    """Whether the grey level steps across most of the pupil's outline between the lids.

    The pupil may be darker than the iris, or brighter, as it is under light on the camera's axis.
    """
    points, outward = polar.rays(pupil, _RAYS)
    furthest = np.full(_RAYS, _FURTHEST * pupil.radius)
    if limbus:
        room = (1 - limbus.reach(*points.T)) * limbus.radius
        furthest = np.clip(_SHARE_OF_RING * room, 0, furthest)
    offsets = furthest[:, None] * np.linspace(_NEAREST / _FURTHEST, 1, _SAMPLES)
    outside = points[:, None] + outward[:, None] * offsets[..., None]
    inside = points[:, None] - outward[:, None] * offsets[..., None]
    is_open = _is_open(outside[:, -1], grey.shape, upper_lid, lower_lid)
    if np.count_nonzero(is_open) < _MIN_RAYS:
        return False

    view = View.on(pupil.centre, _RADIUS / pupil.radius, _SHAPE)
    picture = view.cut(grey)

    def level(places: Floats) -> Floats:
        in_view = places[is_open] @ view.matrix[:, :2].T + view.matrix[:, 2]
        darkest: Floats = polar.sample(picture, in_view).min(axis=1)  # which passes over a glint
        return darkest

    steps = level(outside) - level(inside)
    noise = np.median(np.abs(np.diff(steps)))  # neighbouring rays see the same edge
    dark, bright = np.quantile(picture[::3, ::3], _RANGE_QUANTILES)
    step = abs(np.median(steps)) if may_be_bright else np.median(steps)
    return bool(step > max(noise, _MIN_STEP * (bright - dark)))


def _is_open(
    points: Floats, shape: tuple[int, ...], upper: Parabola | None, lower: Parabola | None
) -> Mask:
    """Which of (n, 2) points lie in the picture and between the lids."""
    x, y = points.T
    is_open: Mask = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    if upper:
        is_open &= upper.below(x, y) > 0
    if lower:
        is_open &= lower.below(x, y) < 0
    return is_open
