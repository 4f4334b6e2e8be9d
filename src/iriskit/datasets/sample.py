"""One labelled image, whichever layout it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from iriskit.errors import IriskitError
from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.io.image import read_grey
from iriskit.io.pixels import Grey

SPLITS = ("train", "val", "test")
CLOSED = "closed"
NO_EYE = "no_eye"
# Other names that data sets give them.
_SPLIT_WORDS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}

# Rules of thumb that tell apart the ways in which people draw. Each is a share of an area.
_DISC_FILLS_HULL = 0.975  # an iris that fills more of its convex hull has no hole for the pupil
_DISC_COVERS_PUPIL = 0.4  # an iris that covers more of the pupil's ellipse was drawn as a disc
_WHITE_COVERS_IRIS = 0.15  # an eyeball that covers less of the iris disc is the white alone

# Given the image's (height, width), reads masks named as in `Masks`.
MaskReader: TypeAlias = Callable[[tuple[int, ...]], dict[str, Mask]]


def split_named(word: str) -> str | None:
    """The split that a word such as "Validation" names, if any."""
    split = _SPLIT_WORDS.get(word.lower(), word.lower())
    return split if split in SPLITS else None


def subject_and_split(folders: Sequence[str]) -> tuple[str, str]:
    """What the folders above an image say: one may name a split, and the first other the person."""
    splits = [split for folder in folders if (split := split_named(folder))]
    people = [folder for folder in folders if not split_named(folder)]
    subject = people[0] if people else ""
    split = splits[0] if splits else ""
    return subject, split


@dataclass(frozen=True, eq=False)
class Labelled:
    """An image and whichever labels exist for it."""

    image: Grey
    masks: dict[str, Mask]
    pupil: Ellipse | None = None
    limbus: Ellipse | None = None
    near: Ellipse | None = None  # roughly where the iris is; no label

    @property
    def iris_is_disc(self) -> bool:
        """Whether the iris mask covers the pupil too, with no label that tells the two apart."""
        iris = self.masks.get("iris")
        if iris is None or self.pupil or "pupil" in self.masks:
            return False
        hull = filled_hull(iris)
        return bool(np.count_nonzero(iris) > _DISC_FILLS_HULL * np.count_nonzero(hull))


@dataclass(frozen=True)
class Sample:
    """Where an image and its labels lie. A person is the pair (`set`, `subject`)."""

    image: Path
    set: str
    subject: str = ""  # empty where unknown
    split: str = ""  # empty until one is assigned
    readers: tuple[MaskReader, ...] = field(default=(), compare=False)
    pupil: Ellipse | None = None
    limbus: Ellipse | None = None
    eye: str = ""  # which of the subject's two, where that is known
    state: str = ""  # `CLOSED` or `NO_EYE`, where the image shows no open eye
    # Another one reads an image that lies within a label file.
    image_reader: Callable[[Path], Grey] = field(default=read_grey, compare=False)

    @property
    def is_labelled(self) -> bool:
        return bool(self.readers or self.pupil or self.limbus)

    def read_image(self) -> Grey:
        return self.image_reader(self.image)

    def load(self) -> Labelled:
        image = self.read_image()
        masks: dict[str, Mask] = {}
        for reader in self.readers:
            masks |= reader(image.shape)
        if self.pupil and "iris" in masks:
            hole = self.pupil.raster(Box.of(image.shape))
            covered = np.count_nonzero(masks["iris"] & hole)
            if covered > _DISC_COVERS_PUPIL * np.count_nonzero(hole):
                masks["iris"] = masks["iris"] & ~hole
        return Labelled(image, _nested(masks), self.pupil, self.limbus)

    def problems(self) -> list[str]:
        """All that would keep `load` from working."""
        try:
            shape = self.read_image().shape
        except (IriskitError, OSError) as error:
            return [_explain(error)]
        found = []
        for reader in self.readers:
            try:
                reader(shape)
            except (IriskitError, OSError) as error:
                found.append(_explain(error))
        for name, ellipse in (("pupil", self.pupil), ("limbus", self.limbus)):
            if ellipse and not _lies_on_image(ellipse, shape):
                found.append(f"The {name} ellipse of {self.image} does not lie on the image.")
        return found


def _lies_on_image(ellipse: Ellipse, shape: tuple[int, ...]) -> bool:
    if ellipse.a > 2 * max(shape):  # far larger than the image
        return False
    overlap = ellipse.bounds.within(Box.of(shape))
    return 0 not in overlap.shape


def _explain(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return f"{error.filename} is missing."
    return str(error)


def _nested(masks: dict[str, Mask]) -> dict[str, Mask]:
    """Masks as `Masks` means them, however they were drawn.

    People draw the iris as a ring or as a disc, and the eyeball as the white alone or as all that
    lies between the lids. In the second case the lids cut the discs.
    """
    if "iris" in masks and "pupil" in masks:
        masks["iris"] = masks["iris"] & ~masks["pupil"]
    inner = [name for name in ("iris", "pupil") if name in masks]
    if "eyeball" in masks and inner:
        disc = np.logical_or.reduce([masks[name] for name in inner])
        covered = np.count_nonzero(disc & masks["eyeball"])
        if covered < _WHITE_COVERS_IRIS * np.count_nonzero(disc):
            whole_disc = disc if "pupil" in masks else filled_hull(disc)
            masks["eyeball"] = masks["eyeball"] | whole_disc
        for name in inner:
            masks[name] = masks[name] & masks["eyeball"]
    return masks
