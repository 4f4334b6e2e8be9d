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
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from iriskit.geometry.shapes import Floats
from iriskit.io.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANEL_WIDTH = 4.2  # inches; chosen by eye
_PANEL_HEIGHT = 3.2  # inches
_HISTOGRAM_BINS = 30  # chosen by eye
_GRID_OPACITY = 0.3  # faint, so that the lines stand out
_DISTANCE_BINS = 100  # chosen by eye; impostors' distances lie in a narrow band
_DET_SIZE = (6.4, 4.8)  # inches, with room for the ticks
_DET_TICKS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)  # rates
_DET_FINER_TICKS = (2e-4, 5e-4, 0.002, 0.005, 0.02, 0.1)  # for the shorter range of the FNMR
_DET_MARGIN = 0.3  # normal deviates above and below the curves, so that a tick shows

Curve: TypeAlias = tuple[Sequence[float], Sequence[float]]  # its x and its y values


class DetCurves(NamedTuple):
    """False-match rates, and the false non-match rate at each."""

    of_all: Curve
    gated: Curve | None  # of the images that pass the quality gate


class Distances(NamedTuple):
    genuine: Floats
    impostor: Floats
    threshold: float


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
    panels: Mapping[str, Mapping[str, Curve]],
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
    _legend(figure.axes[0])
    _save(figure, path)


def _legend(axes: "Axes") -> None:
    """Names are the user's: a dollar sign starts no formula."""
    for text in axes.legend(fontsize="small").get_texts():
        text.set_parse_math(False)


def det_curves(path: Path, sets: Mapping[str, DetCurves]) -> None:
    """On normal-deviate axes, where normally distributed scores give a straight line."""
    figure = _figure(1)
    figure.set_size_inches(_DET_SIZE)
    (axes,) = figure.axes
    for number, (name, curves) in enumerate(sets.items()):
        _det_curve(axes, curves.of_all, name, f"C{number}", "solid")
        if curves.gated:
            _det_curve(axes, curves.gated, f"{name}, gated", f"C{number}", "dashed")
    shows_nothing = not any(np.isfinite(line.get_ydata()).any() for line in axes.lines)
    x_range = _normal_deviates([1e-4, 0.5]) if shows_nothing else axes.get_xlim()
    y_range = _normal_deviates([1e-3, 0.2]) if shows_nothing else axes.get_ylim()
    y_ticks = sorted(_DET_TICKS + _DET_FINER_TICKS)
    axes.set_xticks(_normal_deviates(_DET_TICKS), _percentages(_DET_TICKS), rotation=90)
    axes.set_yticks(_normal_deviates(y_ticks), _percentages(y_ticks))
    axes.set_xlim(*x_range)
    axes.set_ylim(y_range[0] - _DET_MARGIN, y_range[1] + _DET_MARGIN)
    axes.set(title="DET", xlabel="false match rate (%)", ylabel="false non-match rate (%)")
    axes.grid(alpha=_GRID_OPACITY)
    _legend(axes)
    _save(figure, path)


def _det_curve(axes: "Axes", curve: Curve, name: str, colour: str, style: str) -> None:
    fmr, fnmr = curve
    label = name if any(fnmr) else f"{name} (no errors)"
    x = _normal_deviates(fmr)
    y = _normal_deviates(fnmr)
    axes.plot(x, y, label=label, color=colour, linestyle=style)


def _normal_deviates(rates: Sequence[float]) -> list[float]:
    """Rates of 0 and 1 lie infinitely far out, and are not drawn."""
    return [NormalDist().inv_cdf(rate) if 0 < rate < 1 else np.nan for rate in rates]


def _percentages(rates: Sequence[float]) -> list[str]:
    return [np.format_float_positional(100 * rate, precision=6, trim="-") for rate in rates]


def cmc_curves(path: Path, sets: Mapping[str, Curve]) -> None:
    """For each set, the share of searches that find the right eye within each rank."""
    figure = _figure(1)
    (axes,) = figure.axes
    for name, (ranks, shares) in sets.items():
        axes.plot(ranks, shares, label=name, marker=".")
    axes.set(title="CMC", xlabel="rank", ylabel="share of searches")
    axes.set_ylim(top=1.002)  # no share is above 1, but a line there must show
    axes.grid(alpha=_GRID_OPACITY)
    _legend(axes)
    _save(figure, path)


def distance_histograms(path: Path, sets: Mapping[str, Distances]) -> None:
    """A panel for each set, all over the range that their distances and thresholds take."""
    extremes = []
    for distances in sets.values():
        for values in (distances.genuine, distances.impostor):
            extremes.append(values.min(initial=distances.threshold))
            extremes.append(values.max(initial=distances.threshold))
    span = float(min(extremes)), float(max(extremes))
    figure = _figure(len(sets))
    for axes, (title, distances) in zip(figure.axes, sets.items(), strict=True):
        for kind, values in (("genuine", distances.genuine), ("impostor", distances.impostor)):
            counts, edges = np.histogram(values, _DISTANCE_BINS, span)
            axes.stairs(counts / max(1, len(values)), edges, label=kind, fill=True, alpha=0.7)
        axes.axvline(distances.threshold, color="grey", linestyle="dashed", label="threshold")
        axes.set_title(title, parse_math=False)
        axes.set(xlabel="distance", ylabel="share of pairs")
        axes.grid(alpha=_GRID_OPACITY)
    _legend(figure.axes[0])
    _save(figure, path)
