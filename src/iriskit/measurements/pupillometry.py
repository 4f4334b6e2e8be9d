"""The pupil's size in millimetres, and how open the eye is."""

from dataclasses import dataclass

import numpy as np

from iriskit.eye import Eye

IRIS_MM = 11.7  # from white to white, with a spread of 0.4 (Rüfer, Schröder and Erb, 2005)


@dataclass(frozen=True)
class Scale:
    """Millimetres from a measured scale, or else from the iris's diameter."""

    mm_per_pixel: float | None = None
    iris_mm: float | None = None

    def __post_init__(self) -> None:
        if self.mm_per_pixel is not None and self.iris_mm is not None:
            raise ValueError("Give the millimetres to a pixel or the iris's diameter, not both.")
        require_positive("The millimetres to a pixel", self.mm_per_pixel)
        require_positive("The iris's diameter", self.iris_mm)

    @property
    def assumed_iris_mm(self) -> float | None:
        return None if self.mm_per_pixel else self.iris_mm or IRIS_MM

    def diameters(self, eye: Eye) -> dict[str, float | None]:
        """The pupil's columns. They use the long axes, which a sideways gaze does not shorten."""
        scale = self.mm_per_pixel or (self.iris_mm or IRIS_MM) / (2 * eye.limbus.a)
        return {
            "pupil_diameter": 2 * eye.pupil.a,
            "pupil_diameter_mm": 2 * eye.pupil.a * scale,
            "mm_per_pixel": scale,
            "assumed_iris_mm": self.assumed_iris_mm,
        }


def require_positive(what: str, value: float | None) -> None:
    if value is not None and not 1e-9 < value < 1e9:
        raise ValueError(f"{what} must be a number above zero, not {value}.")


def openness(eye: Eye) -> float:
    """The share of the iris's height that shows between the lids."""
    (x, y), radius = np.array(eye.limbus.centre), eye.limbus.radius
    shown = sum(
        min(side * float(lid.below(x, y)) / radius, 1) if lid else 1
        for lid, side in ((eye.upper_lid, 1), (eye.lower_lid, -1))
    )
    return max(shown / 2, 0.0)
