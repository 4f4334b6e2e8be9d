"""`iriskit export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch import layout
from iriskit.cli.console import (
    printable,
    say,
    with_progress,
)
from iriskit.export.formats import write_export
from iriskit.export.results import read_results


class Format(StrEnum):
    coco = "coco"
    osiris = "osiris"
    unwrapped = "unwrapped"


def export(
    kind: Annotated[Format, typer.Argument(metavar="FORMAT", help="coco, osiris or unwrapped.")],
    results: Annotated[
        Path,
        typer.Argument(exists=True, help="A folder of results, or a table of some of its rows."),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="A new or empty folder.")],
) -> None:
    """Write results as a COCO data set for CVAT, as OSIRIS's files, or as unwrapped irises."""
    table = results / layout.RESULTS if results.is_dir() else results
    found = read_results(table)
    failed = 0
    for message in with_progress(write_export(kind, found, out), len(found), "Exporting"):
        if message:
            say(message)
            failed += 1
    print(printable(f"{len(found) - failed} exported, {failed} failed: {out}"))
    raise typer.Exit(failed > 0)
