"""`iriskit analyze`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from iriskit.analysis import run
from iriskit.analysis.parameters import Parameters
from iriskit.cli.console import Overwrite, printable, refusing_bad_options, say


class Onsets(StrEnum):
    first_frame = "first_frame"
    time_s = "time_s"


class Plots(StrEnum):
    pdf = "pdf"
    svg = "svg"
    png = "png"
    none = "none"


def _parameter(meaning: str) -> Any:
    return typer.Option(help=meaning, rich_help_panel="Parameters")


def analyze(
    results: Annotated[
        Path, typer.Argument(exists=True, help="A folder of results, or a table of its rows.")
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for tables and plots.")],
    events: Annotated[
        Path | None,
        typer.Option(help="A table with onset, and perhaps duration, trial_type and file."),
    ] = None,
    onsets: Annotated[
        Onsets | None,
        typer.Option(help="What onsets count from, where time_s does not start at 0."),
    ] = None,
    left: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A recording of a left eye.")
    ] = None,
    right: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A recording of a right eye.")
    ] = None,
    pair: Annotated[
        bool, typer.Option("--pair", help="Each --left and its --right are one person's eyes.")
    ] = False,
    bids: Annotated[bool, typer.Option("--bids", help="Also write a BIDS data set.")] = False,
    plots: Annotated[Plots, typer.Option(help="The plots' format.")] = Plots.pdf,
    overwrite: Overwrite = False,
    outlier_mads: Annotated[
        float, _parameter("Median absolute deviations that make an outlier.")
    ] = Parameters.outlier_mads,
    margin_s: Annotated[
        float, _parameter("Taken out to each side of a blink or a gap.")
    ] = Parameters.margin_s,
    longest_fill_s: Annotated[
        float, _parameter("A longer gap stays empty.")
    ] = Parameters.longest_fill_s,
    low_pass_hz: Annotated[
        float | None, _parameter("Smooth the trace above this frequency.")
    ] = Parameters.low_pass_hz,
    baseline_s: Annotated[
        float, _parameter("The baseline's length, before an event.")
    ] = Parameters.baseline_s,
    epoch_s: Annotated[float, _parameter("An epoch's length, after it.")] = Parameters.epoch_s,
    least_measured: Annotated[
        float, _parameter("The share of an epoch, and of its baseline, that must be measured.")
    ] = Parameters.least_measured,
    least_constriction: Annotated[
        float, _parameter("The smallest reflex, as a share of the baseline.")
    ] = Parameters.least_constriction,
    saccade_speed: Annotated[
        float, _parameter("Degrees a second that make a saccade; noise raises it.")
    ] = Parameters.saccade_speed,
    least_saccade_degrees: Annotated[
        float, _parameter("The smallest saccade.")
    ] = Parameters.least_saccade_degrees,
) -> None:
    """Turn recordings' results into blinks, clean traces, light reflexes, saccades and plots."""
    with refusing_bad_options():
        analysis = run.analyze(
            results,
            out,
            events=events,
            onsets=onsets.value if onsets else None,
            left=left or (),
            right=right or (),
            pair=pair,
            bids=bids,
            plots=None if plots == Plots.none else cast(run.PlotFormat, plots.value),
            overwrite=overwrite,
            outlier_mads=outlier_mads,
            margin_s=margin_s,
            longest_fill_s=longest_fill_s,
            low_pass_hz=low_pass_hz,
            baseline_s=baseline_s,
            epoch_s=epoch_s,
            least_measured=least_measured,
            least_constriction=least_constriction,
            saccade_speed=saccade_speed,
            least_saccade_degrees=least_saccade_degrees,
        )
    for note in analysis.notes:
        say(note)
    counts = f"eyes: {len(analysis.summary['eye'])}, blinks: {len(analysis.blinks['eye'])}"
    if events:
        counts += f", epochs: {len(analysis.responses['eye'])}"
    print(printable(f"{counts}. Written to {out}"))
    raise typer.Exit(bool(analysis.left_out))
