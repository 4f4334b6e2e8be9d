"""The convex prior (after Liu, Tai and Luo), written once: the engine runs its ONNX export.

A region is convex when no point outside it has more than half of its neighbourhood inside, at any
scale. The prior smooths the region, and then adds the points that break this rule, scale by scale.
Run this module to write the engine's copy again.
"""

import math

import torch
from torch import Tensor, nn

from iriskit.models.weights import CONVEX_PRIOR
from iriskit.training.differences import central_differences
from iriskit.training.onnx_export import to_onnx

RADII = (15, 10, 5, 3, 1)  # of the neighbourhoods, in pixels of a map, from coarse to fine
_CYCLES = 12  # times through the radii; a fixed number, so that the export has no loop
_SMOOTHING_STEPS = 2  # before the points are added
_SMOOTHING_WEIGHT = 0.5  # lambda; epsilon is 1
_TAIL = 5  # standard deviations at which a Gaussian is cut


class _Blur:
    """A Gaussian blur as two matrix products. On small maps it beats a wide convolution."""

    def __init__(self, sigma: float, like: Tensor) -> None:
        height, width = like.shape[1:]
        self.sigma = sigma
        self._rows = _gaussian_matrix(height, sigma, like)
        self._columns = _gaussian_matrix(width, sigma, like)

    def __call__(self, maps: Tensor) -> Tensor:
        return self._rows @ maps @ self._columns


def _gaussian_matrix(size: int, sigma: float, like: Tensor) -> Tensor:
    places = torch.arange(size, dtype=like.dtype, device=like.device)
    squares = ((places[:, None] - places) / sigma) ** 2
    total = sum(math.exp(-((step / sigma) ** 2) / 2) for step in range(-50, 51))
    # Cutting the tails keeps denormal numbers, which are slow, out of the products.
    return torch.where(squares < _TAIL**2, torch.exp(-squares.clamp(max=_TAIL**2) / 2) / total, 0)


def _coverage(logits: Tensor) -> Tensor:
    """How much of each pixel lies where the logits are above zero, however steep they are."""
    across, down = central_differences(logits)
    return (2 * logits / torch.sqrt(across**2 + down**2 + 1e-6) + 0.5).clamp(0, 1)


class ConvexPrior(nn.Module):
    """A region's logits (N, H, W) to the share of each pixel that its convex completion covers."""

    def forward(self, logits: Tensor) -> Tensor:
        smooth = _Blur(1, logits)
        smoothed = logits
        for _ in range(_SMOOTHING_STEPS):
            smoothed = logits - _SMOOTHING_WEIGHT * (1 - 2 * smooth(smoothed.sigmoid()))

        # A Gaussian stands in for the disc of equal spread: it is separable, and as symmetric.
        blurs = [_Blur(radius / 2, logits) for radius in RADII]
        region = _coverage(smoothed.detach())
        for _ in range(_CYCLES):
            for blur in blurs:
                # At this gain a straight edge maps onto itself, to a fraction of a pixel.
                gain = blur.sigma * math.sqrt(2 * math.pi)
                surrounded = (gain * (blur(region) - 0.5) + 0.5).clamp(max=1)
                region = torch.maximum(region, surrounded)

        # The projection has no useful gradient, so the smoothed region's passes straight through.
        soft = smoothed.sigmoid()
        return soft + (region - soft).detach()


if __name__ == "__main__":
    sizes = {1: torch.export.Dim.DYNAMIC, 2: torch.export.Dim.DYNAMIC}
    model = to_onnx(ConvexPrior(), torch.zeros(1, 40, 50), "logits", "cover", dynamic=sizes)
    CONVEX_PRIOR.write_bytes(model.SerializeToString())
