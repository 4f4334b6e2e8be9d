"""The convex prior (after Liu, Tai and Luo), written once: the engine runs its ONNX export.

A region is convex when no point outside it has more than half of its neighbourhood inside, at any
scale. The prior smooths the region, and then adds the points that break this rule, scale by scale.
Run this module to write the engine's copy again.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from iriskit.models.weights import CONVEX_PRIOR
from iriskit.training.model_files import to_onnx

RADII = (15, 10, 5, 3, 1)
_CYCLES = 12
_SMOOTHING_STEPS = 2
_SMOOTHING_WEIGHT = 0.5  # lambda; epsilon is 1


def _gaussian(size: int, sigma: float, like: Tensor) -> Tensor:
    """The matrix that blurs along one axis. On small maps it beats a wide convolution."""
    places = torch.arange(size, dtype=like.dtype, device=like.device)
    # Cutting the tails keeps denormal numbers, which are slow, out of the products.
    spread = ((places[:, None] - places) / sigma) ** 2
    total = sum(math.exp(-((step / sigma) ** 2) / 2) for step in range(-50, 51))
    return torch.where(spread < 25, torch.exp(-spread.clamp(max=25) / 2) / total, 0)


def _coverage(logits: Tensor) -> Tensor:
    """How much of each pixel lies where the logits are above zero, however steep they are."""
    padded = functional.pad(logits, (1, 1, 1, 1), mode="replicate")
    across = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]
    down = padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    return (2 * logits / torch.sqrt(across**2 + down**2 + 1e-6) + 0.5).clamp(0, 1)


class ConvexPrior(nn.Module):
    """A region's logits (N, H, W) to the share of each pixel that its convex completion covers."""

    def forward(self, logits: Tensor) -> Tensor:
        height, width = logits.shape[1:]
        rows, columns = _gaussian(height, 1, logits), _gaussian(width, 1, logits)
        smoothed = logits
        for _ in range(_SMOOTHING_STEPS):
            smoothed = logits - _SMOOTHING_WEIGHT * (1 - 2 * (rows @ smoothed.sigmoid() @ columns))

        # A Gaussian stands in for the disc of equal spread: it is separable, and as symmetric.
        blurs = [
            (r / 2, _gaussian(height, r / 2, logits), _gaussian(width, r / 2, logits))
            for r in RADII
        ]
        region = _coverage(smoothed.detach())
        for sigma, rows, columns in blurs * _CYCLES:
            # At this gain a straight edge maps onto itself, to a fraction of a pixel.
            gain = sigma * math.sqrt(2 * math.pi)
            region = torch.maximum(
                region, (gain * (rows @ region @ columns - 0.5) + 0.5).clamp(max=1)
            )

        # The projection has no useful gradient, so the smoothed region's passes straight through.
        soft = smoothed.sigmoid()
        return soft + (region - soft).detach()


if __name__ == "__main__":
    sizes = {1: torch.export.Dim.DYNAMIC, 2: torch.export.Dim.DYNAMIC}
    model = to_onnx(ConvexPrior(), torch.zeros(1, 40, 50), "logits", "cover", dynamic=sizes)
    CONVEX_PRIOR.write_bytes(model.SerializeToString())
