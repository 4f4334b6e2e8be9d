"""Connected pieces of a mask."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Mask


def outlines(mask: Mask) -> Sequence[Any]:
    """The outer contour of each connected piece, as OpenCV gives them."""
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def piece_over(mask: Mask, box: Box) -> Mask | None:
    """The connected piece that has the most pixels in a box, with its holes filled."""
    best, most, part = None, 0, box.within(Box.of(mask.shape)).slices
    for outline in outlines(mask):
        if math.prod(Box.of_pixels(outline).within(box).shape) > most:
            piece = np.zeros(mask.shape, np.uint8)
            cv2.drawContours(piece, [outline], -1, (1,), cv2.FILLED)
            if (count := int(np.count_nonzero(piece[part]))) > most:
                best, most = piece.view(bool), count
    return best


def filled_hull(mask: Mask) -> Mask:
    """The convex hull of a mask's pixels."""
    hull = np.zeros(mask.shape, np.uint8)
    if pieces := outlines(mask):
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(pieces)), (1,))
    return hull.view(bool)
