"""The two outlines that an iris is unwrapped between, mended where a lid or the gaze misleads."""

import cmath
import math

import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.fitting import fit_ellipse
from iriskit.geometry.shapes import Ellipse, Floats, Mask

# These values were chosen by trial, on `train` and `val`.
_RAYS = 64
_BESIDE_PUPIL = 0.12  # ring widths outside the pupil at which the iris must show
_BESIDE_LIMBUS = 0.06  # iris radii inside the limbus
_LEAST_ARC = 0.2  # of an outline; a shorter one does not say where the centre is
_HIDDEN_WEIGHT = 1e-3  # of a point under a lid, against 1 for one that shows
_SHARED_SHAPE = 0.5  # how much of the other outline's ovalness a hidden part is given
_NATURAL_OVALNESS = 0.05  # seen head on, irises and pupils are about this far from round


def stretch(oval: complex) -> Floats:
    """The 2x3 map that gives a circle this ovalness, and keeps its area and does not turn it."""
    half = abs(oval) / 2
    cos, sin = math.cos(cmath.phase(oval)), math.sin(cmath.phase(oval))
    along_and_across = np.array([[cos, sin, 0], [sin, -cos, 0]])
    return math.cosh(half) * np.eye(2, 3) + math.sinh(half) * along_and_across


def foreshortening(pupil: Ellipse, limbus: Ellipse) -> complex:
    """The ovalness that a sideways gaze or oblong pixels have given both outlines."""
    shared = (pupil.ovalness + limbus.ovalness) / 2
    return shared * abs(shared) ** 2 / (abs(shared) ** 2 + _NATURAL_OVALNESS**2)


def completed(pupil: Ellipse, limbus: Ellipse, iris: Mask) -> tuple[Ellipse, Ellipse]:
    """Each outline fitted to its visible arc, and to the other's shape where it is hidden."""
    pupil = _through_arc(pupil, iris, _BESIDE_PUPIL * (limbus.radius - pupil.radius), like=limbus)
    limbus = _through_arc(limbus, iris, -_BESIDE_LIMBUS * limbus.radius, like=pupil)
    return pupil, limbus


def _through_arc(outline: Ellipse, iris: Mask, beside: float, *, like: Ellipse) -> Ellipse:
    points, outward = polar.rays(outline, _RAYS)
    shows = polar.sample_rays(iris.view(np.uint8), points, outward, np.array([beside]))[:, 0]
    arc = float(shows.mean())
    if not _LEAST_ARC < arc < 1:
        return outline
    # Where `like`'s shape is a circle, a pull toward a circle is a pull toward that shape.
    shape = _SHARED_SHAPE * like.ovalness
    rounded = points @ stretch(-shape)[:, :2].T
    hidden_share = 1 - arc
    fitted = fit_ellipse(rounded, shows + _HIDDEN_WEIGHT, roundness=hidden_share**2)
    return fitted.transformed(stretch(shape)) if fitted else outline
