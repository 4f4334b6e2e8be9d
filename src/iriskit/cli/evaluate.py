"""`iriskit evaluate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from iriskit.cli.console import (
    Convex,
    ConvexAll,
    Data,
    Json,
    Model,
    Overwrite,
    printable,
    refuse,
    results,
    say,
    tracked,
)
from iriskit.cli.data import Sets, Subject, checked, read_samples
from iriskit.evaluation import run
from iriskit.export import require_absent
from iriskit.segmenter import Segmenter


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"
    all = "all"


def evaluate(
    data: Data,
    split: Annotated[Split, typer.Option(help="The part of the data to score.")] = Split.test,
    sets: Sets = None,
    subject: Subject = None,
    model: Model = None,
    convex: Convex = False,
    convex_all: ConvexAll = False,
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
    """Score a model against labels, set by set. An image without a result counts as wrong."""
    segmenter = Segmenter(model=model, convex="all" if convex_all else convex, threads=1)
    if out and not overwrite:
        require_absent(out / name for name in run.REPORT)
    problems: list[str] = []
    labelled = [
        sample for sample in read_samples(data, sets, subject, problems) if sample.is_labelled
    ]
    samples = checked([sample for sample in labelled if split in (sample.split, "all")], problems)
    if not samples:
        refuse(f"{data} has no labelled image in the split {split}. Try --split all.")
    if split in ("val", "test") and (seen := run.trained_on(model, samples)):
        refuse(
            f"The model was trained on {len(seen)} of these images, such as {seen[0].image}. Split "
            "the data as for training (--subject), or score it with --split all."
        )
    say(f"Scoring the split {split}: {len(samples)} of {len(labelled)} labelled images.")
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
