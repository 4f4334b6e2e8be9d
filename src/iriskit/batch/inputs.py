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
from iriskit.io.sequences import FRAME_SUFFIXES

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SUPPORTED_SUFFIXES = SUFFIXES | VIDEO_SUFFIXES
_LISTED_SUFFIXES = _SUPPORTED_SUFFIXES | UNSUPPORTED_SUFFIXES
_ADDED_NUMBERS = re.compile(r"(\.\d+)*(\.eye\d+)?$")  # by `layout.free_name` and `layout.mask`


def find_inputs(
    paths: Paths,
    *,
    in_order: bool = True,
    unsupported: Counter[str] | None = None,
    sequence: bool = False,
) -> Iterator[Path]:
    """The files that were named, and the images and videos in the folders.

    A folder's files in formats that we cannot read are counted in `unsupported`, by suffix. With
    `sequence`, each folder that holds images takes their place.
    """
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    sequences: set[Path] = set()
    for path in map(Path, paths):
        if not path.is_dir():
            if sequence and _is_frame(path):
                raise InvalidFile(f"{path} is one image. For a sequence, name its folder.")
            yield path
            continue
        for file in walk(
            path, _LISTED_SUFFIXES, in_order=in_order, skip_marker=layout.EXPORT_MARKER
        ):
            if _is_output(file):
                continue
            if sequence and _is_frame(file):
                if file.parent not in sequences:
                    sequences.add(file.parent)
                    yield file.parent
            elif not _is_unsupported(file):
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


def _is_frame(file: Path) -> bool:
    return suffix_of(file) in FRAME_SUFFIXES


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
    is_of_a_file = Path(input_name).suffix.lower() in _SUPPORTED_SUFFIXES
    may_be_of_a_sequence = file.suffix in (".mp4", ".svg")  # named by a folder, so without a suffix
    if not is_of_a_file and not may_be_of_a_sequence:
        return False
    return any(_is_output_folder(folder) for folder in file.parents)


def _is_output_folder(folder: Path) -> bool:
    if folder.name not in layout.FOLDERS:
        return False
    return folder.with_name(layout.PROGRESS).exists() or folder.with_name(layout.RESULTS).exists()
