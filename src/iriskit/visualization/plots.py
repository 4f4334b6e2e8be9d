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

_PANEL_WIDTH = 4.2  # inches; chosen by eye
_PANEL_HEIGHT = 3.2  # inches
_HISTOGRAM_BINS = 30  # chosen by eye
_GRID_OPACITY = 0.3  # faint, so that the lines stand out


@functools.cache
def load_matplotlib() -> None:
    """Import it with its settings and font list in a temporary folder, not in the user's home."""
    if "matplotlib" not in sys.modules and "MPLCONFIGDIR" not in os.environ:
        folder = tempfile.mkdtemp(prefix="iriskit-")
        os.environ["MPLCONFIGDIR"] = folder
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    importlib.import_module("matplotlib")


def _figure(panels: int) -> "Figure":
    load_matplotlib()
    from matplotlib.figure import Figure

    figure = Figure(figsize=(_PANEL_WIDTH * panels, _PANEL_HEIGHT), layout="constrained")
    figure.subplots(1, panels)
    return figure


def _save(figure: "Figure", path: Path) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, format=path.suffix.removeprefix("."))


def depth_histograms(path: Path, depths: Mapping[str, Sequence[float]]) -> None:
    """A histogram of masks' mean depths under each title, all on the same bins."""
    figure = _figure(len(depths))
    all_depths = np.concatenate(list(depths.values()))
    bins = np.histogram_bin_edges(all_depths, _HISTOGRAM_BINS).tolist()
    for axes, (title, values) in zip(figure.axes, depths.items(), strict=True):
        axes.hist(values, bins)
        axes.set(title=title, xlabel="mean depth (pixels)", ylabel="masks")
    _save(figure, path)


def curves(path: Path, history: Sequence[Mapping[str, float]], titles: Mapping[str, str]) -> None:
    """A panel for each of the history's columns that has a title, against the step."""
    figure = _figure(len(titles))
    for axes, (column, title) in zip(figure.axes, titles.items(), strict=True):
        rows = [row for row in history if column in row]
        steps = [row["step"] for row in rows]
        values = [row[column] for row in rows]
        axes.plot(steps, values, marker=".")
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=_GRID_OPACITY)
    _save(figure, path)


def lines(
    path: Path,
    panels: Mapping[str, Mapping[str, tuple[Sequence[float], Sequence[float]]]],
    **axes_settings: str,
) -> None:
    """A panel under each title, with a named line for each pair of x and y values.

    `axes_settings` are those of Matplotlib's `Axes.set`, such as `xlabel`.
    """
    figure = _figure(len(panels))
    for axes, (title, named) in zip(figure.axes, panels.items(), strict=True):
        for name, (x, y) in named.items():
            axes.plot(x, y, label=name)
        axes.set_title(title, parse_math=False)
        axes.set(**axes_settings)
        axes.grid(alpha=_GRID_OPACITY)
    figure.axes[0].legend(fontsize="small")
    _save(figure, path)
