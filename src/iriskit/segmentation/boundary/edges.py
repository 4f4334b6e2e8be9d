"""Canny's edge points, which are the candidates that the detectors judge."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Floats, Mask
from iriskit.segmentation.classical import Picture

_SIGMA = 1.5
_THRESHOLDS = (40, 80)  # of a 5x5 Sobel: under a grey level a pixel, so that no true edge is lost


class Edges(NamedTuple):
    points: NDArray[np.intp]  # (n, 2)
    gradients: Floats  # (n, 2), of unit length, toward the brighter side

    def where(self, chosen: Mask) -> "Edges":
        return Edges(*(rows.compress(chosen, axis=0) for rows in self))

    def facing(self, side: int) -> "Edges":
        """The points that may lie on the left (-1) or right (1) of a dark disc."""
        return self.where(self.gradients[:, 0] * side > 0.15)


def find_edges(picture: Picture) -> Edges:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), _SIGMA)
    dx, dy = (cv2.Sobel(smooth, -1, *order, ksize=5).astype(np.int16) for order in ((1, 0), (0, 1)))
    found = np.flatnonzero(cv2.Canny(dx, dy, *_THRESHOLDS, L2gradient=True) > 0)
    gradients = np.array([dx.take(found), dy.take(found)], np.float32)
    points = np.array(np.divmod(found, picture.shape[1])[::-1])
    return Edges(points.T, (gradients / np.hypot(*gradients)).T)
