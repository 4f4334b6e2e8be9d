"""Where each output lies in a folder of results.

A `name` stands for all of one input's outputs. It is the input's path below the folder that the
inputs share, such as `left/eye.jpg`, whose mask is then `masks/left/eye.jpg.png`.
"""

import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path

RESULTS = "results.csv"
REPORT = "report.html"
SUMMARIES = (RESULTS, REPORT)  # written last, from the rows of all inputs
PROGRESS = ".iriskit-progress"
EXPORT_MARKER = ".iriskit-export"  # marks a folder of exports, which are no inputs
SOURCE_CHECKSUM_FIELD = "source_crc32"  # a mask's text field, by which to know its image again
SOURCE_IMAGE_FIELD = "source_image"  # a mask's text field: which of a record's images, from 0

MASKS = "masks"
OVERLAYS = "overlays"
STAGES = "stages"
TRACES = "traces"
FOLDERS = (MASKS, OVERLAYS, STAGES, TRACES)

_FURTHER_EYE = re.compile(r"\.eye\d+$", re.IGNORECASE)
_LIKE_OUTPUT = re.compile(r"\.\w+\.(png|jpg|mp4|svg)$", re.IGNORECASE)
_LONGEST_NAME = 230  # bytes; file systems stop at 255, and a suffix is still to come


def mask(name: str, eye: int) -> str:
    return f"{MASKS}/{name}.eye{eye}.png" if eye else f"{MASKS}/{name}.png"


def overlay(name: str, *, video: bool = False) -> str:
    suffix = "mp4" if video else "jpg"
    return f"{OVERLAYS}/{name}.{suffix}"


def stages(name: str) -> str:
    return f"{STAGES}/{name}.jpg"


def trace(name: str) -> str:
    return f"{TRACES}/{name}.svg"


def shows_iris(path: str) -> bool:
    """Whether an output holds the iris's texture, and so could be matched."""
    return path.partition("/")[0] in (OVERLAYS, STAGES)


def name_of_mask(mask_path: str) -> str | None:
    """The inverse of `mask`, or None for a path that it cannot have given."""
    folder, *parts = re.split(r"[/\\]", mask_path)
    if folder != MASKS or not parts:
        return None
    if any(part in ("", ".", "..") for part in parts):
        return None
    name = _FURTHER_EYE.sub("", "/".join(parts).removesuffix(".png"))
    if Path(name).name in ("", "..") or Path(name).anchor:
        return None
    return name


def existing_outputs(out: Path, name: str) -> list[str]:
    """The paths of all that has been written under a name. The first eye's mask comes last."""

    def exists(path: str) -> bool:
        return os.path.lexists(f"{out}/{path}")

    further_masks = []
    for eye in itertools.count(1):
        if not exists(mask(name, eye)):
            break
        further_masks.append(mask(name, eye))
    others = overlay(name), overlay(name, video=True), stages(name), trace(name), mask(name, 0)
    return [*reversed(further_masks), *filter(exists, others)]


def free_name(parts: tuple[str, ...], is_taken: Callable[[str], bool]) -> str:
    """A name from the parts of a path, that differs from the others on any file system."""
    folders = [os.fsencode(_folder_name(part)) for part in parts[:-1]]
    file = os.fsencode(parts[-1])[-_LONGEST_NAME:]
    wanted = b"/".join([*folders, file]).decode(errors="replace").replace("\\", "_")
    name = wanted
    attempts = 0
    while is_taken(name) or _FURTHER_EYE.search(name):
        attempts += 1
        name = f"{wanted}.{attempts}"
    return name


def _folder_name(part: str) -> str:
    plain = part.strip(":\\/") or "_"  # a root or a drive must not lead out of the folder
    if _LIKE_OUTPUT.search(plain):  # a folder must not be called what a file's output is
        return f"{plain}_"
    return plain
