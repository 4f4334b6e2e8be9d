"""How the cornea of a schematic eye shows the pupil to a camera that views it from the side.

The cornea is one spherical surface. A ray's distance from a sphere's centre grows by the
refractive index as it leaves, which gives the pupil's apparent place and shape in closed form.
"""

from typing import NamedTuple

import numpy as np

from iriskit.geometry.shapes import Floats

# Millimetres, of the usual schematic adult eye.
_CORNEA_RADIUS = 7.8
_PUPIL_DEPTH = 3.6  # behind the cornea's apex
_PIVOT_DEPTH = 13.5  # of the centre of rotation, likewise
_REFRACTIVE_INDEX = 1.336  # of the aqueous humour
LIMBUS_RADIUS = 5.85
LIMBUS_HEIGHT = 10.85  # in front of the centre of rotation
PUPIL_HEIGHT = 10.45  # of the pupil's image, likewise


class Appearance(NamedTuple):
    """The pupil as seen along a ray."""

    offset: Floats  # millimetres by which the ray passes the centre of rotation
    slant: Floats  # radians between the ray and the eye's optical axis
    ovalness: Floats  # the log of the long axis over the short one
    magnification: Floats  # of the long axis, over that from straight ahead


def _traced() -> Appearance:
    inner_slant = np.radians(np.linspace(1e-3, 64, 257))
    lever = _CORNEA_RADIUS - _PUPIL_DEPTH
    inner_offset = lever * np.sin(inner_slant)
    outer_offset = _REFRACTIVE_INDEX * inner_offset
    inner_incidence = np.arcsin(inner_offset / _CORNEA_RADIUS)
    outer_incidence = np.arcsin(outer_offset / _CORNEA_RADIUS)
    slant = inner_slant + outer_incidence - inner_incidence

    bending = _REFRACTIVE_INDEX / np.cos(outer_incidence) - 1 / np.cos(inner_incidence)
    long_axis = np.sin(inner_slant) / np.sin(slant)
    short_axis = np.cos(inner_slant) / (1 + bending * lever / _CORNEA_RADIUS * np.cos(inner_slant))
    offset = outer_offset + (_PIVOT_DEPTH - _CORNEA_RADIUS) * np.sin(slant)
    return Appearance(offset, slant, np.log(long_axis / short_axis), long_axis / long_axis[0])


_TABLE = _traced()
LARGEST_OFFSET = float(_TABLE.offset[-1])


def appearance(offset: Floats) -> Appearance:
    """The pupil whose centre is seen so many millimetres beside the centre of rotation."""
    return Appearance(offset, *(np.interp(offset, _TABLE.offset, column) for column in _TABLE[1:]))
