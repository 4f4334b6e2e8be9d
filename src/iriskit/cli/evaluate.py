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
    checked,
    labelled_split,
    read_samples,
)
from iriskit.cli.recognise import EncoderName
from iriskit.evaluation import recognition as matching
from iriskit.evaluation import report, run
from iriskit.io.files import require_absent
from iriskit.recognition.encoder import DEFAULT_ENCODER, Encoder, load_encoder
from iriskit.segmentation.segmenter import Segmenter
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
        outputs = matching.REPORT if recognition else report.REPORT
        require_absent(out / name for name in outputs)
    if recognition:
        summary = _recognise(
            segmenter, load_encoder(encoder), data, split, sets, subject, out, lash_mask
        )
        _show(summary, matching.TITLES, as_json)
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


def _recognise(
    segmenter: Segmenter,
    encoder: Encoder,
    data: Path,
    split: Split,
    sets: list[str] | None,
    subject: str | None,
    out: Path | None,
    lashes: bool,
) -> run.Summary:
    if out:
        plots.load_matplotlib()  # better to miss it now than after the run
    problems: list[str] = []
    listed = read_samples(data, sets, subject, problems, labelled=False)
    samples = checked([s for s in listed if s.subject and split in (s.split, "all")], problems)
    if not samples:
        named = any(sample.subject for sample in listed)
        advice = "Try --split all." if named else "Give each a folder, or see --subject."
        refuse(f"{data} has no image of a named subject in the split {split}. {advice}")
    groups = {name: [s for s in samples if s.set == name] for name in {s.set: 0 for s in samples}}
    for name, members in groups.items():
        matching.require_pairs(name, members)
    compared = {}
    for name, members in groups.items():
        encoded = matching.encode_all(segmenter, members, encoder, lashes=lashes)
        compared[name] = matching.Comparisons(
            list(with_progress(encoded, len(members), "Encoding")), encoder
        )
    if out:
        matching.write_report(out, compared)
    return {name: comparisons.summary() for name, comparisons in compared.items()}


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
    results.print(table)
