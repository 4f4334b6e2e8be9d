"""The folder layout: `images/` beside label images, or beside a folder of masks for each class."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from iriskit.datasets.mask_files import mask_named, read_binary_mask, read_label_masks
from iriskit.datasets.sample import MaskReader, Sample, subject_and_split
from iriskit.errors import InvalidFile
from iriskit.io.listing import SUFFIXES, find_images

_LABELS = "label images"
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
    """The samples in `folder`; unlabelled ones if it has no folder of masks."""
    images = subfolders(folder)["images"]
    sources: dict[str, tuple[Path, dict[str, Path]]] = {}
    for kind, place in _sources(folder):
        if kind in sources:
            problems.append(f"{sources[kind][0]} and {place} both hold the {kind}. Move one away.")
        sources.setdefault(kind, (place, masks_by_name(place)))
    samples = []
    for image in find_images(images):
        within, readers = image.relative_to(images), list[MaskReader]()
        # `iriskit segment` names a mask after the whole of its image's name.
        names = within.as_posix(), _key(image, images)
        for kind, (place, files) in sources.items():
            paths = [files[key] for key in names if key in files]
            if len(paths) != 1:
                problems.append(f"{image} has {'two masks' if paths else 'no mask'} in {place}.")
            elif kind == _LABELS:
                readers.append(partial(read_label_masks, paths[0]))
            else:
                readers.append(partial(read_binary_mask, kind, paths[0]))
        samples.append(Sample(image, name, *subject_and_split(within.parent.parts), tuple(readers)))
    return samples


def _key(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _sources(folder: Path) -> Iterator[tuple[str, Path]]:
    """What each folder of masks holds. Label images come first: a class's own masks rule."""
    found = subfolders(folder)
    per_class = list(found.values())
    for labels in (found[name] for name in _LABEL_FOLDERS if name in found):
        if classes := [inner for inner in subfolders(labels).values() if mask_named(inner.name)]:
            per_class += classes
        else:
            yield _LABELS, labels
    for place in per_class:
        if name := mask_named(place.name):
            yield name, place
