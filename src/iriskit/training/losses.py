"""The losses of Lazarski et al.

Probabilities and targets have shape (..., classes, height, width). A loss comes back for each
leading index, so a batch gives one for each image. `known` weighs pixels, for partial labels.
"""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from iriskit.training.differences import central_differences

MAX_SURFACE_WEIGHT = 0.95  # at 1, eq. 5 would drop Dice altogether
_PIXELS = (-2, -1)  # the axes of a map
_TINY = 1e-8  # keeps logarithms and quotients finite
_SMOOTHING = 1e-6  # pixels; just enough that an absent class scores 0, not 0/0


def dice_loss(
    probabilities: Tensor,
    targets: Tensor,
    *,
    known: Tensor | float = 1.0,
    weights: Tensor | float = 1.0,
    smoothing: float = _SMOOTHING,
) -> Tensor:
    """Eq. 1, summed over the classes with these `weights`. `smoothing` spares an absent class."""
    seen = known * probabilities
    overlap = (seen * targets).sum(_PIXELS)
    sizes = (seen * probabilities).sum(_PIXELS) + (known * targets * targets).sum(_PIXELS)
    dice = (2 * overlap + smoothing) / (sizes + smoothing)
    return (weights * (1 - dice)).sum(-1)


def class_weights(targets: Tensor, *, known: Tensor | float = 1.0) -> Tensor:
    """`N / (K * N_k)` for each class, counted over the whole batch; 0 for an absent class."""
    classes = targets.shape[-3]

    def count(pixels: Tensor) -> Tensor:
        return (known * pixels).sum(_PIXELS).reshape(-1, classes).sum(0)

    in_class = count(targets)
    in_all = count(torch.ones_like(targets))
    return torch.where(in_class > 0, in_all / (classes * in_class.clamp(min=1)), 0)


def balanced_dice_loss(
    probabilities: Tensor,
    targets: Tensor,
    *,
    known: Tensor | float = 1.0,
    weights: Tensor | float = 1.0,
    smoothing: float = _SMOOTHING,
) -> Tensor:
    """Dice weighted by `class_weights`, which are scaled to a mean of 1 over the classes present.

    Unscaled, they would also multiply Dice against every other term.
    """
    balance = class_weights(targets, known=known)
    balance = balance * (balance > 0).sum() / balance.sum().clamp(min=_TINY)
    return dice_loss(
        probabilities, targets, known=known, weights=weights * balance, smoothing=smoothing
    )


def cross_entropy(probabilities: Tensor, targets: Tensor) -> Tensor:
    """Each pixel's cross-entropy over the classes, of shape (..., height, width)."""
    return -(targets * torch.log(probabilities + _TINY)).sum(-3)


def boundary_band(masks: Tensor) -> Tensor:
    """1 on the pixels on both sides of a mask's edge. Soft masks give a band of fading weights."""
    across, down = central_differences(masks)
    return torch.maximum(across.abs(), down.abs())


def boundary_loss(
    probabilities: Tensor, targets: Tensor, *, band: Tensor | None = None, floor: float = _TINY
) -> Tensor:
    """Eq. 2 with its missing minus sign: the mean cross-entropy on the `band` along all edges.

    A band that weighs less than `floor` counts as that much, so a speck cannot rule a batch.
    """
    if band is None:
        band = boundary_band(targets).amax(-3)
    weighted = (band * cross_entropy(probabilities, targets)).sum(_PIXELS)
    return weighted / band.sum(_PIXELS).clamp(min=floor)


def signed_distance(targets: Tensor) -> Tensor:
    """Pixels to the other side of each mask's edge, negative inside; 0 where it has no edge."""
    masks = (targets > 0.5).to(torch.uint8).cpu().numpy().reshape(-1, *targets.shape[-2:])
    distances = np.zeros(masks.shape, np.float32)
    for mask, distance in zip(masks, distances, strict=True):
        if mask.any() and not mask.all():
            outside = cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            inside = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            distance[:] = outside - inside
    return torch.from_numpy(distances).reshape(targets.shape).to(targets.device)


def surface_loss(
    probabilities: Tensor,
    targets: Tensor,
    *,
    known: Tensor | float = 1.0,
    weights: Tensor | float = 1.0,
) -> Tensor:
    """Eq. 3 with distances in diagonals, averaged over the pixels: as a sum it swamps the rest."""
    distances = signed_distance(targets) / math.hypot(*targets.shape[-2:])
    return (weights * (known * distances * probabilities).mean(_PIXELS)).sum(-1)


def surface_weight(done: float) -> float:
    """The schedule of eq. 5: the share of the training budget that is spent, capped."""
    return min(done, MAX_SURFACE_WEIGHT)


def head_loss(
    *,
    dice: Tensor | float = 0.0,
    boundary: Tensor | float = 0.0,
    surface: Tensor | None = None,
    done: float,
) -> Tensor:
    """Eq. 5: the surface loss, if there is one, takes over from Dice as training goes on."""
    if surface is None:
        return torch.as_tensor(dice + boundary)
    weight = surface_weight(done)
    return (1 - weight) * dice + weight * surface + boundary


def total_loss(geometry: Tensor, noise: Tensor, *, noise_weight: float = 3.0) -> Tensor:
    """Eq. 4."""
    return geometry + noise_weight * noise
