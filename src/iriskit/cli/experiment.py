"""`iriskit experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from iriskit.cli.console import Data, Overwrite, printable, with_progress
from iriskit.cli.data import Sets, Split, SplitOption, Subject, labelled_split
from iriskit.evaluation import localisation
from iriskit.io.files import require_absent
from iriskit.visualization import plots


def experiment(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="A folder for the tables and chart.")],
    split: SplitOption = Split.test,
    sets: Sets = None,
    subject: Subject = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the engines as Li, Sun and Tan do: AR against DR, and masks without lids and with."""
    plots.load_matplotlib()  # better to miss it now than after the run
    if not overwrite:
        require_absent(out / name for name in localisation.REPORT)
    samples = labelled_split(data, split, sets, subject)
    results = []
    for of_each_method in with_progress(localisation.measure(samples), len(samples), "Scoring"):
        results += of_each_method
    tables = localisation.write_report(out, results)
    print(printable(tables))
