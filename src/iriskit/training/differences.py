"""The gradient of a map, by finite differences."""

from torch import Tensor
from torch.nn import functional


def central_differences(maps: Tensor) -> tuple[Tensor, Tensor]:
    """The change over two pixels, across and down, at each pixel of (..., height, width) maps."""
    padded = functional.pad(maps, (1, 1, 1, 1), mode="replicate")
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    return across, down
