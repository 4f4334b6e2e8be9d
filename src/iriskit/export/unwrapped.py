"""Irises as rubber sheets, with their masks."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from iriskit.export.results import LeftOut, Outcome, Result, for_each, load_pictures
from iriskit.eye import Eye
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import Grey, to_uint8
from iriskit.recognition.rubber_sheet import unwrap

# The size of an unwrapped iris: the usual one, and OSIRIS's.
_ROWS = 64
_COLUMNS = 512
_ZOOM = 2  # a sheet of this size has room for twice the detail that the encoders use
_DEPTHS = (np.arange(_ROWS) + 0.5) / _ROWS  # each row's middle, from pupil (0) to limbus (1)


def write_unwrapped(results: Iterable[Result], out: Path) -> Iterator[Outcome]:
    """Each iris as a rubber sheet, and its mask."""
    return for_each(partial(_export_image, out=out), results)


def _export_image(result: Result, out: Path) -> list[LeftOut]:
    left_out = []
    for picture in load_pictures(result):
        grey = to_uint8(picture.grey)
        for eye_suffix, eye in picture.eyes.items():
            if eye.missing_part:
                left_out.append(LeftOut(eye_suffix, eye.missing_part))
            else:
                _export_eye(grey, eye, f"{out / result.stem}{eye_suffix}")
    return left_out


def _export_eye(grey: Grey, eye: Eye, stem: str) -> None:
    assert eye.pupil is not None
    assert eye.limbus is not None
    assert eye.masks.usable is not None
    texture, cover = unwrap(grey, eye.masks.usable, eye.pupil, eye.limbus, _DEPTHS, _COLUMNS, _ZOOM)
    sheet = np.rint(texture).astype(np.uint8)
    is_mostly_usable = cover > 0.5
    write_picture(Path(f"{stem}_iris.png"), sheet, private=True)
    write_picture(Path(f"{stem}_mask.png"), is_mostly_usable * np.uint8(255))
