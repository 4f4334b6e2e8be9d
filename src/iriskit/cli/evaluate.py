"""`iriskit evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from iriskit.cli.console import (
    Convex,
    ConvexAll,
    Data,
    Engine,
    EngineName,
    Json,
    Model,
    Overwrite,
    Unweighted,
    load_segmenter,
    printable,
    refuse,
    results,
    tracked,
)
from iriskit.cli.data import Sets, Split, SplitOption, Subject, labelled_split
from iriskit.evaluation import run
from iriskit.export import require_absent


def evaluate(
    data: Data,
    split: SplitOption = Split.test,
    sets: Sets = None,
    subject: Subject = None,
    engine: Engine = EngineName.neural,
    model: Model = None,
    convex: Convex = False,
    convex_all: ConvexAll = False,
    unweighted: Unweighted = False,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="A folder for each image's scores, and the worst overlays."
        ),
    ] = None,
    worst: Annotated[int, typer.Option(min=0, help="Overlays for each set, with --out.")] = 20,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score an engine against labels, set by set. An image without a result counts as wrong."""
    segmenter = load_segmenter(
        engine, model, convex=convex, convex_all=convex_all, unweighted=unweighted
    )
    if out and not overwrite:
        require_absent(out / name for name in run.REPORT)
    samples = labelled_split(data, split, sets, subject)
    if split in ("val", "test") and (seen := run.trained_on(segmenter.model, samples)):
        refuse(
            f"The model was trained on {len(seen)} of these images, such as {seen[0].image}. Split "
            "the data as for training (--subject), or score it with --split all."
        )
    scored = list(tracked(run.evaluate(segmenter, samples), len(samples), "Scoring"))
    if out:
        run.write_report(out, scored, segmenter, worst=worst)
    summary = run.summarise(scored)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        results.print(_table(summary))


def _table(summary: run.Summary) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("measure", no_wrap=True)
    for name in summary:
        table.add_column(printable(name), justify="right", overflow="fold")
    for measure, (title, form) in run.TITLES.items():
        cells = [format(row[measure], form) if measure in row else "" for row in summary.values()]
        if any(cells):
            table.add_row(title, *cells)
    return table
