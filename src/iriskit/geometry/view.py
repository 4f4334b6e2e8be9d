"""A part of an image, scaled to a fixed size, and the way back from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.geometry.shapes import Box, Floats


@dataclass(frozen=True, eq=False)
class View:
    """A picture of `shape` (height, width), into which the 2x3 `matrix` maps the image's points."""

    matrix: Floats
    shape: tuple[int, int]

    @classmethod
    def on(cls, centre: tuple[float, float], scale: float, shape: tuple[int, int]) -> Self:
        """The view with the image's point `centre` in its middle, magnified by `scale`."""
        height, width = shape
        shift_x = (width - 1) / 2 - scale * centre[0]
        shift_y = (height - 1) / 2 - scale * centre[1]
        return cls(np.array([[scale, 0, shift_x], [0, scale, shift_y]]), shape)

    @classmethod
    def fitting(cls, box: Box, shape: tuple[int, int]) -> Self:
        """The closest view that shows all of `box` without stretching it."""
        centre = (box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2
        scale = min(shape[0] / box.shape[0], shape[1] / box.shape[1])
        return cls.on(centre, scale, shape)

    @cached_property
    def scale(self) -> float:
        """Pixels of the view to one of the image."""
        (a, b), (c, d) = self.matrix[:, :2].tolist()
        return math.sqrt(abs(a * d - b * c))

    @cached_property
    def inverse(self) -> Floats:
        """The 2x3 matrix from the view to the image."""
        return np.asarray(cv2.invertAffineTransform(self.matrix), np.float64)

    @cached_property
    def footprint(self) -> Box:
        """The part of the image's plane that the view covers."""
        return self.covered(-0.5, -0.5, self.shape[1] - 0.5, self.shape[0] - 0.5)

    def covered(self, left: float, top: float, right: float, bottom: float) -> Box:
        """A box of the image that holds this rectangle of the view."""
        (a, b, c), (d, e, f) = self.inverse.tolist()
        corners = (left, top), (left, bottom), (right, top), (right, bottom)
        xs = [a * x + b * y + c for x, y in corners]
        ys = [d * x + e * y + f for x, y in corners]
        return Box.spanning(min(xs), min(ys), max(xs), max(ys))

    def to_image(self, points: Floats) -> Floats:
        """(n, 2) points of the view, in the image."""
        inverse = self.inverse
        return points @ inverse[:, :2].T + inverse[:, 2]

    def part(self, box: Box) -> "View":
        """A box of this view's pixels, as a view of its own."""
        return View(self.matrix - [[0, 0, box.left], [0, 0, box.top]], box.shape)

    def mirrored(self) -> "View":
        """The same field, with left and right exchanged."""
        return View(self.matrix * [[-1], [1]] + [[0, 0, self.shape[1] - 1], [0, 0, 0]], self.shape)

    def halved(self) -> "View":
        """The same field at half the resolution."""
        matrix = self.matrix / 2 - [[0, 0, 0.25], [0, 0, 0.25]]  # the first pixel's centre moves
        return View(matrix, (self.shape[0] // 2, self.shape[1] // 2))

    def inside(self, image_shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Which pixels of the view fall on an image of this (height, width)."""
        (a, b, c), (d, e, f) = self.inverse.tolist()
        height, width = image_shape[:2]
        if b == d == 0 and a > 0 and e > 0:  # upright, so the image is a box in it
            left = math.ceil((-0.5 - c) / a)
            top = math.ceil((-0.5 - f) / e)
            right = math.floor((width - 0.5 - c) / a) + 1
            bottom = math.floor((height - 0.5 - f) / e) + 1
            inside = np.zeros(self.shape, bool)
            inside[Box(left, top, right, bottom).within(Box.of(self.shape)).slices] = True
            return inside
        x, y = Box.of(self.shape).grid()
        within_width = np.abs(a * x + (b * y + c - (width - 1) / 2)) <= width / 2
        within_height = np.abs(d * x + (e * y + f - (height - 1) / 2)) <= height / 2
        return within_width & within_height

    def cut(self, image: NDArray[Any]) -> Floats:
        """The view's pixels as float32, without aliasing. Past its edge the image is smeared."""
        box = self.footprint.within(Box.of(image.shape))
        if box.is_empty:
            return np.zeros(self.shape, np.float32)
        part = image[box.slices]
        # Averaging whole blocks is OpenCV's fast path; interpolation does the rest of the scaling.
        block = max(1, min(int(1 / self.scale + 0.25), *part.shape))
        if block > 1:
            part = cv2.resize(part, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA)
        middle = (block - 1) / 2
        to_image = np.array(
            [[block, 0, box.left + middle], [0, block, box.top + middle], [0, 0, 1]]
        )
        return _warp(part.astype(np.float32), self.matrix @ to_image, self.shape)

    def paste(self, picture: Floats, onto: "View") -> Floats:
        """A picture in this view's pixels, interpolated onto another view of the same image."""
        matrix = onto.matrix[:, :2] @ self.inverse
        matrix[:, 2] += onto.matrix[:, 2]
        return _warp(picture, matrix, onto.shape)


def _warp(picture: Floats, matrix: Floats, shape: tuple[int, int]) -> Floats:
    warped = cv2.warpAffine(picture, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.float32)


def standardise(picture: Floats, inside: NDArray[np.bool_]) -> Floats:
    """A picture with zero mean and unit spread over the pixels `inside`, and zero elsewhere."""
    means, spreads = cv2.meanStdDev(picture, mask=inside.view(np.uint8))
    mean = means.item()
    spread = spreads.item()
    # Rounding leaves a flat picture a trace of spread, which must not be blown up into a pattern.
    if spread <= 1e-6 * abs(mean):
        return np.zeros_like(picture)
    standard = np.asarray((picture - mean) * (1 / spread), np.float32)
    standard[~inside] = 0
    return standard
