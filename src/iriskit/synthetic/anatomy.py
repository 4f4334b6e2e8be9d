"""Where the parts of a rendered eye lie."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from iriskit.eye import Side
from iriskit.geometry.shapes import Ellipse, Floats, from_frame

EYEBALL_RADIUS = 2.05  # in iris radii: about 12 mm against 5.9 mm


@dataclass(frozen=True)
class Anatomy:
    """An eye in a picture. Its own frame (u across, v down) is measured in iris radii."""

    centre: tuple[float, float]  # midway between the corners, in pixels
    radius: float  # of the iris, in pixels
    tilt: float  # of the line between the corners, in radians
    nose: int  # the side of the inner corner: -1 or 1
    half_width: float  # from the centre to a corner
    upper: float  # the upper lid's height above the corners
    lower: float  # the lower lid's depth below them
    skew: float  # how far the upper lid's peak leans toward the nose, and the lower's away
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
        height, width = shape
        radius = min(height / 4.6, width / 6.1) * shot.uniform(0.88, 1.12)
        shift_x, shift_y = shot.normal(0, 0.16 * radius, 2).tolist()
        centre = (width / 2 + shift_x, height / 2 + 0.15 * radius + shift_y)
        tilt = shot.normal(0, 0.04 + 0.08 * difficulty)
        half_width = person.uniform(1.9, 2.7)
        lower = person.uniform(0.5, 0.95)
        upper = person.uniform(0.9, 1.25) + difficulty * shot.uniform(-0.7, 0.45)

        # The iris rides between the lids, a little toward the upper one.
        gaze_v = (lower - upper) / 2 - 0.08 + shot.normal(0, 0.04 + 0.17 * difficulty)
        gaze_u = float(np.clip(shot.normal(0, 0.12 + 0.7 * difficulty**2), -1.55, 1.55))
        x, y = from_frame(np.array(gaze_u * radius), np.array(gaze_v * radius), centre, tilt)
        foreshortening = math.sqrt(1 - (gaze_u**2 + min(gaze_v**2, 0.5)) / EYEBALL_RADIUS**2)
        long_axis = tilt + math.atan2(gaze_v, gaze_u) + math.pi / 2
        aspect = person.uniform(0.96, 1.0)  # a cornea is a little wider than it is tall
        limbus = Ellipse(0, 0, radius, radius * foreshortening, long_axis)
        limbus = limbus.transformed(np.array([[1, 0, x], [0, aspect, y]]))

        pupil_a = radius * shot.uniform(0.3 - 0.15 * difficulty, 0.5 + 0.22 * difficulty)
        pupil_b = pupil_a * foreshortening * shot.uniform(0.94, 1)
        # The pupil lies behind the limbus, but the cornea's refraction shows it further forward.
        refraction = 0.04 * foreshortening * (np.array([x, y]) - centre)
        dx, dy = person.normal(0, 0.03 * radius, 2) + refraction
        pupil = Ellipse(x + dx, y + dy, pupil_a, pupil_b, long_axis)

        if closed:  # both edges lie on one line, halfway down to the open lower lid
            lower = 0.5 * lower
            upper = -lower
        return cls(
            centre,
            radius,
            tilt,
            nose=int(person.choice([-1, 1])),
            half_width=half_width,
            upper=upper,
            lower=lower,
            skew=person.uniform(0, 0.35),
            pinch=person.uniform(0, 0.45),
            limbus=limbus,
            pupil=pupil,
        )

    @classmethod
    def draw_varied(
        cls,
        person: np.random.Generator,
        shot: np.random.Generator,
        centre: tuple[float, float],
        radius: float,
        *,
        tilt: float,
        nose: int,
        gaze: tuple[float, float],
        squash: tuple[float, float] = (1, 1),
        closed: bool,
    ) -> Self:
        """An eye from wide open to half shut. `squash` foreshortens it across and down."""
        half_width = person.uniform(1.9, 2.8)
        skew = person.uniform(0.05, 0.4)
        pinch = person.uniform(0.15, 0.6)
        lower = person.uniform(0.3, 0.9)
        upper = shot.triangular(0.15, 1.0, 1.45)
        upper = max(upper, 0.8 - lower)
        gaze_u = gaze[0]
        gaze_v = gaze[1] + (lower - upper) / 2 - 0.15
        # A lid hides half of the pupil at most.
        arch = (1 - (gaze_u / half_width) ** 2) * (1 - skew * abs(gaze_u) / half_width)
        gaze_v = float(np.clip(gaze_v, 0.02 - upper * arch, lower * arch - 0.15))
        foreshortening = math.sqrt(1 - (gaze_u**2 + min(gaze_v**2, 0.5)) / EYEBALL_RADIUS**2)
        long_axis = math.atan2(gaze_v, gaze_u) + math.pi / 2
        across, down = squash
        axes = from_frame(np.array([across, 0]), np.array([0, down]), (0, 0), tilt)
        to_picture = np.column_stack([radius * axes.T, centre])
        limbus = Ellipse(gaze_u, gaze_v, 1, foreshortening, long_axis).transformed(to_picture)
        dx, dy = shot.normal(0, 0.03 * radius, 2)
        pupil = replace(limbus, x=limbus.x + dx, y=limbus.y + dy)
        if closed:  # the seam hangs, lies straight or, seen from below, arches
            lower = shot.triangular(-0.25, 0.45, 0.8)
            upper = -lower
            skew = 0
            pinch = 0
        eye = cls(
            centre,
            radius,
            tilt,
            nose,
            half_width * across,
            upper * down,
            lower * down,
            skew,
            pinch,
            limbus,
            pupil,
        )
        return eye.dilated(shot.triangular(0.15, 0.35, 0.75))

    def dilated(self, share: float) -> Self:
        """This eye with a pupil of that share of the iris's radius."""
        offset = np.subtract(self.pupil.centre, self.limbus.centre)
        room = 0.4 * (1 - share) * self.limbus.b
        x, y = self.limbus.centre + offset * room / max(math.hypot(*offset), room)
        pupil = Ellipse(x, y, share * self.limbus.a, share * self.limbus.b, self.limbus.angle)
        return replace(self, pupil=pupil)

    @property
    def is_shut(self) -> bool:
        return self.upper == -self.lower

    @property
    def side(self) -> Side:
        return "left" if self.nose < 0 else "right"

    @property
    def seam(self) -> Ellipse:
        """A circle of the iris's size, midway between the lids and between the corners."""
        upper, lower = self.lids(np.zeros(1))
        x, y = self.place(np.zeros(1), (upper + lower) / 2)[0]
        return Ellipse(x, y, self.radius, self.radius)

    def lids(self, u: Floats) -> tuple[Floats, Floats]:
        """The v of the upper and the lower lid's edge. Past the corners the two have crossed."""
        inward = np.clip(u * (self.nose / self.half_width), -1.5, 1.5)  # 1 at the inner corner
        narrowing = self.pinch * np.exp(-np.square((inward - 0.85) / 0.22))
        arch = (1 - inward * inward) * (1 - narrowing)
        upper = -self.upper * arch * (1 + self.skew * inward)
        lower = self.lower * arch * (1 - self.skew * inward)
        return upper, lower

    def lid_lines(self, *, gap: float = 0.0) -> tuple[Floats, Floats]:
        """Both lids from corner to corner as (n, 2) points of the picture, `gap` radii outward."""
        u = np.linspace(-self.half_width, self.half_width, 400)
        upper, lower = self.lids(u)
        return self.place(u, upper - gap), self.place(u, lower + gap)

    def place(self, u: Floats, v: Floats) -> Floats:
        """Points of the eye's frame, in the picture."""
        return from_frame(u * self.radius, v * self.radius, self.centre, self.tilt)
