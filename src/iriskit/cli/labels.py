"""`iriskit labels`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from iriskit.batch.labels import align_files, matched_files, mean_agreements, vote_files
from iriskit.cli.console import Json, explained, refuse, with_progress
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
    different_folders = {folder.resolve() for folder in folders}
    if len(folders) < 2 or len(different_folders) < len(folders):
        refuse("A vote needs two or more different folders, one for each annotator.")
    files = matched_files(folders)
    agreements = list(with_progress(vote_files(files, out, binary=binary), len(files), "Voting"))
    means = mean_agreements(agreements)
    if as_json:
        print(json.dumps(means))
        return
    print(f"{len(agreements)} voted on")
    for name, mean in means.items():
        print(f"{name} agreement: {mean:.4f}")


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
    pens, changed = align_files(folder, out, strategy.value)
    if as_json:
        print(json.dumps({"thin_depth": pens.thin, "thick_depth": pens.thick, "changed": changed}))
        return
    depths = f"{pens.thin:.2f} and {pens.thick:.2f} px"
    print(f"The pens have mean depths of {depths}; {changed} changed.")
