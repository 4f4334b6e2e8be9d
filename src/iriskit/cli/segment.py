"""`iriskit segment`."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch import layout
from iriskit.batch.folder import Run, open_run
from iriskit.batch.inputs import describe_unsupported
from iriskit.batch.options import RunOptions
from iriskit.cli.console import (
    Convex,
    ConvexAll,
    Device,
    Engine,
    EngineName,
    Json,
    Model,
    Overwrite,
    Scheduler,
    Unweighted,
    Workers,
    convex_prior,
    load_segmenter_spec,
    printable,
    progress_bar,
    refuse,
    refusing_bad_options,
    say,
)
from iriskit.errors import Unavailable
from iriskit.measurements.millimetres import IRIS_MM, Scale
from iriskit.measurements.rows import Row

_STOPPED = 130  # the shells' exit status for Ctrl-C
_CARRY_ON = "What was done is kept: the same command, without --overwrite, carries on."


def segment(
    inputs: Annotated[
        list[Path], typer.Argument(exists=True, help="Images, videos, or folders of them.")
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The folder for results.csv, masks and report.")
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
    mm_per_pixel: Annotated[
        float | None, typer.Option(help="The scale at the eye, if you have measured it.")
    ] = None,
    iris_mm: Annotated[
        float | None,
        typer.Option(help="Or the iris diameter to assume.", show_default=str(IRIS_MM)),
    ] = None,
    frame_rate: Annotated[
        float | None, typer.Option(help="Frames a second, in place of a video's own timestamps.")
    ] = None,
    timestamps: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Or a time for each frame, as a column of text or as .npy. With {stem} in it, "
            "it is a file beside each video.",
        ),
    ] = None,
    sequence: Annotated[
        bool, typer.Option("--sequence", help="Take each folder's images as one video's frames.")
    ] = False,
    gaze: Annotated[
        bool, typer.Option("--gaze", help="Also give each eye's direction in a video, in degrees.")
    ] = False,
    torsion: Annotated[
        bool, typer.Option("--torsion", help="Also give each eye's roll in a video, in degrees.")
    ] = False,
    device: Device = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Find the eyes in images and videos, and write their measures, masks and a report.

    Run it again to carry on after an interruption, or to add new files or --overlays.
    """
    if explain and engine != "boundary":
        refuse("--explain draws the stages of --engine boundary.")
    started = time.monotonic()
    prior = convex_prior(convex, convex_all)
    setup = load_segmenter_spec(
        engine, model, scheduler, convex=prior, weighted=not unweighted, device=device
    )
    with refusing_bad_options():
        scale = Scale(mm_per_pixel, iris_mm)
        options = RunOptions.of(
            setup,
            scale,
            frame_rate,
            overlays=overlays,
            explain=explain,
            sequence=sequence,
            timestamps=timestamps,
            gaze=gaze,
            torsion=torsion,
        )
    with open_run(inputs, out, options, overwrite=overwrite) as run:
        try:
            _work(run, workers, scheduler)
            run.finish()
        except KeyboardInterrupt:
            say(f"Stopped. {_CARRY_ON}")
            raise typer.Exit(_STOPPED) from None
        except (OSError, Unavailable):
            say(_CARRY_ON)
            raise
        if as_json:
            _print_json(run.rows())
    summary = _summary(run, out, seconds=time.monotonic() - started)
    if not as_json:
        print(printable(summary))
    elif run.unsupported:  # these have no row
        say(summary)
    raise typer.Exit(run.report.files["ok"] < run.total)


def _print_json(rows: Iterable[Row]) -> None:
    """As one array, a row at a time, so that memory does not grow with their number."""
    separator = "["
    for row in rows:
        print(separator, json.dumps(row.to_dict()))
        separator = ","
    print("]")


def _summary(run: Run, out: Path, *, seconds: float) -> str:
    files = run.report.files
    totals = run.report.totals
    segmented = f"{files['ok']} segmented"
    if totals.frames:
        blinks = "blink" if totals.blinks == 1 else "blinks"
        segmented += f" ({totals.frames} frames, {totals.blinks} {blinks})"
    counts = [segmented, f"{files['no_eye']} without an eye", f"{files['unreadable']} unreadable"]
    if run.unsupported:
        counts.append(describe_unsupported(run.unsupported))
    written = f"{out / layout.RESULTS}, {out / layout.REPORT}"
    return f"{', '.join(counts)}, in {seconds:.1f} s: {written}"


def _work(run: Run, workers: int | None, scheduler: str | None) -> None:
    if run.done_before:
        say(f"{run.done_before} of {run.total} files were done before.")
    if run.changed:
        say(f"{run.changed} of {run.total} files have changed, and are segmented again.")
    with progress_bar() as progress:
        task = progress.add_task("Segmenting", total=run.total, completed=run.done_before)
        for step in run.work(workers, scheduler):
            progress.update(task, completed=step.done)
            if step.message:
                say(step.message)
