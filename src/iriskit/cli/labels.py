"""`iriskit labels`."""

import json
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from iriskit.batch.labels import align_files, matched_files, vote_files
from iriskit.cli.console import Json, explained, refuse, tracked
from iriskit.visualization import plots

labels = typer.Typer(no_args_is_help=True, help="Make several annotators' labels agree.")
Out = Annotated[Path, typer.Option(file_okay=False, help="An empty folder for the new masks.")]


class Strategy(StrEnum):
    thicken = "thicken"
    thin = "thin"


@labels.command(no_args_is_help=True)
@explained
def vote(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="Each annotator's masks.")
    ],
    out: Out,
    binary: Annotated[
        bool, typer.Option("--binary", help="The files are masks of one class, not label images.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Keep what most annotators marked, and report how well they agree (mean pairwise IoU)."""
    if len({folder.resolve() for folder in folders}) < max(2, len(folders)):
        refuse("A vote needs two or more different folders, one for each annotator.")
    files = matched_files(folders)
    rows = list(tracked(vote_files(files, out, binary=binary), len(files), "Voting"))
    marked = {name: [row[name] for row in rows if row[name] is not None] for name in rows[0]}
    means = {name: fmean(values) for name, values in marked.items() if values}
    lines = [f"{name} agreement: {mean:.4f}" for name, mean in means.items()]
    print(json.dumps(means) if as_json else "\n".join([f"{len(rows)} voted on", *lines]))


@labels.command(no_args_is_help=True)
@explained
def align(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Binary lash masks.")
    ],
    out: Out,
    strategy: Annotated[Strategy, typer.Option(help="Which masks to change.")] = Strategy.thicken,
    as_json: Json = False,
) -> None:
    """Bring lash masks drawn with a thin and a thick pen to one width."""
    plots.load_matplotlib()  # better to miss it now than after the run
    pens, changed = align_files(folder, out, "thin" if strategy == "thin" else "thicken")
    summary = {"thin_depth": pens.thin, "thick_depth": pens.thick, "changed": changed}
    text = (
        f"The pens have mean depths of {pens.thin:.2f} and {pens.thick:.2f} px; {changed} changed."
    )
    print(json.dumps(summary) if as_json else text)
