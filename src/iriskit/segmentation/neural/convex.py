"""The convex prior as a plug-in: it widens the opening until what shows through it is convex."""

from functools import partial

import numpy as np

from iriskit.geometry.regions import Region, Scored
from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.models.weights import CONVEX_PRIOR
from iriskit.segmentation.neural.network import Prediction, open_session
from iriskit.segmentation.neural.session import ForkSafeSession

_STEEPNESS = 4.0  # logits to a pixel at an ellipse's edge; about the network's own
_MARGIN = 3  # pixels of a map around the region, which hold its soft edge


class ConvexPlugin:
    """Runs the prior's ONNX export. With `eyeball`, the whole opening is made convex too."""

    def __init__(self, threads: int | None, *, eyeball: bool) -> None:
        self._session = ForkSafeSession(partial(open_session, CONVEX_PRIOR.read_bytes(), threads))
        self._eyeball = eyeball

    def __call__(
        self, prediction: Prediction, pupil: Ellipse | None, limbus: Ellipse | None
    ) -> list[Region]:
        """Convex completions of the visible pupil, the visible iris disc and perhaps the eye."""
        view = prediction.view
        # What the network makes of the padding past the frame's edge must not count.
        opening = np.where(prediction.inside, prediction.maps["opening"], np.float32(-_STEEPNESS))
        discs = [disc.transformed(view.matrix) for disc in (pupil, limbus) if disc]
        regions = [_cut_to_disc(opening, disc) for disc in discs]
        if self._eyeball:
            regions.append(opening)
        return [self._complete(logits, view) for logits in regions]

    def _complete(self, logits: Floats, view: View) -> Region:
        box = Box.of_mask(logits > 0).grown(_MARGIN).within(Box.of(logits.shape))
        (probabilities,) = self._session().run(None, {"logits": logits[box.slices][None]})
        return Scored(probabilities[0] - 0.5, view.part(box))


def _cut_to_disc(logits: Floats, disc: Ellipse) -> Floats:
    x, y = Box.of(logits.shape).grid()
    depth = (1 - disc.reach(x, y)) * disc.radius
    return np.minimum(logits, _STEEPNESS * depth)
