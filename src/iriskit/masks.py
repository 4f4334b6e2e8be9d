"""The masks of an eye."""

import os
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from iriskit.atomic import replacing
from iriskit.geometry.regions import Bitmap, Region
from iriskit.geometry.shapes import Box, Mask

MASK_NAMES = ("eyeball", "iris", "pupil", "eyelashes", "reflections", "usable")
IRIS_MASKS = ("iris", "pupil", "usable")  # those that every engine gives
BACKGROUND, SCLERA, IRIS, PUPIL = range(4)  # the classes of Lazarski et al.
LASH, REFLECTION = 4, 8  # added to the class
HIGHEST_LABEL = PUPIL + LASH + REFLECTION
COLOURS = {
    "sclera": (86, 180, 233),
    "iris": (0, 200, 140),
    "pupil": (150, 110, 255),
    "eyelashes": (255, 150, 30),
    "reflections": (255, 70, 130),
}
# Every entry differs, so that a tool which turns the palette into colours loses nothing.
_PALETTE = np.array(
    [(0, 0, 0), COLOURS["sclera"], COLOURS["iris"], COLOURS["pupil"]]
    + [np.multiply(COLOURS["eyelashes"], 1 - 0.07 * index) for index in range(4)]
    + [np.multiply(COLOURS["reflections"], 1 - 0.04 * index) for index in range(8)],
    np.uint8,
)


def write_labels(path: str | os.PathLike[str], labels: NDArray[np.uint8], **text: str) -> None:
    """Write the values of `Masks.labels` as a palette PNG, with these text fields."""
    picture, fields = Image.fromarray(labels), PngInfo()
    picture.putpalette(_PALETTE.tobytes())
    for key, value in text.items():
        fields.add_text(key, value)
    with replacing(path) as draft:
        picture.save(draft, "PNG", pnginfo=fields, compress_level=3)


class Masks:
    """Boolean arrays of the image's (height, width), each drawn when it is first asked for.

    They are products of five regions: the opening between the lids, the whole limbus and pupil
    discs, lashes and reflections. An engine that knows the first and the last two `on_iris_only`
    has None for `eyeball`, `eyelashes` and `reflections`.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        *,
        opening: Region,
        limbus: Region,
        pupil: Region,
        lashes: Region,
        reflections: Region,
        on_iris_only: bool = False,
    ) -> None:
        self.shape, self.on_iris_only = shape, on_iris_only
        self._opening, self._limbus, self._pupil = opening, limbus, pupil
        self._lashes, self._reflections = lashes, reflections

    @classmethod
    def from_labels(cls, labels: NDArray[np.uint8], *, on_iris_only: bool = False) -> Self:
        """The inverse of `labels`."""
        classes = labels & 3
        return cls(
            (labels.shape[0], labels.shape[1]),
            opening=Bitmap(classes >= SCLERA),
            limbus=Bitmap(classes >= IRIS),
            pupil=Bitmap(classes == PUPIL),
            lashes=Bitmap(labels & LASH > 0),
            reflections=Bitmap(labels & REFLECTION > 0),
            on_iris_only=on_iris_only,
        )

    @cached_property
    def eyeball(self) -> Mask | None:
        """All between the lids: sclera, iris and pupil."""
        return None if self.on_iris_only else self._draw([self._opening])

    @cached_property
    def iris(self) -> Mask:
        """The iris ring between the lids, with the lashes and reflections on it."""
        return self._draw([self._limbus, self._opening], self._pupil)

    @cached_property
    def pupil(self) -> Mask:
        """The pupil between the lids."""
        return self._draw([self._pupil, self._limbus, self._opening])

    @cached_property
    def eyelashes(self) -> Mask | None:
        """Lashes, wherever they lie."""
        return None if self.on_iris_only else self._draw([self._lashes])

    @cached_property
    def reflections(self) -> Mask | None:
        """Specular highlights on the eye, or on glasses over it."""
        return None if self.on_iris_only else self._draw([self._reflections])

    @cached_property
    def usable(self) -> Mask:
        """`iris` less `eyelashes` and `reflections`: the texture that recognition may use."""
        return self._draw(
            [self._limbus, self._opening], self._pupil, self._lashes, self._reflections
        )

    def labels(self) -> NDArray[np.uint8]:
        """Every mask in one array: 1 sclera, 2 iris, 3 pupil, plus 4 for a lash, 8 for a glint."""
        eyeball, lashes, reflections = self.eyeball, self.eyelashes, self.reflections
        if eyeball is None or lashes is None or reflections is None:
            eyeball = self.iris | self.pupil
            lashes, reflections = (
                self.iris & self._draw([region]) for region in (self._lashes, self._reflections)
            )
        labels = eyeball.astype(np.uint8)
        for mask, step in (
            (self.iris, IRIS - SCLERA),
            (self.pupil, PUPIL - SCLERA),
            (lashes, LASH),
            (reflections, REFLECTION),
        ):
            labels += mask.view(np.uint8) * np.uint8(step)
        return labels

    def __repr__(self) -> str:
        return f"Masks(shape={self.shape})"

    def _draw(self, within: list[Region], *without: Region) -> Mask:
        mask = np.zeros(self.shape, bool)
        box = within[0].bounds.within(Box.of(self.shape))
        if 0 not in box.shape:
            part = mask[box.slices]
            part[:] = True
            for region in within:
                part &= region.raster(box)
            for region in without:
                part &= ~region.raster(box)
        return mask
