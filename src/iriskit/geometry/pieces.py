"""Connected pieces of a map of scores."""

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats, Mask


def strongest_pieces(region: Mask, strength: Floats, count: int = 1) -> list[Mask]:
    """Up to `count` connected pieces of `region` with the highest summed strength, holes filled."""
    total, labels = cv2.connectedComponents(region.view(np.uint8), connectivity=8)
    if total == 2 and strength[region].any():
        return [_filled(region.copy())]
    sums = np.bincount(labels[region], strength[region], minlength=total)
    order = [label for label in np.argsort(-sums)[:count] if label and sums[label] > 0]
    return [_filled(labels == label) for label in order]


def _filled(piece: Mask) -> Mask:
    outlines, _ = cv2.findContours(piece.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(piece.view(np.uint8), outlines, -1, (1,), cv2.FILLED)
    return piece


def filled_hull(mask: Mask) -> Mask:
    """The convex hull of a mask's pixels."""
    hull = np.zeros(mask.shape, np.uint8)
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if outlines:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), (1,))
    return hull.view(bool)
