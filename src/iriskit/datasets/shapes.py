"""Turn the shapes that people draw into masks."""

import math
import re
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import ArrayLike

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.io.image import read_grey

_LASH_PEN = 2  # pixels wide, for lashes drawn as lines; a rule of thumb
# OpenCV fills every pixel on a polygon's edge too, so polygons are filled on a grid that is this
# many times as fine. A pixel is inside where a little over half of it is filled, which makes up
# for the edge on that grid.
_SUPERSAMPLING = 4
_MIN_COVERAGE = 150  # of 255
_RUNS = ("runs", "compressed runs")  # COCO's run lengths, as a list and as a text
_LINES = ("line", "linestrip")  # LabelMe's open shapes
# How many different points a shape needs to enclose anything.
_FEWEST_POINTS = {"polygon": 3, "line": 3, "linestrip": 3, "circle": 2, "rectangle": 2}
# COCO spells each run as up to 7 groups of 5 bits. The letters P to o say that more follow.
_COMPRESSED_RUNS = re.compile(rb"(?:[P-o]{0,6}[0-O])++")


def as_points(coordinates: ArrayLike) -> Floats:
    """Rows of x and y, from a list of pairs or from a flat list."""
    return np.array(coordinates, float).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Drawing:
    """One shape of one class. Points count from the top-left corner, as the tools have them."""

    mask: str
    kind: str  # one of LabelMe's shape types, or one of `_RUNS`
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))  # or plain run lengths
    encoded: bytes = b""  # the PNG of LabelMe's "mask" shape, or compressed run lengths

    @property
    def is_lash_line(self) -> bool:
        return self.kind in _LINES and self.mask == "eyelashes" and len(self.points) > 0

    @property
    def is_stray_click(self) -> bool:
        """Whether it encloses nothing."""
        if self.kind in ("point", "points"):
            return True
        if self.kind not in _FEWEST_POINTS or self.is_lash_line:
            return False
        different_points = {(x, y) for x, y in self.points.tolist()}
        return len(different_points) < _FEWEST_POINTS[self.kind]

    @property
    def is_outline(self) -> bool:
        """Whether it says which pixels belong to its class, as a mere box does not."""
        is_area = self.kind in ("polygon", "circle", "mask", *_RUNS)
        return self.is_lash_line or (is_area and not self.is_stray_click)

    def raster(self, frame: Box) -> Mask:
        """The pixels that it covers. Raises ValueError if it cannot be drawn."""
        if not np.isfinite(self.points).all():
            raise ValueError("a coordinate is not a number")
        if not self.is_outline:
            raise ValueError(f"a {self.kind} cannot outline the {self.mask}; draw a polygon")
        if self.kind == "runs":
            return _runs(self.points, frame)
        if self.kind == "compressed runs":
            return _compressed_runs(self.encoded, frame)
        if self.kind == "circle":
            return _circle(self.points, frame)
        if self.kind == "mask":
            return _patch(read_grey(self.encoded) > 0, self.points[0], frame)
        if self.kind == "polygon":
            return _polygon(self.points, frame)
        return _line(self.points, frame)


def _circle(points: Floats, frame: Box) -> Mask:
    """The points are its centre, and one on its edge."""
    x, y = points[0] - 0.5  # an `Ellipse` counts from the first pixel's centre
    radius = math.dist(*points)
    return Ellipse(x, y, radius, radius).raster(frame)


def _line(points: Floats, frame: Box) -> Mask:
    canvas = np.zeros(frame.shape, np.uint8)
    corners = points.astype(np.int32)
    cv2.polylines(canvas, [corners], isClosed=False, color=(1,), thickness=_LASH_PEN)
    return canvas.view(bool)


def _runs(lengths: Floats, frame: Box) -> Mask:
    """Runs go down the columns, and start with background."""
    if lengths.sum() != frame.right * frame.bottom:
        raise ValueError("run lengths do not add up to the image")
    is_foreground = np.arange(len(lengths)) % 2 == 1
    pixels = np.repeat(is_foreground, lengths.astype(int))
    return np.ascontiguousarray(pixels.reshape(frame.shape, order="F"))


def _compressed_runs(text: bytes, frame: Box) -> Mask:
    from pycocotools import mask as run_lengths

    # The decoder trusts its input: it reads past the end of a text that is cut off.
    if not _COMPRESSED_RUNS.fullmatch(text):
        raise ValueError("its compressed run lengths are damaged")
    pixels = run_lengths.decode({"size": list(frame.shape), "counts": text})
    # It refuses runs that are too long, but after ones that are too short it leaves old memory.
    if run_lengths.encode(pixels)["counts"] != text:
        raise ValueError("run lengths do not add up to the image")
    return np.ascontiguousarray(pixels, bool)


def _patch(patch: Mask, corner: Floats, frame: Box) -> Mask:
    """A small mask in its place, less what lies past the image's edges."""
    left, top = map(int, corner)
    height, width = patch.shape
    box = Box(left, top, left + width, top + height).within(frame)
    if 0 in box.shape:
        raise ValueError("its mask lies outside the image")
    canvas = np.zeros(frame.shape, bool)
    canvas[box.slices] = patch[box.top - top : box.bottom - top, box.left - left : box.right - left]
    return canvas


def _polygon(points: Floats, frame: Box) -> Mask:
    canvas = np.zeros(frame.shape, bool)
    box = Box.around(points).within(frame)
    height, width = box.shape
    fine = np.zeros((height * _SUPERSAMPLING, width * _SUPERSAMPLING), np.uint8)
    if fine.size:
        corners = np.floor((points - (box.left, box.top)) * _SUPERSAMPLING).astype(np.int32)
        cv2.fillPoly(fine, [corners], (255,))
        coverage = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        canvas[box.slices] = coverage > _MIN_COVERAGE
    return canvas
