"""Pulling and Pushing: each edge point is a spring, and their summed force moves the centre."""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats

_ITERATIONS, _RELAXATIONS = 5, 8
_AT_REST = 0.15  # pixels that the centre still moves
_SAMPLES = 41
_GLARE = 50  # grey levels


def directions(*sectors: tuple[float, float]) -> Floats:
    """Unit rays every five degrees through these sectors. 90 degrees is down."""
    turn = np.radians(np.concatenate([np.arange(start, end + 1, 5) for start, end in sectors]))
    return np.column_stack([np.cos(turn), np.sin(turn)])


class Rest(NamedTuple):
    circle: Ellipse
    agreement: float  # the share of the springs whose edge point lies on the circle
    step: float  # the rise in grey level across it, which two thirds of the springs show


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])


def pull_and_push(
    picture: Floats, start: Ellipse, outward: Floats, *, play: float, blur: float
) -> Rest:
    """The circle at which the springs come to rest.

    Edges are sought within `play` radii of it, and are about `blur` radii wide.
    """
    centre, radius = np.array(start.centre), start.radius
    for iteration in range(_ITERATIONS):
        reach = max(play * 0.7**iteration * radius, 3)
        offsets = np.linspace(-reach, reach, _SAMPLES)
        spacing = offsets[1] - offsets[0]
        unwrapped = polar.across(picture, centre + radius * outward, outward, offsets)
        smooth = cv2.GaussianBlur(unwrapped, (0, 0), max(blur * radius, 0.8) / spacing, sigmaY=1.0)
        rises = np.diff(smooth) * (1 - 0.5 * np.square(offsets[1:] / reach))
        edges = rises.argmax(axis=1)
        strength = np.maximum(rises.max(axis=1), 0)
        strength = (
            np.minimum(strength, _middle(strength)) + 1e-6
        )  # a lash must not outweigh the rest
        peaks = smooth.max(axis=1)
        strength[peaks > _middle(peaks) + _GLARE] = 1e-6  # too large a glint to have been filled in
        points = centre + outward * (radius + offsets[edges] + spacing / 2)[:, None]

        before, slack = centre, 0.2 * reach + 0.5
        radius = _middle(np.hypot(*(points - centre).T))
        for _ in range(_RELAXATIONS):
            lengths = np.hypot(*(points - centre).T)
            stiffness = strength / (1 + np.square((lengths - radius) / slack)) ** 2
            stiffness /= stiffness.sum()
            radius = float(stiffness @ lengths)  # the springs' rest length
            centre = centre + 1.5 * (stiffness * (lengths - radius)) @ outward
        if iteration and np.hypot(*(centre - before)) < _AT_REST:
            break
    misses = np.abs(np.hypot(*(points - centre).T) - radius)
    sides = polar.across(
        picture, centre + radius * outward, outward, radius * np.array([-4, 4]) * blur
    )
    return Rest(
        Ellipse(centre[0], centre[1], radius, radius),
        float(np.mean(misses < 0.8 + 1.3 * blur * radius)),
        float(np.sort(sides[:, 1] - sides[:, 0])[len(sides) // 3]),
    )
