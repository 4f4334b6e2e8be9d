"""The masks of the two engines without a network, from outlines and grey levels.

Values are by trial.
"""

import cv2
import numpy as np

from iriskit.geometry.regions import Between, Scored
from iriskit.geometry.shapes import Box, Ellipse, Floats, Parabola
from iriskit.io.pixels import Grey
from iriskit.masks import Masks
from iriskit.segmentation.classical import CLOSE_SHAPE, close_view

# The iris's own grey levels are taken where neither a soft edge nor a lid is likely.
_CLEAR_WITHIN = 0.92  # iris radii
_CLEAR_BEYOND = 1.15  # pupil radii
_CLEAR_TOP = 0.4 * CLOSE_SHAPE[0]  # row of the close view
_CLEAR_BOTTOM = 0.68 * CLOSE_SHAPE[0]
_PUPIL_EDGE = 1.12  # pupil radii; the pupil's soft edge is dark, but no lash


def masks_within(
    grey: Grey, pupil: Ellipse, limbus: Ellipse, upper: Parabola | None, lower: Parabola | None
) -> Masks:
    """The masks that these outlines bound. `usable` leaves out the darkest and brightest parts."""
    view = close_view(limbus)
    picture = view.cut(grey)
    x, y = Box.of(CLOSE_SHAPE).grid()
    limbus_reach = limbus.transformed(view.matrix).reach(x, y)
    pupil_reach = pupil.transformed(view.matrix).reach(x, y)
    ring = (limbus_reach < _CLEAR_WITHIN) & (pupil_reach > _CLEAR_BEYOND) & view.inside(grey.shape)
    clear_iris = picture[ring & (y > _CLEAR_TOP) & (y < _CLEAR_BOTTOM)]
    lash_level, glint_level = _noise_levels(
        iris=clear_iris if len(clear_iris) else picture, pupil=picture[pupil_reach < 1]
    )
    lashes: Floats = lash_level - cv2.GaussianBlur(picture, (0, 0), 0.7)
    lashes[pupil_reach < _PUPIL_EDGE] = -1e-6
    return Masks(
        (grey.shape[0], grey.shape[1]),
        opening=Between(upper, lower, limbus.bounds),
        limbus=limbus,
        pupil=pupil,
        lashes=Scored(lashes, view),
        reflections=Scored(picture - glint_level, view),
        on_iris_only=True,
    )


def _noise_levels(*, iris: Floats, pupil: Floats) -> tuple[float, float]:
    """The grey levels below which a pixel is a lash, and above which it is a glint.

    Each lies well outside the iris's own spread, and by a good part of its contrast to the pupil.
    """
    low, middle, high = np.quantile(iris, (0.1, 0.5, 0.9)).tolist()
    black = min(float(np.median(pupil)), low) if len(pupil) else low
    lash_level = min(middle - 1.5 * (middle - low), 0.6 * middle + 0.4 * black)
    glint_level = max(middle + 4 * (high - middle), middle + 0.5 * (middle - black))
    return lash_level, glint_level
