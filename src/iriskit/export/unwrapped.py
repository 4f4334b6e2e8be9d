"""Irises as rubber sheets, with their masks."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from iriskit.export.results import Result, for_each, load_result
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.recognition.rubber_sheet import unwrap

# The size of an unwrapped iris: the usual one, and OSIRIS's.
_ROWS = 64
_COLUMNS = 512
_ZOOM = 2  # a sheet of this size has room for twice the detail that the encoders use
_DEPTHS = (np.arange(_ROWS) + 0.5) / _ROWS  # each row's middle, from pupil (0) to limbus (1)


def write_unwrapped(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """Each iris as a rubber sheet, and its mask."""
    return for_each(partial(_export_image, out=out), results)


def _export_image(result: Result, out: Path) -> None:
    grey, eyes = load_result(result)
    picture = to_uint8(grey)
    for eye_suffix, eye in zip(result.masks, eyes, strict=True):
        texture, cover = unwrap(
            picture, eye.masks.usable, eye.pupil, eye.limbus, _DEPTHS, _COLUMNS, _ZOOM
        )
        sheet = np.rint(texture).astype(np.uint8)
        is_mostly_usable = cover > 0.5
        stem = f"{out / result.stem}{eye_suffix}"
        write_picture(Path(f"{stem}_iris.png"), sheet, private=True)
        write_picture(Path(f"{stem}_mask.png"), is_mostly_usable * np.uint8(255))
