"""A folder of numbered images that are the frames of one video."""

import os
import re
import zlib
from pathlib import Path

from iriskit.errors import InvalidImage
from iriskit.io.files import checksum, require_file
from iriskit.io.image import read_grey
from iriskit.io.listing import RECORD_SUFFIXES, SUFFIXES
from iriskit.io.names import folded
from iriskit.io.pixels import Grey
from iriskit.io.stacks import is_stack

FRAME_SUFFIXES = SUFFIXES - RECORD_SUFFIXES


def frame_names(folder: Path) -> list[str]:
    """Those of the images that lie in the folder itself, with `frame2` before `frame10`."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if _is_frame(entry)]
    return sorted(names, key=_natural_order)


def _is_frame(entry: os.DirEntry[str]) -> bool:
    is_hidden = entry.name.startswith(".")
    is_image = Path(entry.name).suffix.lower() in FRAME_SUFFIXES
    return is_image and not is_hidden and not entry.is_dir()


def _natural_order(name: str) -> tuple[list[str | float], str]:
    """Texts and numbers in turn. A number may have decimals, as when frames are named by time."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+$)?)", folded(Path(name).stem))
    return [_number(part) if index % 2 else part for index, part in enumerate(parts)], name


def _number(digits: str) -> float:
    return float(digits) if "." in digits else int(digits)  # nanoseconds do not fit a float


def read_frame(file: Path) -> Grey:
    require_file(file)
    if is_stack(file):
        raise InvalidImage(f"{file} holds several frames, so it is a video of its own.")
    return read_grey(file)


def sequence_checksum(folder: Path) -> int:
    """The CRC-32 of the frames' contents, in their order."""
    total = 0
    for name in frame_names(folder):
        try:
            require_file(folder / name)
            of_frame = checksum(folder / name)
        except (InvalidImage, OSError):  # its row says that it is unreadable
            of_frame = 0
        total = zlib.crc32(of_frame.to_bytes(4), total)
    return total
