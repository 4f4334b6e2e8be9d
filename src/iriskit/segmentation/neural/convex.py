"""The convex prior as a plug-in: it widens the opening until what shows through it is convex."""

from functools import partial

import numpy as np

from iriskit.geometry.regions import Region, Scored
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.models.weights import CONVEX_PRIOR
from iriskit.segmentation.neural.network import Prediction, open_session
from iriskit.segmentation.neural.session import ForkSafeSession

_STEEPNESS = 4.0  # logits to a pixel at an ellipse's edge; about the network's own
_MARGIN = 3  # pixels


class ConvexPlugin:
    def __init__(self, threads: int | None, *, eyeball: bool) -> None:
        self._session = ForkSafeSession(partial(open_session, CONVEX_PRIOR.read_bytes(), threads))
        self._eyeball = eyeball

    def __call__(self, look: Prediction, pupil: Ellipse, limbus: Ellipse) -> list[Region]:
        """Convex completions of the visible pupil, the visible iris disc and perhaps the eye."""
        return [self._complete(look, disc) for disc in (pupil, limbus, *[None] * self._eyeball)]

    def _complete(self, look: Prediction, disc: Ellipse | None) -> Region:
        # What the network makes of the padding past the frame's edge must not count.
        logits = np.where(look.inside, look.maps["opening"], np.float32(-_STEEPNESS))
        if disc:
            seen = disc.transformed(look.view.matrix)
            depth = (1 - seen.reach(*Box.of(logits.shape).grid())) * seen.radius
            logits = np.minimum(logits, _STEEPNESS * depth)
        box = Box.of_mask(logits > 0).grown(_MARGIN).within(Box.of(logits.shape))
        (cover,) = self._session().run(None, {"logits": logits[box.slices][None]})
        return Scored(cover[0] - 0.5, look.view.part(box))
