"""`iriskit export`."""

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
    found = read_results(table)
    failed = 0
    messages = write_export(kind, found, out, iso_options)
    for message in with_progress(messages, len(found), "Exporting"):
        if message:
            say(message)
            failed += 1
    print(printable(f"{len(found) - failed} exported, {failed} failed: {out}"))
    raise typer.Exit(failed > 0)
