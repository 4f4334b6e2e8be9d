"""Sample an image along rays that cross an ellipse, and settle the ellipse on the edge there."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.fitting import fit_ellipse
from iriskit.geometry.shapes import Ellipse, Floats

_RAYS, _OFFSETS = 64, np.linspace(-1, 1, 13)


def rays(ellipse: Ellipse, count: int) -> tuple[Floats, Floats]:
    """(count, 2) points on an outline, evenly around from +x toward +y, and unit rays outward."""
    turn = np.arange(count) * (2 * np.pi / count)
    outward = np.array([np.cos(turn), np.sin(turn)])
    reach = ellipse.reach(ellipse.x + outward[0], ellipse.y + outward[1])
    return ellipse.centre + (outward / reach).T, outward.T


def sample(image: NDArray[Any], places: Floats) -> NDArray[Any]:
    """The image at (rows, columns, 2) places, interpolated. Past its edge it is smeared."""
    grid = places.astype(np.float32)
    return cv2.remap(
        image, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def across(image: NDArray[Any], points: Floats, outward: Floats, offsets: Floats) -> NDArray[Any]:
    """The image with a row for each ray, and a column for each offset along it."""
    return sample(image, points[:, None] + outward[:, None] * offsets[:, None])


def settle(image: NDArray[Any], ellipse: Ellipse, play: float) -> Ellipse:
    """The ellipse moved onto the step from dark to bright that lies within `play` pixels of it.

    Where a ray shows no clean step, the outline stays.
    """
    points, outward = rays(ellipse, _RAYS)
    offsets = play * _OFFSETS
    found, trust = _steps(across(image, points, outward, offsets).T, offsets, strictness=2.5)
    moved = points + outward * (found * trust)[:, None]
    return (fit_ellipse(moved, trust + 0.05) if trust.any() else None) or ellipse


def steady(image: NDArray[Any], ellipse: Ellipse, play: float) -> Ellipse:
    """As `settle`, but it owes less to where it starts, so that a video's frames agree.

    An outline of which only a part shows is drawn toward a circle.
    """
    offsets = play * _OFFSETS
    for _ in range(2):
        points, outward = rays(ellipse, 2 * _RAYS)
        profiles = cv2.blur(across(image, points, outward, offsets).T.astype(np.float32), (3, 1))
        found, trust = _steps(profiles, offsets, strictness=1.0)
        if not trust.any():
            break
        heights = profiles[-1] - profiles[0]  # where lashes hang over the edge, the step is low
        trust *= np.minimum(np.maximum(1.3 * heights / np.sort(heights)[_RAYS] - 0.3, 0), 1)
        moved = points + outward * (found * trust / (trust + 0.03))[:, None]
        shown = float(trust.sum()) / len(trust)
        roundness = 2e-4 + 0.6 * shown * (1 - shown) ** 2
        ellipse = fit_ellipse(moved, trust + 0.01, roundness=roundness) or ellipse
    return ellipse


def _steps(profiles: NDArray[Any], offsets: Floats, strictness: float) -> tuple[Floats, Floats]:
    """Where each column of profiles steps from dark to bright, and how cleanly, from 0 to 1."""
    profiles, count = np.asarray(profiles, np.float32), profiles.shape[1]
    rises, heights = profiles[1:] - profiles[:-1], profiles[-1] - profiles[0]
    usual, dark = np.sort([heights, profiles[0]])[:, count // 2].tolist()
    if usual <= 0:
        return np.zeros(count), np.zeros(count)
    # A lash, a lid or a glint makes a ray fall somewhere, or run between other levels.
    falls = (np.abs(rises).sum(axis=0) - heights) / usual
    strays = (np.abs(profiles[0] - dark) + np.abs(heights - usual)) / usual
    trust = np.minimum(np.maximum(2 - strictness * (falls + strays), 0), 1)
    trust *= min(max(5 * float(trust.sum()) / count - 1.5, 0), 1)  # a few clean rays are chance
    steep = np.square(np.maximum(rises, 0))
    found = (offsets[1:] + offsets[:-1]) @ steep / (2 * steep.sum(axis=0) + 1e-12 * usual**2)
    return found, trust
