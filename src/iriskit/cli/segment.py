"""`iriskit segment`."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from iriskit import batch
from iriskit.cli.console import (
    Convex,
    ConvexAll,
    Engine,
    EngineName,
    Json,
    Model,
    Overwrite,
    Unweighted,
    load_segmenter,
    printable,
    refuse,
    say,
    tracked,
)


def segment(
    inputs: Annotated[list[Path], typer.Argument(exists=True, help="Images, or folders of them.")],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The folder for results.csv and masks.")
    ],
    overlays: Annotated[bool, typer.Option("--overlays", help="Also draw each result.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also draw each stage of the boundary engine.")
    ] = False,
    overwrite: Overwrite = False,
    engine: Engine = EngineName.neural,
    model: Model = None,
    convex: Convex = False,
    convex_all: ConvexAll = False,
    unweighted: Unweighted = False,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Images at once.", show_default="one for each core")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the eyes in each image, and write their ellipses and masks."""
    if explain and engine != "boundary":
        refuse("--explain draws the stages of --engine boundary.")
    files = batch.list_inputs(inputs)
    if not files:
        refuse(f"There is no image in {', '.join(map(str, inputs))}.")
    results = batch.segment_to_folder(
        files,
        out,
        load_segmenter(engine, model, convex=convex, convex_all=convex_all, unweighted=unweighted),
        overlays=overlays,
        explain=explain,
        overwrite=overwrite,
        workers=workers,
    )
    counts: Counter[str] = Counter()
    for rows in tracked(results, len(files), "Segmenting"):
        for number, row in enumerate(rows if as_json else ()):
            print("," if counts or number else "[", json.dumps(row))
        if rows[0]["message"]:
            say(rows[0]["message"])
        counts[rows[0]["status"]] += 1
    summary = (
        f"{counts['ok']} segmented, {counts['no_eye']} without an eye, "
        f"{counts['unreadable']} unreadable: {out / batch.RESULTS}"
    )
    print("]" if as_json else printable(summary))
    raise typer.Exit(counts["ok"] < len(files))
