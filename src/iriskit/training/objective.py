"""The training objective: the network's maps, as the planes that labels describe, scored."""

import torch
from torch import Tensor

from iriskit.training import losses
from iriskit.training.batches import Batch
from iriskit.training.planes import GEOMETRY, PLANES

CROSS_ENTROPY_WEIGHT = 2.0
_SMOOTHING = 4.0  # pixels; an absent class then pays for a false blob, but not for a faint haze
_SHORTEST_BAND = 150.0  # pixels
# Ellipses and masks of one image come from different labellers; where they differ, the masks rule.
_WEIGHTS = {"limbus_disc": 0.6, "pupil_disc": 0.6}


def planes(logits: Tensor) -> Tensor:
    """The probability of each of `PLANES`, from the network's five logits."""
    opening, limbus, pupil, lashes, reflections = logits.float().sigmoid().unbind(1)
    disc = opening * limbus
    iris = disc * (1 - pupil)
    named = {
        "background": 1 - opening,
        "sclera": opening - disc,
        "iris": iris,
        "pupil": disc * pupil,
        "limbus_disc": limbus,
        "pupil_disc": pupil,
        "usable": iris * (1 - lashes) * (1 - reflections),
        "eyelashes": lashes,
        "reflections": reflections,
    }
    return torch.stack([named[plane] for plane in PLANES], dim=1)


def objective(logits: Tensor, batch: Batch, *, noise_weight: float) -> Tensor:
    """The mean loss of a batch: Dice, boundary loss and cross-entropy on all that is known."""
    found, values, known = planes(logits), batch.values, batch.known
    is_noise = torch.arange(len(PLANES), device=found.device) >= len(GEOMETRY)
    weights = found.new_tensor([_WEIGHTS.get(plane, 1.0) for plane in PLANES])
    weights = torch.where(is_noise, noise_weight, weights)
    # On real eyes noise is mostly known only where it is absent, and Dice would wipe it out.
    counts = ~is_noise | ((values * known).sum((-2, -1)) > _SMOOTHING)
    dice = losses.dice_loss(
        found, values, known=known, weights=weights * counts, smoothing=_SMOOTHING
    )
    entropy = losses.cross_entropy_map(found, values) * weights[:, None, None]
    # A step from a known to an unknown pixel is no boundary.
    band = losses.boundary_band(values) * known * (losses.boundary_band(known) == 0)
    geometry = slice(len(GEOMETRY))
    boundary = losses.weighted_mean(entropy[:, geometry], band[:, geometry], floor=_SHORTEST_BAND)
    plain = (entropy * known).mean((-2, -1)).sum(-1)
    return (dice + boundary + CROSS_ENTROPY_WEIGHT * plain).mean()
