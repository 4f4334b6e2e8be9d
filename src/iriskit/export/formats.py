"""The formats that results can be exported in."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from iriskit.batch import layout
from iriskit.export.coco import write_coco
from iriskit.export.iso import IsoOptions, write_iso
from iriskit.export.osiris import with_flat_stems, write_osiris
from iriskit.export.results import Outcome, Result, missing_image
from iriskit.export.unwrapped import write_unwrapped
from iriskit.io.atomic import write_whole
from iriskit.io.files import require_empty
from iriskit.io.table_writer import new_table

ORIGINS = "origins.csv"

Writer: TypeAlias = Callable[[list[Result], Path], Iterator[Outcome]]


def write_export(
    kind: str, results: list[Result], out: Path, iso_options: IsoOptions
) -> Iterator[Outcome]:
    """Fill an empty folder. Yields for each result the eyes left out, or why it failed."""
    writers: dict[str, Writer] = {  # a new one also needs its name in the command's `Format`
        "coco": write_coco,
        "iso": partial(write_iso, options=iso_options),
        "osiris": write_osiris,
        "unwrapped": write_unwrapped,
    }
    require_empty(out)
    needs_images = kind != "osiris"
    if needs_images and not any(result.image.exists() for result in results):
        raise missing_image(results[0].image)
    if kind == "osiris":
        results = with_flat_stems(results)
    write_whole(out / layout.EXPORT_MARKER, b"")
    return _noting_origins(writers[kind](results, out), results, out)


def _noting_origins(
    outcomes: Iterator[Outcome], results: list[Result], out: Path
) -> Iterator[Outcome]:
    """Few formats have a field for who made a label, so a table beside them says it."""
    with new_table(out / ORIGINS, ("file", "stem", "origin")) as table:
        for outcome, result in zip(outcomes, results, strict=True):
            if not isinstance(outcome, str):
                left_out = {eye.eye_suffix for eye in outcome}
                for suffix in sorted(set(result.eye_suffixes) - left_out):
                    origin = result.origin_of(suffix)
                    stem = result.stem + suffix
                    table.add({"file": str(result.image), "stem": stem, "origin": origin})
            yield outcome
