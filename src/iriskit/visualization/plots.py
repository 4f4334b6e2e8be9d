"""Charts, drawn with Matplotlib (the extra `plots`)."""

import atexit
import functools
import importlib
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from iriskit.io.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@functools.cache
def load_matplotlib() -> None:
    """Import it with its settings and font list in a temporary folder, not in the user's home."""
    if "matplotlib" not in sys.modules and "MPLCONFIGDIR" not in os.environ:
        folder = os.environ["MPLCONFIGDIR"] = tempfile.mkdtemp(prefix="iriskit-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    importlib.import_module("matplotlib")


def _figure(panels: int) -> "Figure":
    load_matplotlib()
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * panels, 3.2), layout="constrained")
    figure.subplots(1, panels)
    return figure


def _save(figure: "Figure", path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:])


def depth_histograms(path: Path, depths: Mapping[str, Sequence[float]]) -> None:
    """A histogram of masks' mean depths under each title, all on the same bins."""
    figure = _figure(len(depths))
    bins = np.histogram_bin_edges(np.concatenate(list(depths.values())), 30).tolist()
    for axes, (title, values) in zip(figure.axes, depths.items(), strict=True):
        axes.hist(values, bins)
        axes.set(title=title, xlabel="mean depth (pixels)", ylabel="masks")
    _save(figure, path)


def curves(path: Path, history: Sequence[Mapping[str, float]], titles: Mapping[str, str]) -> None:
    """A panel for each of the history's columns that has a title, against the step."""
    figure = _figure(len(titles))
    for axes, (column, title) in zip(figure.axes, titles.items(), strict=True):
        rows = [row for row in history if column in row]
        axes.plot([row["step"] for row in rows], [row[column] for row in rows], marker=".")
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
    _save(figure, path)


def lines(
    path: Path,
    panels: Mapping[str, Mapping[str, tuple[Sequence[float], Sequence[float]]]],
    **settings: str,
) -> None:
    """A panel under each title, with a named line for each pair of x and y values."""
    figure = _figure(len(panels))
    for axes, (title, named) in zip(figure.axes, panels.items(), strict=True):
        for name, (x, y) in named.items():
            axes.plot(x, y, label=name)
        axes.set_title(title, parse_math=False)
        axes.set(**settings)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(fontsize="small")
    _save(figure, path)
