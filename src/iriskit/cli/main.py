"""Put the commands together into one app."""

from collections.abc import Callable
from typing import Annotated

import typer

from iriskit.cli.ablate import ablate
from iriskit.cli.analyze import analyze
from iriskit.cli.assess import assess
from iriskit.cli.compare import compare
from iriskit.cli.console import explained
from iriskit.cli.encode import encode
from iriskit.cli.enroll import enroll
from iriskit.cli.evaluate import evaluate
from iriskit.cli.experiment import experiment
from iriskit.cli.export import export
from iriskit.cli.gallery import galleries
from iriskit.cli.help import add_help
from iriskit.cli.identify import identify
from iriskit.cli.labels import labels
from iriskit.cli.render import render
from iriskit.cli.review import review
from iriskit.cli.segment import segment
from iriskit.cli.train import train
from iriskit.version import VERSION

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# In the order in which the help lists them.
_COMMANDS: tuple[Callable[..., None], ...] = (
    segment,
    review,
    analyze,
    export,
    encode,
    compare,
    enroll,
    identify,
    assess,
    evaluate,
    train,
    ablate,
    experiment,
    render,
)
for command in _COMMANDS:
    app.command(no_args_is_help=True)(explained(command))
app.add_typer(galleries, name="gallery")
app.add_typer(labels, name="labels")
add_help(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"iriskit {VERSION}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the iris in eye images, and identify people by it.

    Exit status: 0 all done; 1 some file was unreadable or showed no eye; 2 wrong call; 3 no match.
    """
