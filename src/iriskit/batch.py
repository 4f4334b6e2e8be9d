"""Segment many files."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iriskit import draw, export
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.export import Row
from iriskit.eye import Eye
from iriskit.image import SUFFIXES, Grey, find_images, read_grey
from iriskit.parallel import map_in_threads
from iriskit.segmenter import Segmenter, no_eye

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
RESULTS, MASKS, OVERLAYS, STAGES = "results.csv", "masks", "overlays", "stages"
_FURTHER_EYE = re.compile(r"\.eye\d+(?=\.png$)", re.IGNORECASE)
_LONGEST_NAME = 230  # bytes; file systems stop at 255, and a suffix is still to come


def segment_files(paths: Paths, *, workers: int | None = None, **options: Any) -> Iterator[Row]:
    """The rows of `results.csv` for these files and folders, in order. It writes nothing.

    Each eye gets a row, and so does a file that cannot be read or shows none. `workers` images are
    segmented at once, by default one for each core. The options are those of `Segmenter`.
    """
    segmenter = Segmenter(**{"threads": 1, **options})
    results = map_in_threads(partial(_segment_file, segmenter), _files(paths), workers)
    return itertools.chain.from_iterable(results)


def list_inputs(paths: Paths) -> list[Path]:
    """The files to segment, each once."""
    files: dict[Path, Path] = {}
    for file in _files(paths):
        files.setdefault(_place(file), file)
    return list(files.values())


def segment_to_folder(
    files: Sequence[Path],
    out: Path,
    segmenter: Segmenter,
    *,
    overlays: bool = False,
    explain: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
) -> Iterator[list[Row]]:
    """Write `results.csv`, masks and overlays into `out`, yielding each file's rows when done."""
    names = _output_names(files)
    outputs = [out / path for name in names for path in (_mask(name, 0), *_pictures(name))]
    taken = {_mask(name, 0) for name in names}
    further = (out / MASKS).rglob("*.eye[0-9]*.png")
    outputs += [path for path in further if _first_mask(path.relative_to(out)) in taken]
    if not overwrite:
        export.require_absent([out / RESULTS, *outputs])
    for mask in map(Path, export.read_column(out / RESULTS, "mask")):
        if mask.parts[:1] == (MASKS,) and ".." not in mask.parts:
            name = str(mask.relative_to(MASKS)).removesuffix(".png")
            outputs += [out / path for path in (mask, *_pictures(name))]
    earlier = {_place(path) for path in outputs if path.exists()}
    if earlier and (both := earlier.intersection(map(_place, files))):
        raise InvalidFile(
            f"{min(both)} is an input, and would be written over. Choose another folder."
        )

    def run(job: tuple[Path, str]) -> list[Row]:
        file, name = job

        def write(grey: Grey, eyes: list[Eye], rows: list[Row]) -> None:
            for number, (eye, row) in enumerate(zip(eyes, rows, strict=True)):
                row["mask"] = _mask(name, number).as_posix()
                eye.save(out / row["mask"])
            if explain:
                from iriskit.explain import explanation  # it imports Numba

                export.write_picture(out / _pictures(name)[1], explanation(grey, segmenter))
            if overlays and eyes:
                export.write_picture(out / _pictures(name)[0], draw.overlay(grey, *eyes))

        return _segment_file(segmenter, file, write)

    for path in (out / RESULTS, *earlier):
        path.unlink(missing_ok=True)
    with export.table(out / RESULTS, export.COLUMNS) as table:
        for rows in map_in_threads(run, zip(files, names, strict=True), workers):
            for row in rows:
                table.add(row)
            yield rows


def _files(paths: Paths) -> Iterator[Path]:
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        yield from itertools.filterfalse(_is_output, find_images(path)) if path.is_dir() else [path]


def _is_output(file: Path) -> bool:
    """Whether a file is a mask or an overlay of ours, such as `masks/eye.jpg.png`."""
    is_in_our_folder = not {MASKS, OVERLAYS, STAGES}.isdisjoint(file.parts)
    return is_in_our_folder and Path(_first_mask(file).stem).suffix.lower() in SUFFIXES


def _mask(name: str, eye: int) -> Path:
    return Path(MASKS, f"{name}.eye{eye}.png" if eye else f"{name}.png")


def _first_mask(mask: Path) -> Path:
    """The mask of the first eye in the image that this one belongs to."""
    return mask.with_name(_FURTHER_EYE.sub("", mask.name))


def _pictures(name: str) -> list[Path]:
    """The overlay, and the picture of the stages."""
    return [Path(folder, f"{name}.jpg") for folder in (OVERLAYS, STAGES)]


def _place(file: Path) -> Path:
    """An absolute path that keeps the file's own name, should it be a link."""
    return file.parent.resolve() / file.name


def _output_names(files: Sequence[Path]) -> list[str]:
    """Each file's path below the folder that all share, so that equal names stay apart."""
    places = [Path(os.path.abspath(file)).parts for file in files]  # noqa: PTH100 (keeps links)
    levels = zip(*(parts[:-1] for parts in places), strict=False)
    shared = sum(1 for _ in itertools.takewhile(lambda level: len(set(level)) == 1, levels))
    names, taken = [], set()
    for number, parts in enumerate(places):
        short = os.fsencode(parts[-1])[-_LONGEST_NAME:].decode(errors="replace")
        name = "/".join([*(part.strip(":\\/") for part in parts[shared:-1]), short])
        while name.casefold() in taken or _FURTHER_EYE.search(f"{name}.png"):
            name += f".{number}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _segment_file(
    segmenter: Segmenter,
    file: Path,
    write: Callable[[Grey, list[Eye], list[Row]], None] | None = None,
) -> list[Row]:
    try:
        grey = read_grey(file)
    except InvalidImage as error:
        return [export.failure_row(str(file), "unreadable", str(error))]
    except OSError as error:
        return [export.failure_row(str(file), "unreadable", f"{file}: {error.strerror}.")]
    eyes = segmenter.all(grey)
    rows = [export.eye_row(str(file), number, eye) for number, eye in enumerate(eyes)]
    if write:
        write(grey, eyes, rows)
    return rows or [export.failure_row(str(file), "no_eye", str(no_eye(str(file))))]
