"""Where the parts of a rendered eye lie."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats, from_frame

EYEBALL_RADIUS = 2.05  # in iris radii: about 12 mm against 5.9 mm


@dataclass(frozen=True)
class Anatomy:
    """An eye in a picture. Its own frame (u across, v down) is measured in iris radii."""

    centre: tuple[float, float]  # midway between the corners, in pixels
    radius: float  # of the iris, in pixels
    tilt: float
    nose: int  # the side of the inner corner: -1 or 1
    half_width: float
    upper: float  # the upper lid's height above the corners
    lower: float
    skew: float
    pinch: float  # how much the lids narrow at the inner corner
    limbus: Ellipse
    pupil: Ellipse

    @classmethod
    def draw(
        cls,
        person: np.random.Generator,
        shot: np.random.Generator,
        shape: tuple[int, int],
        *,
        difficulty: float,
        closed: bool,
    ) -> Self:
        """The build comes from `person`; framing, gaze, squint and dilation from `shot`."""
        radius = min(shape[0] / 4.6, shape[1] / 6.1) * shot.uniform(0.88, 1.12)
        x, y = shot.normal(0, 0.16 * radius, 2).tolist()
        centre = shape[1] / 2 + x, shape[0] / 2 + 0.15 * radius + y
        tilt = shot.normal(0, 0.04 + 0.08 * difficulty)
        half_width, lower = person.uniform(1.9, 2.7), person.uniform(0.5, 0.95)
        upper = person.uniform(0.9, 1.25) + difficulty * shot.uniform(-0.7, 0.45)
        # The iris rides between the lids, a little toward the upper one.
        up = (lower - upper) / 2 - 0.08 + shot.normal(0, 0.04 + 0.17 * difficulty)
        aside = float(np.clip(shot.normal(0, 0.12 + 0.7 * difficulty**2), -1.55, 1.55))
        x, y = from_frame(np.array(aside * radius), np.array(up * radius), centre, tilt)
        facing = math.sqrt(1 - (aside**2 + min(up**2, 0.5)) / EYEBALL_RADIUS**2)
        tall = person.uniform(0.96, 1.0)
        across = tilt + math.atan2(up, aside) + math.pi / 2
        size = radius * shot.uniform(0.3 - 0.15 * difficulty, 0.5 + 0.22 * difficulty)
        # The pupil lies behind the limbus, but the cornea's refraction shows it further forward.
        dx, dy = person.normal(0, 0.03 * radius, 2) + 0.04 * facing * (np.array([x, y]) - centre)
        limbus = Ellipse(0, 0, radius, radius * facing, across)
        return cls(
            centre,
            radius,
            tilt,
            nose=int(person.choice([-1, 1])),
            half_width=half_width,
            upper=-0.5 * lower if closed else upper,
            lower=0.5 * lower if closed else lower,
            skew=person.uniform(0, 0.35),
            pinch=person.uniform(0, 0.45),
            limbus=limbus.transformed(np.array([[1, 0, x], [0, tall, y]])),
            pupil=Ellipse(x + dx, y + dy, size, size * facing * shot.uniform(0.94, 1), across),
        )

    def lids(self, u: Floats) -> tuple[Floats, Floats]:
        """The v of the upper and the lower lid's edge. Past the corners the two have crossed."""
        t = np.clip(u * (self.nose / self.half_width), -1.5, 1.5)  # 1 at the inner corner
        arch = (1 - t * t) * (1 - self.pinch * np.exp(-np.square((t - 0.85) / 0.22)))
        return -self.upper * arch * (1 + self.skew * t), self.lower * arch * (1 - self.skew * t)

    def lid_lines(self, *, gap: float = 0.0) -> tuple[Floats, Floats]:
        """Both lids from corner to corner as (n, 2) points of the picture, `gap` radii outward."""
        u = np.linspace(-self.half_width, self.half_width, 400)
        upper, lower = self.lids(u)
        return self.place(u, upper - gap), self.place(u, lower + gap)

    def place(self, u: Floats, v: Floats) -> Floats:
        """Points of the eye's frame, in the picture."""
        return from_frame(u * self.radius, v * self.radius, self.centre, self.tilt)
