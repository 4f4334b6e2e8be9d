"""Masks and contours for OSIRIS 4.1."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from iriskit.batch import layout
from iriskit.export.results import Result, for_each, load_result
from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse
from iriskit.io.atomic import write_whole
from iriskit.io.image_writer import write_picture
from iriskit.io.names import folded
from iriskit.io.pixels import to_uint8

_CONTOUR_POINTS = 64


def write_osiris(results: list[Result], out: Path) -> Iterator[str | None]:
    """OSIRIS's mask and parameter files, all in one folder.

    OSIRIS finds them by an image's name alone. An eye that cannot have that name gets a copy of its
    image under the one that it has.
    """
    names = _flat_names(results)

    def convert(result: Result) -> None:
        for number, file in result.masks.items():
            eye = Eye.load(file)
            stem = names[result.stem] + number
            if stem != _osiris_stem(result.image):
                grey, _ = load_result(result)
                write_picture(out / f"{stem}.png", to_uint8(grey), private=True)
            write_picture(out / f"{stem}_mask.bmp", eye.masks.usable * np.uint8(255))
            lines = [_CONTOUR_POINTS, _CONTOUR_POINTS, _contour(eye.pupil), _contour(eye.limbus)]
            write_whole(out / f"{stem}_para.txt", "".join(f"{line}\n" for line in lines).encode())

    return for_each(convert, results)


def _osiris_stem(image: Path) -> str:
    """As OSIRIS's `extractFileName`: no folders, and nothing from the last dot on."""
    return PureWindowsPath(image).name.rsplit(".", 1)[0]


def _flat_names(results: list[Result]) -> dict[str, str]:
    """A name for each result's stem. Of images that share one, none keeps it."""
    uses = Counter(
        folded(_osiris_stem(result.image) + number) for result in results for number in result.masks
    )
    taken = set(uses)
    names = {}
    for result in results:
        name = _osiris_stem(result.image)
        if any(uses[folded(name + number)] > 1 for number in result.masks):
            joined = result.stem.replace("/", "_")
            name = layout.free_name((joined,), lambda free: folded(free) in taken)
            taken.add(folded(name))
        names[result.stem] = name
    return names


def _contour(ellipse: Ellipse) -> str:
    """OSIRIS reads whole pixels, and radians that rise from +x toward -y."""
    steps = np.arange(_CONTOUR_POINTS)
    points = np.rint(polar.rays(ellipse, _CONTOUR_POINTS)[0][-steps]).astype(int).tolist()
    angles = 2 * np.pi * steps / _CONTOUR_POINTS
    return " ".join(f"{x} {y} {angle:.6f}" for (x, y), angle in zip(points, angles, strict=True))
