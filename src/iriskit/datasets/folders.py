"""The folder layout: `images/` beside label images, or beside a folder of masks for each class."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from iriskit.datasets.mask_files import CLASS_WORDS, mask_named, read_binary_mask, read_label_masks
from iriskit.datasets.sample import MaskReader, Sample
from iriskit.errors import InvalidFile
from iriskit.image import SUFFIXES, find_images

_LABEL_FOLDERS = ("labels", "masks")
MASK_SUFFIXES = SUFFIXES | {".npy"}


def subfolders(folder: Path) -> dict[str, Path]:
    """A folder's folders, by their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_dir()}


def masks_by_name(folder: Path) -> dict[str, Path]:
    """A folder's mask files, by their path within it without the suffix."""
    files: dict[str, Path] = {}
    for path in find_images(folder, MASK_SUFFIXES):
        if (twin := files.setdefault(_key(path, folder), path)) != path:
            raise InvalidFile(f"{twin} and {path} label the same image. Remove one of them.")
    return files


def read_folders(folder: Path, name: str, problems: list[str]) -> list[Sample]:
    """The samples in `folder`. A subfolder of `images/` is taken to be one person."""
    images = subfolders(folder)["images"]
    sources = [(place, masks_by_name(place), read) for place, read in _sources(folder)]
    if not sources:
        problems.append(
            f"{folder} has no folder `labels`, nor one named after a class: {CLASS_WORDS}."
        )
    samples = []
    for image in find_images(images):
        within, readers = image.relative_to(images), []
        for place, files, read in sources:
            # `iriskit segment` names a mask after the whole of its image's name.
            if path := files.get(within.as_posix()) or files.get(_key(image, images)):
                readers.append(read(path))
            else:
                problems.append(f"{image} has no mask in {place}.")
        subject = within.parts[0] if len(within.parts) > 1 else ""
        samples.append(Sample(image, name, subject, readers=tuple(readers)))
    return samples


def _key(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _sources(folder: Path) -> Iterator[tuple[Path, Callable[[Path], MaskReader]]]:
    """Each folder of masks, and how to read its files. Label images come first, to be overruled."""
    found = subfolders(folder)
    per_class = list(found.values())
    for labels in (found[name] for name in _LABEL_FOLDERS if name in found):
        if classes := [inner for inner in subfolders(labels).values() if mask_named(inner.name)]:
            per_class += classes
        else:
            yield labels, lambda path: partial(read_label_masks, path)
    for place in per_class:
        if name := mask_named(place.name):
            yield place, partial(_binary_reader, name)


def _binary_reader(name: str, path: Path) -> MaskReader:
    return partial(read_binary_mask, name, path)
