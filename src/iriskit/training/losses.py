"""The losses of Lazarski et al.

Probabilities and targets have shape (..., classes, height, width). A loss is returned for each
leading index, so a batch gives one for each image. `known` weighs pixels, for partial labels.
"""

import torch
from torch import Tensor
from torch.nn import functional

_PIXELS = (-2, -1)
_TINY = 1e-8


def dice_loss(
    probabilities: Tensor,
    targets: Tensor,
    *,
    known: Tensor | float = 1.0,
    weights: Tensor | float = 1.0,
    smoothing: float = 1e-6,
) -> Tensor:
    """Eq. 1, summed over the classes with these `weights`. `smoothing` spares an absent class."""
    seen = known * probabilities
    overlap = (seen * targets).sum(_PIXELS)
    sizes = (seen * probabilities).sum(_PIXELS) + (known * targets * targets).sum(_PIXELS)
    return (weights * (1 - (2 * overlap + smoothing) / (sizes + smoothing))).sum(-1)


def cross_entropy_map(probabilities: Tensor, targets: Tensor) -> Tensor:
    """Each pixel's cross-entropy, where every class is told apart from all that is not it.

    That form also serves a label that gives one class and says nothing of the others.
    """
    inside, outside = torch.log(probabilities + _TINY), torch.log(1 - probabilities + _TINY)
    return -torch.lerp(outside, inside, targets)


def boundary_band(targets: Tensor) -> Tensor:
    """The weight `b` of eq. 2: 1 within about a pixel of a class's edge, fading with soft targets."""
    padded = functional.pad(targets, (1, 1, 1, 1), mode="replicate")
    across = (padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]).abs()
    down = (padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]).abs()
    return torch.maximum(across, down)


def weighted_mean(values: Tensor, weights: Tensor, *, floor: float = _TINY) -> Tensor:
    """Each class's weighted mean over its pixels, summed over the classes.

    Weights that add up to less than `floor` count as that much, so a speck cannot rule a batch.
    """
    return ((values * weights).sum(_PIXELS) / weights.sum(_PIXELS).clamp(min=floor)).sum(-1)
