"""Boxes, ellipses and parabolas, in pixels, with the centre of the top-left pixel at (0, 0)."""

import cmath
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
LID_SPAN = 1.3  # lids are fitted this many iris radii to each side; by trial


class Box(NamedTuple):
    """The pixels with left <= x < right and top <= y < bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> Self:
        """The whole of an image of this (height, width)."""
        return cls(0, 0, shape[1], shape[0])

    @classmethod
    def of_mask(cls, mask: Mask) -> Self:
        """The smallest box that holds a mask's pixels."""
        return cls.of_pixels(mask.view(np.uint8))

    @classmethod
    def of_pixels(cls, pixels: NDArray[Any]) -> Self:
        """The same for an OpenCV contour, or for an 8-bit mask."""
        left, top, width, height = cv2.boundingRect(pixels)
        return cls(left, top, left + width, top + height)

    @classmethod
    def around(cls, points: Floats) -> Self:
        """A box that holds these (x, y) points, with a pixel to spare."""
        left, top = points.min(axis=0).tolist()
        right, bottom = points.max(axis=0).tolist()
        return cls.spanning(left, top, right, bottom)

    @classmethod
    def spanning(cls, left: float, top: float, right: float, bottom: float) -> Self:
        """A box that holds these coordinates, with a pixel to spare."""
        return cls(
            math.floor(left) - 1, math.floor(top) - 1, math.ceil(right) + 2, math.ceil(bottom) + 2
        )

    def within(self, other: "Box") -> "Box":
        """The overlap of two boxes, which may be empty."""
        left = max(self.left, other.left)
        top = max(self.top, other.top)
        right = min(self.right, other.right)
        bottom = min(self.bottom, other.bottom)
        return Box(left, top, max(left, right), max(top, bottom))

    def joined(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def relative_to(self, other: "Box") -> "Box":
        """This box, counted from the top-left pixel of another."""
        x, y = other.left, other.top
        return Box(self.left - x, self.top - y, self.right - x, self.bottom - y)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def is_empty(self) -> bool:
        return self.left == self.right or self.top == self.bottom

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grid(self) -> tuple[Floats, Floats]:
        """The x and y of the pixels, as a row and a column that broadcast together."""
        x = np.arange(self.left, self.right, dtype=np.float32)
        y = np.arange(self.top, self.bottom, dtype=np.float32)
        return x[None, :], y[:, None]


def to_frame(
    x: Floats, y: Floats, origin: tuple[float, float], angle: float
) -> tuple[Floats, Floats]:
    """Coordinates in the frame that lies at `origin` and is turned by `angle`."""
    cos, sin = math.cos(angle), math.sin(angle)
    dx = x - origin[0]
    dy = y - origin[1]
    return dx * cos + dy * sin, dy * cos - dx * sin


def from_frame(u: Floats, v: Floats, origin: tuple[float, float], angle: float) -> Floats:
    """The inverse of `to_frame`, as (x, y) points of shape (..., 2)."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.stack([origin[0] + u * cos - v * sin, origin[1] + u * sin + v * cos], axis=-1)


@dataclass(frozen=True)
class Ellipse:
    """Centre, semi-axes `a >= b`, and the angle of `a` in radians from +x toward +y, in [0, pi)."""

    x: float
    y: float
    a: float
    b: float
    angle: float = 0.0

    def __post_init__(self) -> None:
        angle = self.angle if self.a >= self.b else self.angle + math.pi / 2
        normalised = {
            "x": self.x,
            "y": self.y,
            "a": max(self.a, self.b),
            "b": min(self.a, self.b),
            "angle": angle % math.pi % math.pi,  # once rounds a tiny negative angle up to pi
        }
        for name, value in normalised.items():
            object.__setattr__(self, name, float(value))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x, self.y

    @property
    def radius(self) -> float:
        """The radius of the circle of equal area."""
        return math.sqrt(self.a * self.b)

    @property
    def ovalness(self) -> complex:
        """The log of the axes' ratio, turned by twice the angle: stretches then add up."""
        return cmath.rect(math.log(self.a / self.b), 2 * self.angle)

    @property
    def _shape_matrix(self) -> tuple[float, float, float]:
        """xx, xy and yy of the symmetric matrix whose eigenvalues are a**2 and b**2."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        aa = self.a**2
        bb = self.b**2
        xx = aa * cos**2 + bb * sin**2
        xy = (aa - bb) * cos * sin
        yy = aa * sin**2 + bb * cos**2
        return xx, xy, yy

    @property
    def bounds(self) -> Box:
        xx, _, yy = self._shape_matrix
        half_width = math.sqrt(xx)
        half_height = math.sqrt(yy)
        return Box.spanning(
            self.x - half_width, self.y - half_height, self.x + half_width, self.y + half_height
        )

    def raster(self, box: Box) -> Mask:
        """Which of the box's pixels have their centre inside."""
        # Each row meets the ellipse in one span, which is cheaper than testing every pixel.
        x, y = box.grid()
        _, xy, yy = self._shape_matrix
        room = 1 - np.square(y - self.y) / yy
        middle = self.x + (y - self.y) * (xy / yy)
        half = np.sqrt(np.maximum(room, 0) / yy) * (self.a * self.b)
        return (x > middle - half) & (x < middle + half)

    def points(self, count: int = 128) -> Floats:
        """(count, 2) points on the outline."""
        angles = np.linspace(0, 2 * math.pi, count, endpoint=False)
        return from_frame(self.a * np.cos(angles), self.b * np.sin(angles), self.centre, self.angle)

    def reach(self, x: Floats, y: Floats) -> Floats:
        """How far out points lie: 0 at the centre, 1 on the outline."""
        u, v = to_frame(x, y, self.centre, self.angle)
        return np.sqrt(np.square(u / self.a) + np.square(v / self.b))

    def transformed(self, matrix: Floats) -> "Ellipse":
        """This ellipse under a 2x3 affine map."""
        (p, q, shift_x), (r, s, shift_y) = matrix.tolist()
        xx, xy, yy = self._shape_matrix
        new_xx = p * p * xx + 2 * p * q * xy + q * q * yy
        new_xy = p * r * xx + (p * s + q * r) * xy + q * s * yy
        new_yy = r * r * xx + 2 * r * s * xy + s * s * yy
        # The new matrix's eigenvalues are mean + gap and mean - gap.
        mean = (new_xx + new_yy) / 2
        gap = math.hypot((new_xx - new_yy) / 2, new_xy)
        x = shift_x + p * self.x + q * self.y
        y = shift_y + r * self.x + s * self.y
        angle = math.atan2(2 * new_xy, new_xx - new_yy) / 2
        return Ellipse(x, y, math.sqrt(mean + gap), math.sqrt(mean - gap), angle)

    def to_full_size(self, matrix: Floats) -> "Ellipse":
        """This ellipse in the image, where a view with this 2x3 matrix showed it."""
        return self.transformed(np.asarray(cv2.invertAffineTransform(matrix), np.float64))


@dataclass(frozen=True)
class Parabola:
    """The curve `v = curvature * u**2 / 2` in the frame at the vertex (x, y), turned by `angle`.

    `curvature` is that at the vertex, in 1/pixels. It is positive where the ends hang toward +y,
    as an upright eye's upper lid does.
    """

    x: float
    y: float
    curvature: float
    angle: float = 0.0

    def points(self, u: Floats) -> Floats:
        """(len(u), 2) points on the curve, `u` pixels to the side of the vertex."""
        return from_frame(u, self.curvature * u**2 / 2, (self.x, self.y), self.angle)

    def over(self, limbus: Ellipse, count: int) -> Floats:
        """(count, 2) points on the part of a lid that it is fitted to."""
        u, _ = to_frame(np.array(limbus.x), np.array(limbus.y), (self.x, self.y), self.angle)
        return self.points(u + np.linspace(-LID_SPAN, LID_SPAN, count) * limbus.radius)

    def to_full_size(self, matrix: Floats) -> "Parabola":
        """This curve in the image, where an upright view with this 2x3 matrix showed it."""
        (scale, _, shift_x), (_, _, shift_y) = matrix.tolist()
        x = (self.x - shift_x) / scale
        y = (self.y - shift_y) / scale
        return Parabola(x, y, self.curvature * scale, self.angle)

    def below(self, x: Floats, y: Floats) -> Floats:
        """How many pixels below the curve points lie, along its axis; negative above it."""
        u, v = to_frame(x, y, (self.x, self.y), self.angle)
        return v - self.curvature * u**2 / 2
