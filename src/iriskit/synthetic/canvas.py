"""Drawing in a face's own frame, whatever its size, place and roll in the picture."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, from_frame, to_frame
from iriskit.synthetic.texture import bump, clouds, mix, ramp

_FRACTION_BITS = 4  # of the coordinates that OpenCV draws with


@dataclass(frozen=True)
class Canvas:
    """u runs across and v down, in iris radii, from midway between the eyes."""

    shape: tuple[int, int]
    origin: tuple[float, float]  # in pixels
    radius: float  # of the iris, in pixels
    roll: float  # in radians, from +x toward +y

    @cached_property
    def grid(self) -> tuple[Floats, Floats]:
        """The u and v of each pixel."""
        u, v = to_frame(*Box.of(self.shape).grid(), self.origin, self.roll)
        return u / self.radius, v / self.radius

    def place(self, u: Floats | float, v: Floats | float) -> Floats:
        """Points of the face's frame, in the picture."""
        return from_frame(
            np.multiply(u, self.radius), np.multiply(v, self.radius), self.origin, self.roll
        )

    def ellipse(self, u: float, v: float, a: float, b: float, angle: float = 0.0) -> Ellipse:
        x, y = self.place(u, v)
        return Ellipse(x, y, a * self.radius, b * self.radius, self.roll + angle)

    def noise(self, rng: np.random.Generator, grain: float) -> Floats:
        return clouds(rng, self.shape, max(1.5, grain * self.radius))

    def swell(self, layer: Floats, where: Ellipse, amount: float) -> None:
        """Add a smooth hill that is gone at the ellipse's outline."""
        box = where.bounds.within(Box.of(self.shape))
        if not box.is_empty:
            layer[box.slices] += float(amount) * bump(where.reach(*box.grid()), 0.5)

    def disc(self, layer: Floats, where: Ellipse, tone: float, edge: float = 0.0) -> None:
        """Fill an ellipse. Its `edge` is soft by so many iris radii, and by a pixel at least."""
        softness = max(1, edge * self.radius)
        box = where.bounds.grown(int(softness)).within(Box.of(self.shape))
        if not box.is_empty:
            cover = ramp((1 - where.reach(*box.grid())) * where.b, softness)
            layer[box.slices] = mix(layer[box.slices], float(tone), cover)

    def strokes(self, paths: Floats, width: float) -> Floats:
        """How much of each pixel lines cover: (count, length, 2) in pixels, `width` in radii."""
        ink = np.zeros(self.shape, np.uint8)
        pixels = width * self.radius
        points = list((paths * 2**_FRACTION_BITS).astype(np.int32))
        pen = max(1, round(pixels - 0.5))
        cv2.polylines(ink, points, False, (255,), pen, cv2.LINE_AA, _FRACTION_BITS)
        return ink * np.float32(min(1, pixels) / 255)
