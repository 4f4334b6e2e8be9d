"""The plots of a recording, with a panel or a colour for each eye."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

import numpy as np

from iriskit.analysis.findings import Findings
from iriskit.analysis.pairs import Difference
from iriskit.analysis.plot_style import (
    COLOURS,
    GREY,
    ONE_COLUMN,
    PALE,
    PALE_BLUE,
    TWO_COLUMNS,
    add_legend,
    new_figure,
    plot_series,
    shown,
)
from iriskit.analysis.recordings import EyeSeries
from iriskit.analysis.saccades import Saccade
from iriskit.analysis.signals import Flags, Series, run_times
from iriskit.batch import layout
from iriskit.io.names import folded

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANEL_HEIGHT = 1.9  # inches
_LEGEND_HEIGHT = 0.4  # inches
_LONGEST_NAME = 50  # characters, of up to 4 bytes each, in a file system's 255
_MOST_EYES = 6  # in one recording's plots; the tables hold all
_MOST_EVENT_LINES = 100  # more would hide the trace
_LINE_STYLES = ("-", "--", ":")  # for conditions beyond the colours
_DOTS: dict[str, Any] = {"s": 12, "alpha": 0.7, "linewidths": 0}
_EVENT_LINE: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 0.7}
_LOSS_COLOURS = {
    "blink": COLOURS[4],
    "closed": COLOURS[0],
    "unseen": GREY,
    "dropped": COLOURS[6],
    "rejected": COLOURS[3],
}
_TIME_LABEL = "Time since the first frame (s)"  # a camera's own clock may stand at millions


def plot_names(files: Iterable[str | None]) -> dict[str | None, str]:
    """A plain name for each recording, which differs from the others on any file system."""
    names = {}
    taken: set[str] = set()
    for file in files:
        stem = PureWindowsPath(file or "recording").stem
        plain = re.sub(r"[^\w-]", "_", stem)[-_LONGEST_NAME:].lstrip("-") or "_"
        names[file] = layout.free_name((plain,), lambda name: folded(name) in taken)
        taken.add(folded(names[file]))
    return names


def plot_recording(
    stem: Path, suffix: str, eyes: Sequence[Findings], difference: Difference | None
) -> None:
    """A plot that would be empty is not made."""

    def path(kind: str) -> Path:
        return stem.with_name(f"{stem.name}-{kind}.{suffix}")

    eyes = sorted(eyes, key=lambda one: sum(one.losses))[:_MOST_EYES]
    eyes.sort(key=lambda one: one.eye.number)
    _plot_trace(path("trace"), eyes)
    _plot_losses(path("lost"), eyes)
    if any(len(one.blink_starts) for one in eyes):
        _plot_blinks(path("blinks"), eyes)
    if any(one.saccades for one in eyes):
        _plot_saccades(path("saccades"), eyes)
    if any(epoch.reason is None for one in eyes for epoch in one.epochs):
        _plot_conditions(path("conditions"), eyes)
        _plot_reflexes(path("responses"), eyes)
    if difference:
        _plot_difference(path("difference"), difference)


def _name(eye: EyeSeries) -> str:
    return f"{eye.side} eye" if eye.side else f"eye {eye.number}"


def _elapsed(eye: EyeSeries, times: Series) -> Series:
    return times - float(eye.times[0])


def _height(panels: int) -> float:
    return _PANEL_HEIGHT * panels + _LEGEND_HEIGHT


def _panels(figure: "Figure", eyes: Sequence[Findings], x_label: str) -> list["Axes"]:
    """One above the other, titled where there are several."""
    is_one_unit = len({one.eye.unit for one in eyes}) == 1
    figure.subplots(len(eyes), sharex=True, sharey=is_one_unit)
    figure.axes[-1].set_xlabel(x_label)
    if len(eyes) > 1:
        for axes, one in zip(figure.axes, eyes, strict=True):
            axes.set_title(_name(one.eye).capitalize())
    return figure.axes


def _plot_trace(path: Path, eyes: Sequence[Findings]) -> None:
    with new_figure(path, TWO_COLUMNS, _height(len(eyes))) as figure:
        entries: dict[str, Any] = {}
        for axes, one in zip(_panels(figure, eyes, _TIME_LABEL), eyes, strict=True):
            entries |= _draw_trace(axes, one)
        add_legend(figure, [(drawn, label) for label, drawn in entries.items()], len(entries))


def _draw_line(axes: "Axes", times: Series, values: Series, is_filled: Flags) -> dict[str, Any]:
    """What was filled in has its own colour. Gives each part under its label."""
    measured = np.where(is_filled, np.nan, values)
    drawn = {"clean": plot_series(axes, times, measured, color=COLOURS[0], zorder=3)}
    if is_filled.any():
        touches_filled = np.convolve(is_filled, [1, 1, 1], "same") > 0
        filled = np.where(touches_filled, values, np.nan)
        drawn["filled"] = plot_series(axes, times, filled, color=COLOURS[1])
    return drawn


def _draw_trace(axes: "Axes", findings: Findings) -> dict[str, Any]:
    eye = findings.eye
    trace = findings.trace
    times = _elapsed(eye, eye.times)
    drawn = _draw_line(axes, times, trace.diameter, trace.is_filled)
    axes.margins(y=0.15)
    axes.set_ylim(axes.get_ylim())  # by the clean trace, so that an artefact does not flatten it
    rejected = np.where(np.isnan(trace.measured), eye.diameter, np.nan)
    if not np.isnan(rejected).all():
        dots = {"linestyle": "", "marker": ".", "markersize": 2}
        drawn["rejected"] = plot_series(axes, times, rejected, color=GREY, **dots)
    full_height = axes.get_xaxis_transform()
    shades = {"blink": (eye.is_blink, PALE), "closed": (eye.is_closed & ~eye.is_blink, PALE_BLUE)}
    for label, (flags, colour) in shades.items():
        if flags.any():
            starts, ends = run_times(flags, times)
            spans = list(zip(starts, ends - starts, strict=True))
            drawn[label] = axes.broken_barh(spans, (0, 1), transform=full_height, fc=colour, lw=0)
    if 0 < len(findings.epochs) <= _MOST_EVENT_LINES:
        onsets = _elapsed(eye, np.array([epoch.event.onset for epoch in findings.epochs]))
        drawn["event"] = axes.vlines(onsets, 0, 1, transform=full_height, **_EVENT_LINE)
    axes.set(xlim=times[[0, -1]], ylabel=f"Pupil diameter ({eye.unit})")
    return drawn


def _plot_losses(path: Path, eyes: Sequence[Findings]) -> None:
    with new_figure(path, ONE_COLUMN, 0.9 + 0.3 * len(eyes)) as figure:
        axes = figure.subplots()
        places = np.arange(len(eyes))
        ends = np.zeros(len(eyes))
        entries = []
        for cause, colour in _LOSS_COLOURS.items():
            percents = [100 * getattr(one.losses, cause) for one in eyes]
            entries.append(
                (axes.barh(places, percents, height=0.6, left=ends, color=colour), cause)
            )
            ends = ends + percents
        axes.bar_label(entries[-1][0], [f"{end:.1f}%" for end in ends], padding=3)
        axes.set_yticks(places, [_name(one.eye) for one in eyes])
        axes.set(xlim=(0, max(1.25 * ends.max(), 1)), xlabel="Frames lost (%)")
        axes.invert_yaxis()
        add_legend(figure, entries, 3)


def _plot_blinks(path: Path, eyes: Sequence[Findings]) -> None:
    with new_figure(path, ONE_COLUMN, _height(1)) as figure:
        axes = figure.subplots()
        entries = []
        for one, colour in zip(eyes, COLOURS, strict=False):
            milliseconds = 1000 * (one.blink_ends - one.blink_starts)
            starts = _elapsed(one.eye, one.blink_starts)
            dots = axes.scatter(starts, milliseconds, color=colour, **_DOTS)
            entries.append((dots, f"{_name(one.eye)} (n = {len(milliseconds)})"))
        axes.update_datalim([(0, 0)])
        axes.set(xlim=(0, np.ptp(eyes[0].eye.times)), ylim=(0, None))
        axes.set(xlabel=_TIME_LABEL, ylabel="Blink duration (ms)")
        add_legend(figure, entries, 2)


def _plot_saccades(path: Path, eyes: Sequence[Findings]) -> None:
    """The main sequence; without peak speeds, the amplitudes over time."""
    with new_figure(path, ONE_COLUMN, _height(1)) as figure:
        axes = figure.subplots()
        entries = []
        for one, colour in zip(eyes, COLOURS, strict=False):
            if not one.saccades:
                continue
            columns = dict(zip(Saccade._fields, np.transpose(one.saccades), strict=True))
            if np.isnan(columns["peak_speed_degrees_per_s"]).all():
                points = _elapsed(one.eye, columns["start_s"]), columns["amplitude_degrees"]
                axes.set(xlabel=_TIME_LABEL, ylabel="Saccade amplitude (°)")
            else:
                points = columns["amplitude_degrees"], columns["peak_speed_degrees_per_s"]
                axes.set(xlabel="Saccade amplitude (°)", ylabel="Peak speed (°/s)")
            dots = axes.scatter(*points, color=colour, **_DOTS)
            entries.append((dots, f"{_name(one.eye)} (n = {len(one.saccades)})"))
        axes.set_ylim(bottom=0)
        add_legend(figure, entries, 2)


def _epoch_panels(figure: "Figure", eyes: Sequence[Findings]) -> list["Axes"]:
    panels = _panels(figure, eyes, "Time since the event (s)")
    for axes, one in zip(panels, eyes, strict=True):
        axes.axhline(0, color=GREY, lw=0.5)
        axes.axvline(0, **_EVENT_LINE)
        axes.set(xlim=one.epochs[0].times[[0, -1]], ylabel=f"Change in diameter ({one.eye.unit})")
    return panels


def _plot_conditions(path: Path, eyes: Sequence[Findings]) -> None:
    """Each condition's mean, with a band of one standard error."""
    looks = list(itertools.product(_LINE_STYLES, COLOURS))
    legend_rows = min(len(eyes[0].conditions), len(looks))
    with new_figure(path, ONE_COLUMN, _height(len(eyes)) + 0.17 * legend_rows) as figure:
        lines = {}
        counts: dict[str | None, list[str]] = {}
        for axes, one in zip(_epoch_panels(figure, eyes), eyes, strict=True):
            for condition, (style, colour) in zip(one.conditions, itertools.cycle(looks)):
                trial_type, times, mean, error, epoch_counts = condition
                axes.fill_between(times, mean - error, mean + error, color=colour, alpha=0.2, lw=0)
                (lines[trial_type],) = axes.plot(times, mean, color=colour, ls=style)
                counts.setdefault(trial_type, []).append(str(epoch_counts.max()))
        if len(lines) <= len(looks):
            labels = [
                f"{shown(trial_type or 'no type', path)} (n = {', '.join(counts[trial_type])})"
                for trial_type in lines
            ]
            add_legend(figure, list(zip(lines.values(), labels, strict=True)), 1)


def _plot_reflexes(path: Path, eyes: Sequence[Findings]) -> None:
    """Every epoch, with the points that were measured on it."""
    with new_figure(path, ONE_COLUMN, _height(len(eyes))) as figure:
        for axes, one in zip(_epoch_panels(figure, eyes), eyes, strict=True):
            times = one.epochs[0].times
            changes = np.transpose([epoch.change for epoch in one.epochs])
            axes.plot(times, changes, color=GREY, lw=0.6)
            starts: list[tuple[float, float]] = []
            peaks = []
            recoveries = []
            for epoch, reflex in zip(one.epochs, one.reflexes, strict=True):
                change_at_start = float(np.interp(reflex.latency_s, times, epoch.change))
                starts.append((reflex.latency_s, change_at_start))
                peaks.append((reflex.peak_time_s, -reflex.amplitude))
                recovery_time = reflex.peak_time_s + reflex.recovery_75_s
                recoveries.append((recovery_time, -reflex.amplitude / 4))
            marks = {"latency": starts, "peak": peaks, "75% recovery": recoveries}
            entries = []
            for label, colour, marker in zip(marks, COLOURS, "ovs", strict=False):
                x, y = np.transpose(marks[label])
                dots = axes.scatter(x, y, s=14, color=colour, marker=marker, zorder=3, lw=0)
                entries.append((dots, label))
        add_legend(figure, entries, len(entries))


def _plot_difference(path: Path, difference: Difference) -> None:
    first, second = difference.pair
    with new_figure(path, TWO_COLUMNS, _height(1)) as figure:
        axes = figure.subplots()
        axes.axhline(0, color=GREY, lw=0.5)
        times = _elapsed(first, first.times)
        lines = _draw_line(axes, times, difference.values, difference.is_filled)
        add_legend(figure, [(line, name) for name, line in lines.items()], len(lines))
        label = f"{_name(first)} \N{MINUS SIGN} {_name(second)} ({first.unit})".capitalize()
        axes.set(xlim=times[[0, -1]], xlabel=_TIME_LABEL, ylabel=label)
