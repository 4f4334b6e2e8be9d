"""From the network's nested maps to the probabilities of the planes that labels describe."""

from typing import Literal

import torch
from torch import Tensor

from iriskit.training.convex import ConvexPrior
from iriskit.training.planes import PLANES

_FILLED_PROBABILITY = 0.9  # of what the prior adds: short of certainty, so that logarithms hold


def plane_probabilities(
    logits: Tensor, *, convex: bool | Literal["all"] = False, outlines: bool = False
) -> Tensor:
    """The probability of each of `PLANES`, from the network's logits.

    With `outlines`, the two discs are those that ellipses are fitted to, if there are such.
    """
    opening, limbus, pupil, lashes, reflections, *outline_maps = logits.float().sigmoid().unbind(1)
    visible_disc = opening * limbus
    visible_pupil = visible_disc * pupil
    if convex:
        visible_pupil = _convex(visible_pupil)
        visible_disc = torch.maximum(_convex(visible_disc), visible_pupil)
        if convex == "all":
            opening = _convex(opening)
        opening = torch.maximum(opening, visible_disc)
    if outlines and outline_maps:
        limbus, pupil = outline_maps
    named = {
        "background": 1 - opening,
        "sclera": opening - visible_disc,
        "iris": visible_disc - visible_pupil,
        "pupil": visible_pupil,
        "limbus_disc": limbus,
        "pupil_disc": pupil,
        "usable": (visible_disc - visible_pupil) * (1 - lashes) * (1 - reflections),
        "eyelashes": lashes,
        "reflections": reflections,
    }
    return torch.stack([named[plane] for plane in PLANES], dim=1)


def _convex(region: Tensor) -> Tensor:
    """The region with what the convex prior adds to it."""
    filled: Tensor = ConvexPrior()(torch.logit(region, eps=1e-6))
    is_added = (filled > 0.5) & (region < 0.5)
    return torch.where(is_added, filled * _FILLED_PROBABILITY, region)
