"""Masks and contours for OSIRIS 4.1."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np

from iriskit.batch import layout
from iriskit.export.results import LeftOut, Outcome, Result, for_each, load_eye, load_pictures
from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse
from iriskit.io.atomic import write_whole
from iriskit.io.image_writer import write_picture
from iriskit.io.iso_records import is_record
from iriskit.io.names import folded
from iriskit.io.pixels import to_uint8

_CONTOUR_POINTS = 64  # on each outline; OSIRIS reads the number from the file


def write_osiris(results: list[Result], out: Path) -> Iterator[Outcome]:
    """OSIRIS's mask and parameter files, for results `with_flat_stems`.

    OSIRIS finds them by an image's name alone. An eye that cannot have that name gets a copy of its
    image under the one that it has. So does each eye of a record, which OSIRIS cannot read.
    """
    return for_each(partial(_export_image, out=out), results)


def _export_image(result: Result, out: Path) -> list[LeftOut]:
    name = result.stem
    eyes = {}
    left_out = []
    for eye_suffix in result.eye_suffixes:
        eye = load_eye(result, eye_suffix)
        if eye.missing_part:
            left_out.append(LeftOut(eye_suffix, eye.missing_part))
        else:
            eyes[eye_suffix] = eye
    is_a_record = result.image.is_file() and is_record(result.image)
    to_copy = {
        eye_suffix
        for eye_suffix in eyes
        if is_a_record or name + eye_suffix != _osiris_stem(result.image)
    }
    for picture in load_pictures(result) if to_copy else ():
        for eye_suffix in to_copy & picture.eyes.keys():
            write_picture(out / f"{name}{eye_suffix}.png", to_uint8(picture.grey), private=True)
    for eye_suffix, eye in eyes.items():
        _export_eye(eye, name + eye_suffix, out)
    return left_out


def _export_eye(eye: Eye, stem: str, out: Path) -> None:
    assert eye.pupil is not None
    assert eye.limbus is not None
    assert eye.masks.usable is not None
    write_picture(out / f"{stem}_mask.bmp", eye.masks.usable * np.uint8(255))
    write_whole(out / f"{stem}_para.txt", _parameters(eye.pupil, eye.limbus).encode())


def _osiris_stem(image: Path) -> str:
    """As OSIRIS's `extractFileName`: no folders, and nothing from the last dot on."""
    return PureWindowsPath(image).name.rsplit(".", 1)[0]


def with_flat_stems(results: list[Result]) -> list[Result]:
    """Named for one folder, as OSIRIS would. Of images that share a name, none keeps it."""
    uses: Counter[str] = Counter()
    for result in results:
        uses.update(_wanted_names(result))
    taken = set(uses)
    renamed = []
    for result in results:
        name = _osiris_stem(result.image)
        is_shared = any(uses[wanted] > 1 for wanted in _wanted_names(result))
        if is_shared:
            with_folders = result.stem.replace("/", "_")
            name = layout.free_name((with_folders,), lambda free: folded(free) in taken)
            taken.add(folded(name))
        renamed.append(result._replace(stem=name))
    return renamed


def _wanted_names(result: Result) -> list[str]:
    """What each of an image's eyes would be called if no other image were in the way, folded."""
    return [folded(_osiris_stem(result.image) + suffix) for suffix in result.eye_suffixes]


def _parameters(pupil: Ellipse, limbus: Ellipse) -> str:
    """How many points the pupil and the limbus have, and then the points of each."""
    lines = [_CONTOUR_POINTS, _CONTOUR_POINTS, _contour(pupil), _contour(limbus)]
    return "".join(f"{line}\n" for line in lines)


def _contour(ellipse: Ellipse) -> str:
    """OSIRIS reads whole pixels, and radians that rise from +x toward -y."""
    steps = np.arange(_CONTOUR_POINTS)
    angles = 2 * np.pi * steps / _CONTOUR_POINTS
    toward_plus_y, _ = polar.rays(ellipse, _CONTOUR_POINTS)
    toward_minus_y = toward_plus_y[-steps]
    points = np.rint(toward_minus_y).astype(int).tolist()
    return " ".join(f"{x} {y} {angle:.6f}" for (x, y), angle in zip(points, angles, strict=True))
