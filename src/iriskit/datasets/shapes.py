"""Turn the shapes that people draw into masks."""

import math
import re
from dataclasses import dataclass, field

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.io.image import read_grey

_LASH_PEN = 2  # pixels, for lashes drawn as lines
_FINE = 4  # polygons are filled on a finer grid, as OpenCV also fills every pixel on their edge
_RUNS = ("runs", "compressed runs")
_LINES = ("line", "linestrip")
# How many different points a shape needs to enclose anything.
_FEWEST_POINTS = {"polygon": 3, "line": 3, "linestrip": 3, "circle": 2, "rectangle": 2}
# COCO spells each run as up to 7 groups of 5 bits. The letters P to o say that more follow.
_COMPRESSED_RUNS = re.compile(rb"(?:[P-o]{0,6}[0-O])++")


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
    def is_slip(self) -> bool:
        """Whether it encloses nothing, as what a stray click leaves behind."""
        if self.kind in ("point", "points"):
            return True
        if self.kind not in _FEWEST_POINTS or self.is_lash_line:
            return False
        return len(set(map(tuple, self.points.tolist()))) < _FEWEST_POINTS[self.kind]

    @property
    def is_outline(self) -> bool:
        """Whether it says which pixels belong to its class, as a mere box does not."""
        is_area = self.kind in ("polygon", "circle", "mask", *_RUNS)
        return self.is_lash_line or (is_area and not self.is_slip)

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
            x, y = self.points[0] - 0.5
            radius = math.dist(*self.points)
            return Ellipse(x, y, radius, radius).raster(frame)
        if self.kind == "mask":
            return _patch(read_grey(self.encoded) > 0, self.points[0], frame)
        if self.kind == "polygon":
            return _polygon(self.points, frame)
        canvas = np.zeros(frame.shape, np.uint8)
        cv2.polylines(canvas, [self.points.astype(np.int32)], False, (1,), _LASH_PEN)
        return canvas.view(bool)


def _runs(lengths: Floats, frame: Box) -> Mask:
    """Runs go down the columns, and start with background."""
    if lengths.sum() != frame.right * frame.bottom:
        raise ValueError("run lengths do not add up to the image")
    pixels = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths.astype(int))
    return np.ascontiguousarray(pixels.reshape(frame.shape[::-1]).T)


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
    box = Box(left, top, left + patch.shape[1], top + patch.shape[0]).within(frame)
    if 0 in box.shape:
        raise ValueError("its mask lies outside the image")
    canvas = np.zeros(frame.shape, bool)
    canvas[box.slices] = patch[box.top - top : box.bottom - top, box.left - left : box.right - left]
    return canvas


def _polygon(points: Floats, frame: Box) -> Mask:
    canvas = np.zeros(frame.shape, bool)
    box = Box.around(points).within(frame)
    fine = np.zeros((box.shape[0] * _FINE, box.shape[1] * _FINE), np.uint8)
    if fine.size:
        cv2.fillPoly(fine, [np.floor((points - box[:2]) * _FINE).astype(np.int32)], (255,))
        canvas[box.slices] = cv2.resize(fine, box.shape[::-1], interpolation=cv2.INTER_AREA) > 150
    return canvas
