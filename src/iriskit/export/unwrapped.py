"""Irises as rubber sheets, with their masks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from iriskit.export.results import Result, for_each, load_result
from iriskit.io.image_writer import write_picture
from iriskit.io.pixels import to_uint8
from iriskit.recognition.sheet import unwrap

SHEET = 64, 512  # rows and columns of an unwrapped iris; the usual size, and OSIRIS's


def write_unwrapped(results: Iterable[Result], out: Path) -> Iterator[str | None]:
    """Each iris as a rubber sheet, and its mask."""
    depths = (np.arange(SHEET[0]) + 0.5) / SHEET[0]

    def convert(result: Result) -> None:
        grey, eyes = load_result(result)
        for number, eye in zip(result.masks, eyes, strict=True):
            stem, outlines = f"{out / result.stem}{number}", (eye.pupil, eye.limbus)
            texture, cover = unwrap(
                to_uint8(grey), eye.masks.usable, *outlines, depths, SHEET[1], 2
            )
            sheet = np.rint(texture).astype(np.uint8)
            write_picture(Path(f"{stem}_iris.png"), sheet, private=True)
            write_picture(Path(f"{stem}_mask.png"), (cover > 0.5) * np.uint8(255))

    return for_each(convert, results)
