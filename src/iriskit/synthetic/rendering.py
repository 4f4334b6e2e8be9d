"""A rendered picture with its labels, and the last steps that every kind of them shares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Side
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.synthetic.hair import LASH_COVER
from iriskit.synthetic.reflections import GLINT_COVER
from iriskit.synthetic.texture import blur, clouds


@dataclass(frozen=True, eq=False)
class Rendering:
    """A grey image with its exact labels. The masks have the names that `Masks` gives them.

    `pupil` and `limbus` are the true ellipses, whether they show or not.
    """

    image: NDArray[np.uint8]
    pupil: Ellipse
    limbus: Ellipse
    masks: dict[str, Mask]
    side: Side | None = None  # None where the eye has no corners
    pupil_shows: bool = True
    limbus_shows: bool = True
    is_shut: bool = False
    seam: Ellipse | None = None  # if shut, a circle of the iris's size on the middle of the seam


def label(
    eyeball: Mask, pupil: Ellipse | None, limbus: Ellipse, lashes: Floats, highlights: Floats
) -> dict[str, Mask]:
    """The masks, given how much of each pixel lashes and highlights cover."""
    x, y = Box.of(eyeball.shape).grid()
    in_limbus = limbus.reach(x, y) < 1
    in_pupil = pupil.reach(x, y) < 1 if pupil else np.zeros_like(eyeball)
    masks = {
        "eyeball": eyeball,
        "iris": eyeball & in_limbus & ~in_pupil,
        "pupil": eyeball & in_pupil,
        "eyelashes": lashes > LASH_COVER,
        "reflections": highlights * (1 - lashes) > GLINT_COVER,
    }
    masks["usable"] = masks["iris"] & ~masks["eyelashes"] & ~masks["reflections"]
    return masks


def photograph(rng: np.random.Generator, picture: Floats, radius: float) -> NDArray[np.uint8]:
    """Uneven light, the lens's blur and the sensor's noise."""
    height, width = picture.shape
    x, y = Box.of(picture.shape).grid()
    off_centre = np.square(x / width - 0.5) + np.square(y / height - 0.5)
    unevenness = 0.04 * clouds(rng, picture.shape, 4 * radius)
    vignette = rng.uniform(0, 0.8) * off_centre
    light = 1.08 + unevenness - vignette
    picture = blur(picture * light, max(0.35, radius * rng.uniform(0.004, 0.011)))
    picture += rng.uniform(0.002, 0.01) * rng.standard_normal(picture.shape, np.float32)
    return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)
