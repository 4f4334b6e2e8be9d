"""`iriskit export`."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch import layout
from iriskit.cli.console import (
    printable,
    refusing_bad_options,
    say,
    with_progress,
)
from iriskit.export.formats import write_export
from iriskit.export.iso import IsoOptions
from iriskit.export.results import read_results
from iriskit.io.iso_images import Compression


class Format(StrEnum):
    coco = "coco"
    iso = "iso"
    osiris = "osiris"
    unwrapped = "unwrapped"


def export(
    kind: Annotated[
        Format, typer.Argument(metavar="FORMAT", help="coco, iso, osiris or unwrapped.")
    ],
    results: Annotated[
        Path,
        typer.Argument(exists=True, help="A folder of results, or a table of some of its rows."),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="A new or empty folder.")],
    cropped: Annotated[
        bool, typer.Option("--cropped", help="For iso: cut each iris out, with its margins.")
    ] = False,
    jpeg2000: Annotated[
        bool, typer.Option("--jpeg2000", help="For iso: lossless JPEG 2000 in place of PNG.")
    ] = False,
    ratio: Annotated[
        float | None,
        typer.Option(help="With --jpeg2000: lossy, and this many times smaller than raw."),
    ] = None,
) -> None:
    """Write results as COCO for CVAT, ISO/IEC 19794-6 records, OSIRIS's files or rubber sheets."""
    with refusing_bad_options():
        if kind != Format.iso and (cropped or jpeg2000 or ratio is not None):
            raise ValueError(f"--cropped, --jpeg2000 and --ratio are for iso, not for {kind}.")
        iso_options = IsoOptions(cropped, Compression("jpeg2000" if jpeg2000 else None, ratio))
    table = results / layout.RESULTS if results.is_dir() else results
    found, rejected, note = read_results(table)
    if note:
        say(note)
    exported = 0
    failed = 0
    left_out: Counter[str] = Counter()  # eyes, by the part that they lack
    outcomes = with_progress(write_export(kind, found, out, iso_options), len(found), "Exporting")
    for outcome, result in zip(outcomes, found, strict=True):
        if isinstance(outcome, str):
            say(outcome)
            failed += 1
            continue
        for eye in outcome:
            name = result.name_of(eye.eye_suffix)
            say(f"{name} is left out: it has no {eye.missing_part}, which {kind} needs.")
            left_out[eye.missing_part] += 1
        exported += len(outcome) < len(result.eye_suffixes)
    totals = [f"{exported} exported", f"{failed} failed"]
    if rejected:
        totals.append(f"{rejected} rejected")
    for part, count in sorted(left_out.items()):
        totals.append(f"{count} {'eye' if count == 1 else 'eyes'} without a {part} left out")
    print(printable(f"{', '.join(totals)}: {out}"))
    raise typer.Exit(failed > 0 or not exported)
