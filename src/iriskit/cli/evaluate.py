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
    with_progress,
)
from iriskit.cli.data import (
    Sets,
    Split,
    SplitOption,
    Subject,
    labelled_split,
    named_split,
)
from iriskit.cli.recognise import EncoderName
from iriskit.evaluation import report, run
from iriskit.evaluation.recognition import report as recognition_report
from iriskit.evaluation.recognition import summary as recognition_summary
from iriskit.evaluation.recognition.run import compare_sets
from iriskit.io.files import require_absent
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.visualization import plots


def evaluate(
    data: Data,
    split: SplitOption = Split.test,
    sets: Sets = None,
    subject: Subject = None,
    recognition: Annotated[
        bool, typer.Option("--recognition", help="Score matching, over all pairs of each set.")
    ] = False,
    encoder: EncoderName = DEFAULT_ENCODER,
    lash_mask: Annotated[
        bool, typer.Option(help="With --recognition, leave lashes and glints out of templates.")
    ] = True,
    engine: Engine = EngineName.neural,
    model: Model = None,
    convex: Convex = False,
    convex_all: ConvexAll = False,
    unweighted: Unweighted = False,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False,
            help="A folder for the scores, and for the worst overlays or the charts of matching.",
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
        outputs = recognition_report.REPORT if recognition else report.REPORT
        require_absent(out / name for name in outputs)
    if recognition:
        if out:
            plots.load_matplotlib()  # better to miss it now than after the run
        loaded_encoder = load_encoder(encoder)
        named = named_split(data, split, sets, subject)
        compared = compare_sets(
            named, segmenter, loaded_encoder, with_progress, lash_mask=lash_mask
        )
        figures = {name: recognition_summary.summarise(one) for name, one in compared.items()}
        if out:
            recognition_report.write_report(out, compared, figures)
        _show(figures, recognition_summary.TITLES, as_json)
        return
    if not lash_mask:
        refuse("--no-lash-mask goes with --recognition.")
    samples = labelled_split(data, split, sets, subject)
    if split in (Split.val, Split.test):
        run.require_held_out(segmenter.model, samples)
    scored = list(with_progress(run.evaluate(segmenter, samples), len(samples), "Scoring"))
    if out:
        report.write_report(out, scored, segmenter, worst=worst)
    _show(run.summarise(scored), run.TITLES, as_json)


def _show(summary: run.Summary, titles: dict[str, tuple[str, str]], as_json: bool) -> None:
    """Print a column for each set, and a row for each measure that any of them has."""
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("measure", no_wrap=True)
    for name in summary:
        table.add_column(printable(name), justify="right", overflow="fold")
    for measure, (title, spec) in titles.items():
        cells = [format(row[measure], spec) if measure in row else "" for row in summary.values()]
        if any(cells):
            table.add_row(title, *cells)
        intervals = [_interval(row, measure, spec) for row in summary.values()]
        if any(intervals):
            table.add_row("  95% interval", *intervals, style="dim")
    results.print(table)


def _interval(row: dict[str, float], measure: str, spec: str) -> str:
    if f"{measure}_low" not in row:
        return ""
    return f"{row[f'{measure}_low']:{spec}} to {row[f'{measure}_high']:{spec}}"
