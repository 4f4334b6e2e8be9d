"""The `iriskit` command. It parses options and prints; the work is done below it."""

from typing import Annotated

import typer

import iriskit
from iriskit.cli.ablate import ablate
from iriskit.cli.console import explained
from iriskit.cli.evaluate import evaluate
from iriskit.cli.experiment import experiment
from iriskit.cli.labels import labels
from iriskit.cli.render import render
from iriskit.cli.segment import segment
from iriskit.cli.train import train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command(no_args_is_help=True)(explained(segment))
app.command(no_args_is_help=True)(explained(evaluate))
app.command(no_args_is_help=True)(explained(train))
app.command(no_args_is_help=True)(explained(ablate))
app.command(no_args_is_help=True)(explained(experiment))
app.command(no_args_is_help=True)(explained(render))
app.add_typer(labels, name="labels")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"iriskit {iriskit.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the iris in eye images.

    Exit status: 0 all done; 1 some file was unreadable or showed no eye; 2 wrong call.
    """
