"""Canny's edge points, which are the candidates that the detectors judge."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Floats, Mask
from iriskit.segmentation.classical import Picture

# The side of a disc, along x.
LEFT = -1
RIGHT = 1

_SIGMA = 1.5  # pixels of smoothing; by trial
_THRESHOLDS = (40, 80)  # of a 5x5 Sobel: under a grey level a pixel, so that no true edge is lost
_MIN_SIDEWAYS = 0.15  # of a unit gradient along x; a more level edge is likelier a lid's


class Edges(NamedTuple):
    points: NDArray[np.intp]  # (n, 2)
    gradients: Floats  # (n, 2), of unit length, toward the brighter side

    def where(self, chosen: Mask) -> "Edges":
        return Edges(self.points.compress(chosen, axis=0), self.gradients.compress(chosen, axis=0))

    def facing(self, side: int) -> "Edges":
        """The points that may lie on the `LEFT` or `RIGHT` of a dark disc."""
        return self.where(self.gradients[:, 0] * side > _MIN_SIDEWAYS)


def find_edges(picture: Picture) -> Edges:
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), _SIGMA)
    dx = cv2.Sobel(smooth, -1, 1, 0, ksize=5).astype(np.int16)
    dy = cv2.Sobel(smooth, -1, 0, 1, ksize=5).astype(np.int16)
    pixels = np.flatnonzero(cv2.Canny(dx, dy, *_THRESHOLDS, L2gradient=True) > 0)
    y, x = np.divmod(pixels, picture.shape[1])
    gradients = np.array([dx.take(pixels), dy.take(pixels)], np.float32)
    return Edges(np.array([x, y]).T, (gradients / np.hypot(*gradients)).T)
