"""Find the image that a label file names, though it was written on another machine."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

# How a path starts that held only where the labels were drawn.
_FOREIGN_PATH = re.compile(
    r"""
    /                             # at a root
    | [\w-]+:/                    # at a drive, or as a URL
    | \.\./                       # in a folder above
    | \?d=                        # as one of Label Studio's local files
    | (images|upload)/\d+/[^/]+$  # in its numbered project folder, which an export does not keep
    """,
    re.VERBOSE,
)


class Located(NamedTuple):
    path: Path
    folders: tuple[str, ...]  # those of the written path that lead to the image


def with_slashes(path: str) -> str:
    """A path from Windows, spelled so that every system reads it."""
    return path.replace("\\", "/")


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (it never raises, even for a long URL)


def locate(written: str, places: Sequence[Path]) -> Located | None:
    """The image at a `written` path, from the first of the `places` that has it.

    Of a path from another machine, the longest end that exists counts.
    """
    candidates = [PurePosixPath(written)]
    if _FOREIGN_PATH.match(written):
        candidates += _endings(written)
    for candidate in candidates:
        for place in places:
            if is_file(place / candidate):
                return Located(place / candidate, candidate.parent.parts)
    return None


def _endings(written: str) -> list[PurePosixPath]:
    """Ever shorter ends of a path: as it is written, and then with a URL's escapes undone."""
    # Label Studio names a local file `/data/local-files/?d=PATH`, and others by their URL.
    path = written.rpartition("?d=")[2]
    without_query = path.partition("?")[0]
    endings = []
    for spelling in (without_query, with_slashes(unquote(without_query))):
        parts = [part for part in spelling.split("/") if part not in ("", "..")]
        for start in range(len(parts)):
            endings.append(PurePosixPath(*parts[start:]))
    return endings
