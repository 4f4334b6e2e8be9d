"""What all plots of an analysis share: their look, and how they hold text and long series."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from iriskit.analysis.signals import Series
from iriskit.visualization.plots import load_matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ONE_COLUMN = 3.5  # inches, of a journal's page
TWO_COLUMNS = 7.2
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#999999"
PALE = "#E4E4E4"
PALE_BLUE = "#CFE6F5"

_LONGEST_LABEL = 32  # characters
_MOST_BINS = 2000  # of a long series; about the dots across two columns at 300 to the inch
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,  # a tick says its whole value
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "savefig.dpi": 300,
    "text.parse_math": False,  # a label may hold dollar signs
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "svg.fonttype": "none",  # text stays text, for an editor
}


@contextmanager
def new_figure(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """A figure that is saved when the block ends. The user's own settings play no part."""
    load_matplotlib()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # in SVG
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(path)


def shown(text: str, path: Path) -> str:
    """A user's label, with what the font lacks spelt out. An SVG's viewer has fonts of its own."""
    from matplotlib.font_manager import findfont, get_font

    font = get_font(findfont("DejaVu Sans"))

    def drawn(character: str) -> str:
        has_glyph = path.suffix == ".svg" or font.get_char_index(ord(character))
        return character if character.isprintable() and has_glyph else ascii(character)[1:-1]

    whole = "".join(map(drawn, text))
    half = _LONGEST_LABEL // 2
    return whole if len(whole) <= _LONGEST_LABEL else f"{whole[:half]}…{whole[1 - half :]}"


def add_legend(figure: "Figure", entries: Sequence[tuple[Any, str]], columns: int) -> None:
    """Above the panels, where it hides nothing. Each entry is something drawn, and its label."""
    handles = [handle for handle, _ in entries]
    legend = figure.legend(handles, [" "] * len(handles), loc="outside upper center", ncols=columns)
    # Set afterward, since Matplotlib drops a label that starts with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)


def plot_series(axes: "Axes", times: Series, values: Series, **look: Any) -> Any:
    """A line. Of a long series it joins each bin's extremes: the same look, in a small file."""
    if len(times) > 2 * _MOST_BINS:
        starts = np.linspace(0, len(times), _MOST_BINS, endpoint=False).astype(int)
        extremes = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]
        times = np.repeat(times[starts], 2)
        values = np.column_stack(extremes).ravel()
    return axes.plot(times, values, **look)[0]
