"""Where each output lies in a folder of results, and how inputs are told from outputs."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from iriskit.io.listing import SUFFIXES, UNSUPPORTED_SUFFIXES, VIDEO_SUFFIXES, walk

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
RESULTS, REPORT, JOURNAL = "results.csv", "report.html", ".iriskit-progress"
EXPORTED = ".iriskit-export"  # marks a folder of exports, which are no inputs
SOURCE = "source_crc32"  # a mask's text field, by which to know its image again
FOLDERS = MASKS, OVERLAYS, STAGES, TRACES = "masks", "overlays", "stages", "traces"
_READ = SUFFIXES | VIDEO_SUFFIXES
_LISTED = _READ | UNSUPPORTED_SUFFIXES
_FURTHER_EYE = re.compile(r"\.eye\d+$", re.IGNORECASE)
_LIKE_OUTPUT = re.compile(r"\.\w+\.(png|jpg|mp4|svg)$", re.IGNORECASE)
_NUMBER = re.compile(r"(\.\d+)*(\.eye\d+)?$")
_LONGEST_NAME = 230  # bytes; file systems stop at 255, and a suffix is still to come


def mask(name: str, eye: int) -> str:
    return f"{MASKS}/{name}.eye{eye}.png" if eye else f"{MASKS}/{name}.png"


def overlay(name: str, *, video: bool = False) -> str:
    return f"{OVERLAYS}/{name}.{'mp4' if video else 'jpg'}"


def stages(name: str) -> str:
    return f"{STAGES}/{name}.jpg"


def trace(name: str) -> str:
    return f"{TRACES}/{name}.svg"


def shows_iris(path: str) -> bool:
    """Whether an output holds the iris's texture, and so could be matched."""
    return path.partition("/")[0] in (OVERLAYS, STAGES)


def name_of(mask_path: str) -> str | None:
    """The inverse of `mask`, or None for a path that it cannot have given."""
    folder, *parts = re.split(r"[/\\]", mask_path)
    if folder != MASKS or not parts or {"", ".", ".."} & {*parts}:
        return None
    name = _FURTHER_EYE.sub("", "/".join(parts).removesuffix(".png"))
    return name if Path(name).name not in ("", "..") and not Path(name).anchor else None


def existing_outputs(out: Path, name: str) -> list[str]:
    """The paths of all that has been written under a name. The first eye's mask comes last."""

    def exists(path: str) -> bool:
        return os.path.lexists(f"{out}/{path}")

    further = list(itertools.takewhile(exists, (mask(name, eye) for eye in itertools.count(1))))
    others = overlay(name), overlay(name, video=True), stages(name), trace(name), mask(name, 0)
    return [*reversed(further), *filter(exists, others)]


def free_name(parts: tuple[str, ...], is_taken: Callable[[str], bool]) -> str:
    """A name from the parts of a path, that differs from the others on any file system."""
    short = os.fsencode(parts[-1])[-_LONGEST_NAME:]
    # A folder must not be called what a file's output is.
    plain = (part.strip(":\\/") or "_" for part in parts[:-1])
    folders = (os.fsencode(f"{part}_" if _LIKE_OUTPUT.search(part) else part) for part in plain)
    name = b"/".join([*folders, short]).decode(errors="replace").replace("\\", "_")
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(1)))
    return next(name for name in names if not (is_taken(name) or _FURTHER_EYE.search(name)))


def inputs(
    paths: Paths, *, in_order: bool = True, unsupported: Counter[str] | None = None
) -> Iterator[Path]:
    """The files that were named, and the images and videos in the folders.

    A folder's files in formats that we cannot read are counted in `unsupported`, by suffix.
    """
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            yield path
            continue
        files = walk(path, _LISTED, in_order=in_order, shun=EXPORTED)
        for file in itertools.filterfalse(_is_output, files):
            suffix = file.suffix.lower()
            if suffix in _READ or suffix not in UNSUPPORTED_SUFFIXES or file.is_dir():
                yield file
            elif unsupported is not None:
                unsupported[suffix] += 1


def describe_unsupported(unsupported: Counter[str]) -> str:
    """Such as "3 in formats that iriskit cannot read (2 .dcm, 1 .svg)"."""
    counts = ", ".join(f"{count} {suffix}" for suffix, count in sorted(unsupported.items()))
    formats = "a format" if len(unsupported) == 1 else "formats"
    return f"{unsupported.total()} in {formats} that iriskit cannot read ({counts})"


def _is_output(file: Path) -> bool:
    """Whether a file is a mask or an overlay of ours, such as `masks/eye.jpg.png`."""
    if {*FOLDERS}.isdisjoint(file.parts):
        return False
    if Path(_NUMBER.sub("", file.stem, count=1)).suffix.lower() not in _READ:
        return False
    return any(
        folder.name in FOLDERS and any(folder.with_name(n).exists() for n in (JOURNAL, RESULTS))
        for folder in file.parents
    )
