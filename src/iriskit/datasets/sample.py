"""One labelled image, whichever layout it came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Ellipse, Mask
from iriskit.image import Grey, read_grey

SPLITS = ("train", "val", "test")

# Given the image's (height, width), reads masks named as in `Masks`.
MaskReader: TypeAlias = Callable[[tuple[int, ...]], dict[str, Mask]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """An image and whichever labels exist for it."""

    image: Grey
    masks: dict[str, Mask]
    pupil: Ellipse | None = None
    limbus: Ellipse | None = None


@dataclass(frozen=True)
class Sample:
    """Where an image and its labels lie. A person is the pair (`set`, `subject`)."""

    image: Path
    set: str
    subject: str = ""  # empty where unknown
    split: str = ""  # empty where the data set has none
    readers: tuple[MaskReader, ...] = field(default=(), compare=False)
    pupil: Ellipse | None = None
    limbus: Ellipse | None = None

    @property
    def is_labelled(self) -> bool:
        return bool(self.readers or self.pupil or self.limbus)

    def load(self) -> Labelled:
        image = read_grey(self.image)
        masks: dict[str, Mask] = {}
        for reader in self.readers:
            masks |= reader(image.shape)
        return Labelled(image, masks, self.pupil, self.limbus)


def check_size(path: Path, found: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if found != expected:
        sizes = [" x ".join(map(str, shape[::-1])) for shape in (found, expected)]
        raise InvalidFile(f"{path} is {sizes[0]} pixels, but its image is {sizes[1]}.")


def read_binary_mask(name: str, path: Path, shape: tuple[int, ...]) -> dict[str, Mask]:
    """A mask that is bright where it holds, whether saved as 0/1, 0/255 or lossy JPEG."""
    grey = read_grey(path)
    check_size(path, grey.shape, shape)
    return {name: grey > grey.max() / 2}
