"""Sample an image along rays that cross an ellipse."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Ellipse, Floats


def rays(ellipse: Ellipse, count: int) -> tuple[Floats, Floats]:
    """(count, 2) points on an outline, evenly around from +x toward +y, and unit rays outward."""
    angles = np.arange(count) * (2 * np.pi / count)
    outward = np.array([np.cos(angles), np.sin(angles)])
    reach = ellipse.reach(ellipse.x + outward[0], ellipse.y + outward[1])
    return ellipse.centre + (outward / reach).T, outward.T


def sample(image: NDArray[Any], places: Floats) -> NDArray[Any]:
    """The image at (rows, columns, 2) places, interpolated. Past its edge it is smeared."""
    grid = places.astype(np.float32)
    return cv2.remap(
        image, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def sample_rays(
    image: NDArray[Any], points: Floats, outward: Floats, offsets: Floats
) -> NDArray[Any]:
    """The image with a row for each ray, and a column for each offset along it.

    The rays start at (n, 2) `points`, or all at one point of shape (1, 2).
    """
    return sample(image, points[:, None] + outward[:, None] * offsets[:, None])
