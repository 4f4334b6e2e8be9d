"""Connected pieces of a mask."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Mask

Contour: TypeAlias = NDArray[Any]  # (n, 1, 2) pixels, as OpenCV gives them


def outlines(mask: Mask) -> Sequence[Contour]:
    """The outer contour of each connected piece."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return contours


def piece_over(mask: Mask, box: Box) -> Mask | None:
    """The connected piece that has the most pixels in a box, with its holes filled."""
    in_box = box.within(Box.of(mask.shape)).slices
    best_piece = None
    best_count = 0
    for contour in outlines(mask):
        most_possible = math.prod(Box.of_pixels(contour).within(box).shape)
        if most_possible <= best_count:
            continue
        piece = np.zeros(mask.shape, np.uint8)
        cv2.drawContours(piece, [contour], -1, (1,), cv2.FILLED)
        count = int(np.count_nonzero(piece[in_box]))
        if count > best_count:
            best_piece = piece.view(bool)
            best_count = count
    return best_piece


def filled_hull(mask: Mask) -> Mask:
    """The convex hull of a mask's pixels."""
    hull = np.zeros(mask.shape, np.uint8)
    if contours := outlines(mask):
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(contours)), (1,))
    return hull.view(bool)
