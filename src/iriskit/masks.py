"""The masks of an eye, and the palette PNG that holds them all as labels."""

import io
import os
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from iriskit.errors import InvalidFile
from iriskit.geometry.regions import Bitmap, Region
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.io.atomic import write_whole
from iriskit.io.decoders import decoding, open_with_pillow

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
_LABELS = range(HIGHEST_LABEL + 1)
_LABEL_OF_COLOUR = {_PALETTE[3 * label : 3 * label + 3]: label for label in _LABELS}
_LABEL_OF_GREY = {bytes([label] * 3): label for label in _LABELS}
_OPAQUE = 255  # alpha


def has_class(labels: NDArray[np.uint8], value: int) -> bool:
    """Whether any pixel is of one of the four classes, whatever noise lies on it."""
    return bool(np.any(classes_of(labels) == value))


def label_colours(labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The values of `Masks.labels` as RGB, as their file shows them."""
    return np.asarray(np.frombuffer(_PALETTE, np.uint8).reshape(-1, 3)[labels], np.uint8)


def classes_of(labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Labels without their flags for lashes and reflections."""
    return labels & np.uint8(_CLASS_BITS)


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


def read_labels_png(path: str | os.PathLike[str]) -> NDArray[np.uint8]:
    """The labels in a file of `labels_png`, also after a paint program has saved it.

    Such a program may turn the palette into RGB or put it in another order, so the colours count.
    """
    name = os.fspath(path)
    with Path(path).open("rb") as file, decoding(name):
        picture = open_with_pillow(file, name)
        has_our_palette = bytes(picture.getpalette() or []) == _PALETTE
        if has_our_palette and "transparency" not in picture.info:
            indices = np.asarray(picture)
            if indices.max() <= HIGHEST_LABEL:
                return indices
        rgba = np.asarray(picture.convert("RGBA"))
    labels = _labels_of_pixels(rgba)
    if labels is None:
        raise InvalidFile(
            f"{name} has colours that stand for no label, as when it is edited with a soft brush. "
            "Paint with a hard pencil in the mask's own colours, and save it as PNG. Or delete "
            "it and segment again."
        )
    return labels


def _labels_of_pixels(rgba: NDArray[np.uint8]) -> NDArray[np.uint8] | None:
    """None unless all pixels have the labels' colours, or all have their values as greys."""
    packed = rgba.view(np.uint32)[..., 0]
    is_erased = rgba[..., 3] == 0  # which leaves background
    for label_of in (_LABEL_OF_COLOUR, _LABEL_OF_GREY):
        labels = np.zeros(packed.shape, np.uint8)
        is_known = is_erased.copy()
        for colour, label in label_of.items():
            has_colour = packed == np.frombuffer(bytes([*colour, _OPAQUE]), np.uint32)
            labels[has_colour] = label
            is_known |= has_colour
        if is_known.all():
            return labels
    return None


class Masks:
    """Boolean arrays of the image's (height, width), each drawn when it is first asked for.

    They are products of five regions: the opening between the lids, the whole limbus and pupil
    discs, lashes and reflections. An engine that knows the first and the last two `on_iris_only`
    has None for `eyeball`, `eyelashes` and `reflections`.

    Without a pupil, `pupil` is None and `iris` is the whole visible disc. Without a limbus nothing
    tells iris from sclera, so `iris`, `usable` and `eyeball` are None.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        *,
        opening: Region,
        limbus: Region | None,
        pupil: Region | None,
        lashes: Region,
        reflections: Region,
        on_iris_only: bool = False,
    ) -> None:
        if limbus is None and pupil is None:
            raise ValueError("Masks need a pupil or a limbus.")
        self.shape = shape
        self.on_iris_only = on_iris_only
        self._opening = opening
        self._limbus = limbus
        self._pupil = pupil
        self._lashes = lashes
        self._reflections = reflections

    @classmethod
    def from_labels(
        cls,
        labels: NDArray[np.uint8],
        *,
        on_iris_only: bool = False,
        has_pupil: bool = True,
        has_limbus: bool = True,
    ) -> Self:
        """The inverse of `labels`, which cannot tell a hidden part from one that was not seen."""
        classes = classes_of(labels)
        return cls(
            (labels.shape[0], labels.shape[1]),
            opening=Bitmap(classes >= SCLERA),
            limbus=Bitmap(classes >= IRIS) if has_limbus else None,
            pupil=Bitmap(classes == PUPIL) if has_pupil else None,
            lashes=Bitmap(labels & LASH > 0),
            reflections=Bitmap(labels & REFLECTION > 0),
            on_iris_only=on_iris_only,
        )

    @cached_property
    def eyeball(self) -> Mask | None:
        """All between the lids: sclera, iris and pupil."""
        if self.on_iris_only or self._limbus is None:
            return None
        return self._draw([self._opening])

    @cached_property
    def iris(self) -> Mask | None:
        """The iris ring between the lids, with the lashes and reflections on it."""
        if self._limbus is None:
            return None
        return self._draw(self._disc, without=self._hole)

    @cached_property
    def pupil(self) -> Mask | None:
        """The pupil between the lids."""
        if self._pupil is None:
            return None
        return self._draw([self._pupil, *self._disc])

    @cached_property
    def eyelashes(self) -> Mask | None:
        """Lashes, wherever they lie."""
        return None if self.on_iris_only else self._draw([self._lashes])

    @cached_property
    def reflections(self) -> Mask | None:
        """Specular highlights on the eye, or on glasses over it."""
        return None if self.on_iris_only else self._draw([self._reflections])

    @cached_property
    def usable(self) -> Mask | None:
        """`iris` less `eyelashes` and `reflections`: the texture that recognition may use."""
        if self._limbus is None:
            return None
        return self._draw(self._disc, without=[*self._hole, self._lashes, self._reflections])

    def labels(self) -> NDArray[np.uint8]:
        """Every mask in one array: 1 sclera, 2 iris, 3 pupil, plus 4 for a lash, 8 for a glint.

        A part whose mask is None has no pixel.
        """
        labels = np.zeros(self.shape, np.uint8)

        def add(value: int, within: Sequence[Region], without: Sequence[Region] = ()) -> None:
            box, part = self._draw_in_box(within, without)
            labels[box.slices] += part.view(np.uint8) * np.uint8(value)

        disc = self._disc
        around_pupil = BACKGROUND
        # The classes nest, so each adds its difference to the one around it.
        if self._limbus is not None:
            add(SCLERA, disc if self.on_iris_only else [self._opening])
            add(IRIS - SCLERA, disc)
            around_pupil = IRIS
        if self._pupil is not None:
            add(PUPIL - around_pupil, [self._pupil, *disc])
        for flag, noise in ((LASH, self._lashes), (REFLECTION, self._reflections)):
            if not self.on_iris_only:
                add(flag, [noise])
            elif self._limbus is not None:
                add(flag, [*disc, noise], without=self._hole)
        return labels

    def to_full_size(self, matrix: Floats, shape: tuple[int, int]) -> "Masks":
        """The masks in an image of `shape`, of which a view with this 2x3 matrix showed them."""
        return Masks(
            shape,
            opening=self._opening.to_full_size(matrix),
            limbus=self._limbus and self._limbus.to_full_size(matrix),
            pupil=self._pupil and self._pupil.to_full_size(matrix),
            lashes=self._lashes.to_full_size(matrix),
            reflections=self._reflections.to_full_size(matrix),
            on_iris_only=self.on_iris_only,
        )

    def without_pupil(self) -> "Masks":
        return Masks(
            self.shape,
            opening=self._opening,
            limbus=self._limbus,
            pupil=None,
            lashes=self._lashes,
            reflections=self._reflections,
            on_iris_only=self.on_iris_only,
        )

    def __repr__(self) -> str:
        return f"Masks(shape={self.shape})"

    @property
    def _disc(self) -> list[Region]:
        """The regions that iris and pupil lie within."""
        return [self._opening] if self._limbus is None else [self._limbus, self._opening]

    @property
    def _hole(self) -> list[Region]:
        """The regions that the iris lies outside."""
        return [] if self._pupil is None else [self._pupil]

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
