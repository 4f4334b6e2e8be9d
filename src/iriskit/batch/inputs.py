"""Find a run's inputs, and tell them from the outputs of earlier runs."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from iriskit.batch import layout
from iriskit.errors import InvalidFile
from iriskit.io.listing import SUFFIXES, UNSUPPORTED_SUFFIXES, VIDEO_SUFFIXES, suffix_of, walk

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SUPPORTED_SUFFIXES = SUFFIXES | VIDEO_SUFFIXES
_LISTED_SUFFIXES = _SUPPORTED_SUFFIXES | UNSUPPORTED_SUFFIXES
_ADDED_NUMBERS = re.compile(r"(\.\d+)*(\.eye\d+)?$")  # by `layout.free_name` and `layout.mask`


def find_inputs(
    paths: Paths, *, in_order: bool = True, unsupported: Counter[str] | None = None
) -> Iterator[Path]:
    """The files that were named, and the images and videos in the folders.

    A folder's files in formats that we cannot read are counted in `unsupported`, by suffix.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    for path in map(Path, paths):
        if not path.is_dir():
            yield path
            continue
        for file in walk(
            path, _LISTED_SUFFIXES, in_order=in_order, skip_marker=layout.EXPORT_MARKER
        ):
            if _is_output(file):
                continue
            if not _is_unsupported(file):
                yield file
            elif unsupported is not None:
                unsupported[suffix_of(file)] += 1


def require_any_input(paths: Sequence[Path]) -> None:
    unsupported: Counter[str] = Counter()
    if any(find_inputs(paths, in_order=False, unsupported=unsupported)):
        return
    message = f"There is no image or video in {', '.join(map(str, paths))}"
    if unsupported:
        message += f" but {describe_unsupported(unsupported)}. Convert to PNG, TIFF or MP4"
    raise InvalidFile(f"{message}.")


def describe_unsupported(unsupported: Counter[str]) -> str:
    """Such as "3 in formats that iriskit cannot read (2 .dcm, 1 .svg)"."""
    counts = ", ".join(f"{count} {suffix}" for suffix, count in sorted(unsupported.items()))
    formats = "a format" if len(unsupported) == 1 else "formats"
    return f"{unsupported.total()} in {formats} that iriskit cannot read ({counts})"


def _is_unsupported(file: Path) -> bool:
    suffix = suffix_of(file)
    if suffix in _SUPPORTED_SUFFIXES:
        return False
    # `walk` also gives the folders that cannot be listed, and those deserve a row.
    return suffix in UNSUPPORTED_SUFFIXES and not file.is_dir()


def _is_output(file: Path) -> bool:
    """Whether a file is a mask or an overlay of ours, such as `masks/eye.jpg.png`."""
    if set(layout.FOLDERS).isdisjoint(file.parts):
        return False
    input_name = _ADDED_NUMBERS.sub("", file.stem, count=1)
    if Path(input_name).suffix.lower() not in _SUPPORTED_SUFFIXES:
        return False
    return any(_is_output_folder(folder) for folder in file.parents)


def _is_output_folder(folder: Path) -> bool:
    if folder.name not in layout.FOLDERS:
        return False
    return folder.with_name(layout.PROGRESS).exists() or folder.with_name(layout.RESULTS).exists()
