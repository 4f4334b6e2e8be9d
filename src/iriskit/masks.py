"""The masks of an eye, and the palette PNG that holds them all as labels."""

import io
import os
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from iriskit.geometry.regions import Bitmap, Region
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.io.atomic import write_whole

MASK_NAMES = ("eyeball", "iris", "pupil", "eyelashes", "reflections", "usable")
IRIS_MASKS = ("iris", "pupil", "usable")  # those that every engine gives

# A pixel's label is one of the four classes of Lazarski et al., plus a flag for each kind of noise.
BACKGROUND = 0
SCLERA = 1
IRIS = 2
PUPIL = 3
LASH = 4
REFLECTION = 8
HIGHEST_LABEL = PUPIL + LASH + REFLECTION
_CLASS_BITS = 0b11

# RGB, in mask files and overlays.
COLOURS = {
    "sclera": (86, 180, 233),
    "iris": (0, 200, 140),
    "pupil": (150, 110, 255),
    "eyelashes": (255, 150, 30),
    "reflections": (255, 70, 130),
}


def _palette() -> bytes:
    """Each label's colour. All differ, so that a tool which turns them into RGB loses nothing."""
    classes = [(0, 0, 0), COLOURS["sclera"], COLOURS["iris"], COLOURS["pupil"]]
    lashes = [np.multiply(COLOURS["eyelashes"], 1 - 0.07 * shade) for shade in range(4)]
    reflections = [np.multiply(COLOURS["reflections"], 1 - 0.04 * shade) for shade in range(8)]
    return np.array([*classes, *lashes, *reflections], np.uint8).tobytes()


_PALETTE = _palette()


def labels_png(labels: NDArray[np.uint8], **text: str) -> bytes:
    """The values of `Masks.labels` as a palette PNG, with these text fields."""
    picture = Image.fromarray(labels)
    picture.putpalette(_PALETTE)
    fields = PngInfo()
    for key, value in text.items():
        fields.add_text(key, value)
    file = io.BytesIO()
    picture.save(file, "PNG", pnginfo=fields, compress_level=3, compress_type=zlib.Z_RLE)
    return file.getvalue()


def write_labels(path: str | os.PathLike[str], labels: NDArray[np.uint8]) -> None:
    """Write the values of `Masks.labels` as a palette PNG."""
    write_whole(path, labels_png(labels))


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
        self.shape = shape
        self.on_iris_only = on_iris_only
        self._opening = opening
        self._limbus = limbus
        self._pupil = pupil
        self._lashes = lashes
        self._reflections = reflections

    @classmethod
    def from_labels(cls, labels: NDArray[np.uint8], *, on_iris_only: bool = False) -> Self:
        """The inverse of `labels`."""
        classes = labels & _CLASS_BITS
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
        return self._draw([self._limbus, self._opening], without=[self._pupil])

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
            [self._limbus, self._opening], without=[self._pupil, self._lashes, self._reflections]
        )

    def labels(self) -> NDArray[np.uint8]:
        """Every mask in one array: 1 sclera, 2 iris, 3 pupil, plus 4 for a lash, 8 for a glint."""
        labels = np.zeros(self.shape, np.uint8)

        def add(value: int, within: Sequence[Region], without: Sequence[Region] = ()) -> None:
            box, part = self._draw_in_box(within, without)
            labels[box.slices] += part.view(np.uint8) * np.uint8(value)

        # The classes nest, so each adds its difference to the one around it.
        disc = [self._limbus, self._opening]
        add(SCLERA, disc if self.on_iris_only else [self._opening])
        add(IRIS - SCLERA, disc)
        add(PUPIL - IRIS, [self._pupil, *disc])
        for flag, noise in ((LASH, self._lashes), (REFLECTION, self._reflections)):
            if self.on_iris_only:
                add(flag, [*disc, noise], without=[self._pupil])
            else:
                add(flag, [noise])
        return labels

    def to_full_size(self, matrix: Floats, shape: tuple[int, int]) -> "Masks":
        """The masks in an image of `shape`, of which a view with this 2x3 matrix showed them."""
        return Masks(
            shape,
            opening=self._opening.to_full_size(matrix),
            limbus=self._limbus.to_full_size(matrix),
            pupil=self._pupil.to_full_size(matrix),
            lashes=self._lashes.to_full_size(matrix),
            reflections=self._reflections.to_full_size(matrix),
            on_iris_only=self.on_iris_only,
        )

    def __repr__(self) -> str:
        return f"Masks(shape={self.shape})"

    def _draw(self, within: Sequence[Region], without: Sequence[Region] = ()) -> Mask:
        """The pixels that lie in all of some regions, and in none of others."""
        box, part = self._draw_in_box(within, without)
        mask = np.zeros(self.shape, bool)
        mask[box.slices] = part
        return mask

    def _draw_in_box(self, within: Sequence[Region], without: Sequence[Region]) -> tuple[Box, Mask]:
        """The same in the first region's box, which is quickest if that region is the smallest."""
        box = within[0].bounds.within(Box.of(self.shape))
        if box.is_empty:
            return Box(0, 0, 0, 0), np.zeros((0, 0), bool)
        part = np.ones(box.shape, bool)
        for region in within:
            part &= region.raster(box)
        for region in without:
            part &= ~region.raster(box)
        return box, part
