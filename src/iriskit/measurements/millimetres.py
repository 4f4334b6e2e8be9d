"""How many millimetres a pixel is at the eye."""

from dataclasses import dataclass

IRIS_MM = 11.7  # from white to white, with a spread of 0.4 (Rüfer, Schröder and Erb, 2005)
_LARGEST_NUMBER = 1e9  # far beyond any real scale or rate; it keeps their products finite
_SMALLEST_NUMBER = 1e-9  # likewise, and it keeps their quotients finite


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
        """The iris diameter that gives the scale, or None if the scale was measured."""
        return None if self.mm_per_pixel else self._iris_diameter_mm

    def mm_per_pixel_at(self, iris_radius: float | None) -> float | None:
        """The scale at an eye whose iris has this radius in pixels, if that is known."""
        if self.mm_per_pixel or not iris_radius:
            return self.mm_per_pixel
        return self._iris_diameter_mm / (2 * iris_radius)

    @property
    def _iris_diameter_mm(self) -> float:
        return self.iris_mm or IRIS_MM


def require_positive(what: str, value: float | None) -> None:
    """Refuse an option that was given, and is zero, negative, infinite or NaN."""
    if value is not None and not _SMALLEST_NUMBER < value < _LARGEST_NUMBER:
        raise ValueError(f"{what} must be a number above zero, not {value}.")
