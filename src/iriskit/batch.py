"""Segment many files."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iriskit import draw, export
from iriskit.errors import EyeNotFound, InvalidFile, InvalidImage
from iriskit.export import Row
from iriskit.image import SUFFIXES, find_images, read_grey
from iriskit.parallel import map_in_threads
from iriskit.segmenter import Segmenter

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
RESULTS, MASKS, OVERLAYS = "results.csv", "masks", "overlays"
_LONGEST_NAME = 230  # bytes; file systems stop at 255, and a suffix is still to come


def segment_files(paths: Paths, *, workers: int | None = None, **options: Any) -> Iterator[Row]:
    """The rows of `results.csv` for these files and folders, in order. It writes nothing.

    A file that cannot be read, or shows no eye, gets a row that says so. `workers` images are
    segmented at once, by default one for each core. The options are those of `Segmenter`.
    """
    segmenter = Segmenter(**{"threads": 1, **options})
    return map_in_threads(partial(_segment_file, segmenter), _files(paths), workers)


def list_inputs(paths: Paths) -> list[Path]:
    """The files to segment, each once."""
    files: dict[Path, Path] = {}
    for file in _files(paths):
        files.setdefault(_place(file), file)
    return list(files.values())


def segment_to_folder(
    files: Sequence[Path],
    out: Path,
    *,
    overlays: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    **options: Any,
) -> Iterator[Row]:
    """Write `results.csv`, masks and overlays into `out`, yielding each row as it is done."""
    jobs = [
        (file, Path(MASKS, f"{name}.png"), Path(OVERLAYS, f"{name}.jpg"))
        for file, name in zip(files, _output_names(files), strict=True)
    ]
    outputs = [out / path for job in jobs for path in job[1:]]
    if not overwrite:
        export.require_absent([out / RESULTS, *outputs])
    for mask in map(Path, export.read_column(out / RESULTS, "mask")):
        if mask.parts[:1] == (MASKS,) and ".." not in mask.parts:
            outputs += [out / mask, out.joinpath(OVERLAYS, *mask.parts[1:]).with_suffix(".jpg")]
    earlier = {_place(path) for path in outputs if path.exists()}
    if earlier and (both := earlier.intersection(map(_place, files))):
        raise InvalidFile(
            f"{min(both)} is an input, and would be written over. Choose another folder."
        )
    segmenter = Segmenter(**{"threads": 1, **options})

    def run(job: tuple[Path, Path, Path]) -> Row:
        file, mask, overlay = job
        row = _segment_file(segmenter, file, out / mask, out / overlay if overlays else None)
        return row | {"mask": mask.as_posix()} if row["status"] == "ok" else row

    for path in (out / RESULTS, *earlier):
        path.unlink(missing_ok=True)
    with export.table(out / RESULTS, export.COLUMNS) as table:
        for row in map_in_threads(run, jobs, workers):
            table.add(row)
            yield row


def _files(paths: Paths) -> Iterator[Path]:
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        yield from itertools.filterfalse(_is_output, find_images(path)) if path.is_dir() else [path]


def _is_output(file: Path) -> bool:
    """Whether a file is a mask or an overlay of ours, such as `masks/eye.jpg.png`."""
    return Path(file.stem).suffix.lower() in SUFFIXES and not {MASKS, OVERLAYS}.isdisjoint(
        file.parts
    )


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
        while name.casefold() in taken:
            name += f".{number}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _segment_file(
    segmenter: Segmenter, file: Path, mask: Path | None = None, overlay: Path | None = None
) -> Row:
    try:
        grey = read_grey(file)
        eye = segmenter(grey)
    except InvalidImage as error:
        return export.failure_row(str(file), "unreadable", str(error))
    except OSError as error:
        return export.failure_row(str(file), "unreadable", f"{file}: {error.strerror}.")
    except EyeNotFound:
        return export.failure_row(str(file), "no_eye", f"No open eye was found in {file}.")
    if mask:
        eye.save(mask)
    if overlay:
        export.write_picture(overlay, draw.overlay(grey, eye))
    return export.eye_row(str(file), eye)
