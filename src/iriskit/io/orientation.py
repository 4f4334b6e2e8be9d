"""Turn a picture upright, as its EXIF tag or its video's display matrix says."""

from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

UPRIGHT = 1  # the value of the tag Orientation that asks for no change


class Orientation(NamedTuple):
    """The steps from the stored pixels to the displayed ones, in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of_tag(cls, value: int | None) -> Self:
        """From one of the eight values of EXIF's and TIFF's tag (TIFF 6.0, section 8)."""
        return cls(
            transpose=value in (5, 6, 7, 8),
            flip_x=value in (2, 3, 6, 7),
            flip_y=value in (3, 4, 7, 8),
        )

    @classmethod
    def of_display_matrix(cls, a: int, b: int, c: int, d: int) -> Self:
        """From FFmpeg's matrix, by which the point (x, y) is shown at (ax + cy, bx + dy)."""
        if abs(a) >= abs(b):
            return cls(transpose=False, flip_x=a < 0, flip_y=d < 0)
        return cls(transpose=True, flip_x=c < 0, flip_y=b < 0)

    def apply(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """The pixels as they are displayed. They share memory with the stored ones."""
        if self.transpose:
            pixels = pixels.swapaxes(0, 1)
        if self.flip_x:
            pixels = pixels[:, ::-1]
        if self.flip_y:
            pixels = pixels[::-1]
        return pixels
