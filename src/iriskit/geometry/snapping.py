"""Move an ellipse onto the step from dark to bright that lies near it. Values are by trial."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.fitting import ROUNDNESS, fit_ellipse
from iriskit.geometry.polar import rays, sample_rays
from iriskit.geometry.shapes import Ellipse, Floats

_RAYS = 64
_STEADY_RAYS = 128
_STEADY_ROUNDS = 2
_SAMPLES = np.linspace(-1, 1, 13)  # places along a ray, in search ranges


def snap_to_edge(image: NDArray[Any], ellipse: Ellipse, search_range: float) -> Ellipse:
    """The ellipse on the step within `search_range` pixels of it.

    Where a ray shows no clean step, the outline stays.
    """
    points, outward = rays(ellipse, _RAYS)
    offsets = search_range * _SAMPLES
    profiles = sample_rays(image, points, outward, offsets).T
    shifts, trust = _find_steps(profiles, offsets, strictness=2.5)
    if not trust.any():
        return ellipse
    moved = points + outward * (shifts * trust)[:, None]
    return fit_ellipse(moved, trust + 0.05) or ellipse


def snap_to_edge_steadily(image: NDArray[Any], ellipse: Ellipse, search_range: float) -> Ellipse:
    """As `snap_to_edge`, but it owes less to where it starts, so that a video's frames agree.

    An outline of which only a part shows is drawn toward a circle.
    """
    offsets = search_range * _SAMPLES
    for _ in range(_STEADY_ROUNDS):
        points, outward = rays(ellipse, _STEADY_RAYS)
        profiles = cv2.blur(
            sample_rays(image, points, outward, offsets).T.astype(np.float32), (3, 1)
        )
        shifts, trust = _find_steps(profiles, offsets, strictness=1.0)
        if not trust.any():
            break
        # Where lashes hang over the edge, the step is low.
        heights = profiles[-1] - profiles[0]
        usual_height = np.sort(heights)[_STEADY_RAYS // 2]
        trust *= _clip_to_unit(1.3 * heights / usual_height - 0.3)
        # Any ray that is trusted at all moves nearly the whole way.
        moved = points + outward * (shifts * trust / (trust + 0.03))[:, None]
        visible_share = float(trust.sum()) / len(trust)
        roundness = ROUNDNESS + 0.6 * visible_share * (1 - visible_share) ** 2
        ellipse = fit_ellipse(moved, trust + 0.01, roundness=roundness) or ellipse
    return ellipse


def _find_steps(
    profiles: NDArray[Any], offsets: Floats, strictness: float
) -> tuple[Floats, Floats]:
    """Where each column of profiles steps from dark to bright, and how cleanly, from 0 to 1."""
    profiles = np.asarray(profiles, np.float32)
    count = profiles.shape[1]
    rises = profiles[1:] - profiles[:-1]
    heights = profiles[-1] - profiles[0]
    usual_height, usual_dark = np.sort([heights, profiles[0]])[:, count // 2].tolist()
    if usual_height <= 0:
        return np.zeros(count), np.zeros(count)

    # A lash, a lid or a glint makes a ray fall somewhere, or run between other levels.
    falls = (np.abs(rises).sum(axis=0) - heights) / usual_height
    strays = (np.abs(profiles[0] - usual_dark) + np.abs(heights - usual_height)) / usual_height
    trust = _clip_to_unit(2 - strictness * (falls + strays))
    # A few clean rays are chance: trust sets in at 30% of them, and is whole at 50%.
    trust *= min(max(5 * float(trust.sum()) / count - 1.5, 0), 1)

    # The step lies at the mean of the midpoints between samples, weighted by their steepness.
    steepness = np.square(np.maximum(rises, 0))
    total = 2 * steepness.sum(axis=0) + 1e-12 * usual_height**2
    return (offsets[1:] + offsets[:-1]) @ steepness / total, trust


def _clip_to_unit(values: Floats) -> Floats:
    """On arrays this short, `np.clip` takes longer."""
    return np.minimum(np.maximum(values, 0), 1)
