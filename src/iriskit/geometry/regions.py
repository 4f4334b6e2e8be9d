"""Regions of an image that are kept small, and drawn at full size on request."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from iriskit.geometry.shapes import Box, Floats, Mask, Parabola
from iriskit.geometry.view import View


class Region(Protocol):
    """A set of an image's pixels. An `Ellipse` is one too."""

    @property
    def bounds(self) -> Box:
        """A box outside which the region has no pixel."""

    def raster(self, box: Box) -> Mask:
        """Which of the box's pixels belong to the region."""

    def to_full_size(self, matrix: Floats) -> "Region":
        """The region in the image, where an upright view with this 2x3 matrix showed it."""


@dataclass(frozen=True, eq=False)
class Bitmap:
    """A region given by a mask of the image's size."""

    mask: Mask

    @property
    def bounds(self) -> Box:
        return Box.of_mask(self.mask)

    def raster(self, box: Box) -> Mask:
        return self.mask[box.slices]

    def to_full_size(self, matrix: Floats) -> Region:
        return Scored(self.mask - np.float32(0.5), View(matrix, Box.of(self.mask.shape).shape))


@dataclass(frozen=True, eq=False)
class Scored:
    """The region where scores on a view are above zero.

    The scores are interpolated and then cut, which places the edge to a fraction of their pixel.
    """

    scores: Floats
    view: View

    @functools.cached_property
    def bounds(self) -> Box:
        left, top, right, bottom = Box.of_mask(self.scores > 0)
        return self.view.covered(left - 1, top - 1, right, bottom)

    def raster(self, box: Box) -> Mask:
        mask = np.zeros(box.shape, bool)
        part = box.within(self.bounds).within(self.view.footprint)
        if not part.is_empty:
            onto = View(np.array([[1.0, 0, -part.left], [0, 1, -part.top]]), part.shape)
            mask[part.relative_to(box).slices] = self.view.paste(self.scores, onto) > 0
        return mask

    def to_full_size(self, matrix: Floats) -> Region:
        image_to_scores = self.view.matrix @ np.vstack([matrix, (0, 0, 1)])
        return Scored(self.scores, View(image_to_scores, self.view.shape))


@dataclass(frozen=True)
class Between:
    """The part of a box between two lids. A lid that is None hides nothing."""

    upper: Parabola | None
    lower: Parabola | None
    bounds: Box

    def raster(self, box: Box) -> Mask:
        mask = np.zeros(box.shape, bool)
        part = box.within(self.bounds)
        if part.is_empty:
            return mask
        x, y = part.grid()
        is_open = np.ones(part.shape, bool)
        if self.upper:
            is_open &= self.upper.below(x, y) > 0
        if self.lower:
            is_open &= self.lower.below(x, y) < 0
        mask[part.relative_to(box).slices] = is_open
        return mask

    def to_full_size(self, matrix: Floats) -> Region:
        return Between(
            self.upper and self.upper.to_full_size(matrix),
            self.lower and self.lower.to_full_size(matrix),
            View(matrix, self.bounds.shape).covered(*self.bounds),
        )


@dataclass(frozen=True, eq=False)
class Union:
    """The pixels that lie in any of several regions."""

    parts: Sequence[Region]

    @property
    def bounds(self) -> Box:
        return functools.reduce(Box.joined, (part.bounds for part in self.parts))

    def raster(self, box: Box) -> Mask:
        return functools.reduce(np.logical_or, (part.raster(box) for part in self.parts))

    def to_full_size(self, matrix: Floats) -> Region:
        return Union([part.to_full_size(matrix) for part in self.parts])
