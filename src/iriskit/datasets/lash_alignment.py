"""Align lash masks that were drawn with pens of two widths (Lazarski et al., section 4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats, Mask

Strategy: TypeAlias = Literal["thicken", "thin"]


def _depth(mask: Mask) -> Floats:
    """Each pixel's distance to the nearest one outside the mask."""
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(depth, np.float32)


def mean_depth(mask: Mask) -> float | None:
    """How deep a mask's pixels lie on average: a measure of the pen. None without an edge."""
    return float(_depth(mask)[mask].mean()) if mask.any() and not mask.all() else None


def thicken(mask: Mask, c: float) -> Mask:
    """Add the pixels within `c` of the mask."""
    return _depth(~mask) <= c


def thin(mask: Mask, c: float) -> Mask:
    """Remove the pixels within `c` of the mask's outside."""
    return _depth(mask) > c


@dataclass(frozen=True)
class Pens:
    """The two modes of a set's mean depths."""

    thin: float
    thick: float

    @classmethod
    def of(cls, depths: Sequence[float]) -> Self:
        """Cut the depths where the two sides differ most (Otsu's rule), and take their means."""
        ordered = np.sort(depths)
        if len(ordered) < 2:
            return cls(float(ordered[0]), float(ordered[0]))
        below = np.arange(1, len(ordered))
        low = np.cumsum(ordered)[:-1] / below
        high = (ordered.sum() - low * below) / below[::-1]
        cut = np.argmax(below * below[::-1] * (high - low) ** 2)
        return cls(float(low[cut]), float(high[cut]))

    def align(self, mask: Mask, strategy: Strategy) -> Mask:
        """Thicken a mask of the thin mode, or thin one of the thick mode, to the other's depth."""
        depth = mean_depth(mask)
        if depth is None or (2 * depth < self.thin + self.thick) != (strategy == "thicken"):
            return mask
        # A stroke's mean depth moves by about half of what is added to each of its sides.
        if strategy == "thicken":
            return thicken(mask, round(2 * (self.thick - depth)))
        return thin(mask, round(2 * (depth - self.thin)))
