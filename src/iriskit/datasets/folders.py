"""The folder layout: `images/` beside label images, or beside a folder of masks for each class."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from iriskit.datasets.mask_files import mask_named, read_binary_mask, read_label_masks
from iriskit.datasets.sample import MaskReader, Sample, subject_and_split
from iriskit.datasets.sides import side_named
from iriskit.errors import InvalidFile
from iriskit.io.listing import SUFFIXES, find_images

_LABEL_IMAGES = "label images"  # what a folder holds if not the masks of one class
_LABEL_FOLDERS = ("labels", "masks")  # as OpenEDS and `iriskit segment` call theirs
_MASK_SUFFIXES = SUFFIXES | {".npy"}  # OpenEDS's labels are NumPy arrays


class _MaskFolder(NamedTuple):
    path: Path
    files: dict[str, Path]  # as `masks_by_name` gives them


def subfolders(folder: Path) -> dict[str, Path]:
    """A folder's folders, by their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_dir()}


def masks_by_name(folder: Path) -> dict[str, Path]:
    """A folder's mask files, by their path within it without the suffix."""
    files: dict[str, Path] = {}
    for path in find_images(folder, _MASK_SUFFIXES):
        name = _name_within(path, folder)
        if name in files:
            raise InvalidFile(f"{files[name]} and {path} label the same image. Remove one of them.")
        files[name] = path
    return files


def read_people(folder: Path, set_name: str) -> list[Sample]:
    """Unlabelled samples, from a plain folder with a subfolder for each person."""
    images = list(find_images(folder))
    paths = [image.relative_to(folder).parts for image in images]
    has_sides_above_people = all(len(parts) > 2 and side_named(parts[0]) for parts in paths)
    samples = []
    for image, parts in zip(images, paths, strict=True):
        people_folder = folder / parts[0] if has_sides_above_people else folder
        samples.append(_sample(image, people_folder, set_name))
    return samples


def read_folders(folder: Path, set_name: str, problems: list[str]) -> list[Sample]:
    """The samples in `folder`; unlabelled ones if it has no folder of masks."""
    images = subfolders(folder)["images"]
    mask_folders: dict[str, _MaskFolder] = {}
    for kind, path in _mask_folders(folder):
        if kind in mask_folders:
            first = mask_folders[kind].path
            problems.append(f"{first} and {path} both hold the {kind}. Move one away.")
        mask_folders.setdefault(kind, _MaskFolder(path, masks_by_name(path)))
    samples = []
    for image in find_images(images):
        readers = _mask_readers(image, images, mask_folders, problems)
        samples.append(_sample(image, images, set_name, readers))
    return samples


def _sample(
    image: Path, images: Path, set_name: str, readers: tuple[MaskReader, ...] = ()
) -> Sample:
    subject, split = subject_and_split(image.relative_to(images).parent.parts)
    return Sample(image, set_name, subject, split, readers)


def _mask_readers(
    image: Path, images: Path, mask_folders: dict[str, _MaskFolder], problems: list[str]
) -> tuple[MaskReader, ...]:
    """A reader for the image's file in each folder of masks."""
    with_suffix = image.relative_to(images).as_posix()  # `iriskit segment` names a mask so
    names = (with_suffix, _name_within(image, images))
    readers: list[MaskReader] = []
    for kind, folder in mask_folders.items():
        files = [folder.files[name] for name in names if name in folder.files]
        if not files:
            problems.append(f"{image} has no mask in {folder.path}.")
        elif len(files) > 1:
            problems.append(f"{image} has two masks in {folder.path}.")
        elif kind == _LABEL_IMAGES:
            readers.append(partial(read_label_masks, files[0]))
        else:
            readers.append(partial(read_binary_mask, kind, files[0]))
    return tuple(readers)


def _name_within(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _mask_folders(parent: Path) -> Iterator[tuple[str, Path]]:
    """What each folder of masks holds. Label images come first: a class's own masks rule."""
    folders = subfolders(parent)
    label_folders = [folders[name] for name in _LABEL_FOLDERS if name in folders]
    candidates = list(folders.values())
    for labels in label_folders:
        class_folders = [inner for inner in subfolders(labels).values() if mask_named(inner.name)]
        if class_folders:
            candidates += class_folders
        else:
            yield _LABEL_IMAGES, labels
    for candidate in candidates:
        if mask := mask_named(candidate.name):
            yield mask, candidate
