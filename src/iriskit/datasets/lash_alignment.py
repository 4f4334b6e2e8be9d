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
    if not mask.any() or mask.all():
        return None
    return float(_depth(mask)[mask].mean())


def thicken(mask: Mask, distance: float) -> Mask:
    """Add the pixels within `distance` of the mask, which the paper calls c."""
    return _depth(~mask) <= distance


def thin(mask: Mask, distance: float) -> Mask:
    """Remove the pixels within `distance` of the mask's outside."""
    return _depth(mask) > distance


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
        # Each of these has an entry for every possible cut.
        count_below = np.arange(1, len(ordered))
        count_above = len(ordered) - count_below
        mean_below = np.cumsum(ordered)[:-1] / count_below
        mean_above = (ordered.sum() - mean_below * count_below) / count_above
        variance_between = count_below * count_above * (mean_above - mean_below) ** 2
        cut = np.argmax(variance_between)
        return cls(float(mean_below[cut]), float(mean_above[cut]))

    def align(self, mask: Mask, strategy: Strategy) -> Mask:
        """Thicken a mask of the thin mode, or thin one of the thick mode, to the other's depth."""
        depth = mean_depth(mask)
        if depth is None:
            return mask
        is_thin = 2 * depth < self.thin + self.thick
        # A stroke's mean depth moves by about half of what is added to each of its sides.
        if strategy == "thicken" and is_thin:
            return thicken(mask, round(2 * (self.thick - depth)))
        if strategy == "thin" and not is_thin:
            return thin(mask, round(2 * (depth - self.thin)))
        return mask
