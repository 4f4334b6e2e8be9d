"""`analyze`: from the rows of recordings to tables, plots and BIDS."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeAlias, Unpack, get_args

from iriskit.analysis import pairs
from iriskit.analysis.bids import bids_stems, write_bids
from iriskit.analysis.cells import TableSource
from iriskit.analysis.events import OnsetClock, place_events, read_events
from iriskit.analysis.findings import Findings, examine
from iriskit.analysis.folder import new_analysis, replaceable_files
from iriskit.analysis.notes import notes_on
from iriskit.analysis.pairs import Difference, Pair
from iriskit.analysis.parameters import ParameterOptions, Parameters
from iriskit.analysis.plots import plot_names, plot_recording
from iriskit.analysis.recordings import EyeSeries, Recordings, read_recordings
from iriskit.analysis.reviewed import notes_on_review
from iriskit.analysis.table_files import write_columns
from iriskit.analysis.tables import Columns, tables_of
from iriskit.batch import layout
from iriskit.errors import Unavailable, needs_extra
from iriskit.eye import Side

PlotFormat: TypeAlias = Literal["pdf", "svg", "png"]
Names: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_EVENT_TABLES = ("epochs", "conditions", "responses")


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """Each table is a dict of NumPy arrays, by column. An empty cell is NaN, or None for text."""

    summary: Columns
    blinks: Columns
    trace: Columns
    saccades: Columns
    difference: Columns
    epochs: Columns
    conditions: Columns
    responses: Columns
    parameters: dict[str, float | None]
    notes: list[str]  # what could not be given, and why
    left_out: list[str | None]  # the recordings that follow no eye


def analyze(
    results: TableSource,
    out: str | os.PathLike[str] | None = None,
    *,
    events: TableSource | None = None,
    onsets: OnsetClock | None = None,
    left: Names = (),
    right: Names = (),
    pair: bool = False,
    bids: bool = False,
    plots: PlotFormat | None = "pdf",
    overwrite: bool = False,
    **options: Unpack[ParameterOptions],
) -> Analysis:
    """Blinks, clean traces, saccades and responses to events, as `iriskit analyze` gives them.

    `results` is a folder of results, a `results.csv`, or rows such as those of `track`. `events`
    is a file, or rows with `onset` and perhaps `duration`, `trial_type` and `file`. `left` and
    `right` name recordings of one eye; with `pair`, the nth of each are one person's.
    Files are written only if `out` names a folder.
    """
    parameters = Parameters(**options)
    _require_options(out, onsets, bids, plots)
    if out is not None:
        replaceable_files(Path(out), overwrite)  # refuse before the work
    listed_events = [] if events is None else read_events(events)
    recordings = read_recordings(results)
    sides: dict[Side, list[str]] = {
        "left": pairs.named_files(recordings, _listed(left), "left"),
        "right": pairs.named_files(recordings, _listed(right), "right"),
    }
    recordings = pairs.with_sides(recordings, sides)
    file_pairs = pairs.pairs_across_files(recordings, sides) if pair else []
    all_pairs = pairs.pairs_within_files(recordings) + file_pairs
    events_by_file = place_events(listed_events, recordings, onsets)

    findings = {
        eye: examine(eye, events_by_file.get(file, []), parameters)
        for file, eyes in recordings.items()
        for eye in eyes
    }
    differences = [
        pairs.difference(findings[one.first].trace, findings[one.second].trace)
        for one in all_pairs
        if not pairs.why_no_difference(one)
    ]
    tables = tables_of(list(findings.values()), differences)
    notes = notes_on(recordings, findings, all_pairs, has_events=bool(listed_events), bids=bids)
    notes += notes_on_review(results)

    if out is not None:
        takes = _takes(recordings, file_pairs, findings) if bids else {}
        record = {
            "results": _path_of(results),
            "events": _path_of(events),
            "options": {
                "onsets": onsets,
                "sides": sides,
                "pair": pair,
                "bids": bids,
                "plots": plots,
            },
            "parameters": asdict(parameters),
            "bids_files": {stem: [one.eye.file for one in take] for stem, take in takes.items()},
            "notes": notes,
        }
        with new_analysis(Path(out), record, overwrite) as folder:
            for name, table in tables.items():
                if _is_written(name, bool(listed_events), bool(differences)):
                    write_columns(folder / f"{name}.csv", table)
            if plots:
                _write_plots(folder / "plots", plots, recordings, findings, differences)
            if bids:
                write_bids(folder / "bids", takes)
    left_out = [file for file, eyes in recordings.items() if not eyes]
    return Analysis(**tables, parameters=asdict(parameters), notes=notes, left_out=left_out)


def _require_options(out: object, onsets: str | None, bids: bool, plots: str | None) -> None:
    if onsets is not None and onsets not in get_args(OnsetClock):
        raise ValueError(f"onsets is one of {get_args(OnsetClock)} or None, not {onsets!r}.")
    if plots is not None and plots not in get_args(PlotFormat):
        raise ValueError(f"plots is one of {get_args(PlotFormat)} or None, not {plots!r}.")
    if bids and out is None:
        raise ValueError("bids writes files, so it needs a folder as `out`.")
    modules = ("scipy", "matplotlib") if plots and out is not None else ("scipy",)
    if not all(map(importlib.util.find_spec, modules)):
        raise Unavailable(f"An analysis {needs_extra('analysis')}")


def _listed(names: Names) -> list[str]:
    if isinstance(names, str | os.PathLike):
        return [os.fspath(names)]
    return [os.fspath(name) for name in names]


def _path_of(source: TableSource | None) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _is_written(table: str, has_events: bool, has_differences: bool) -> bool:
    if table in _EVENT_TABLES:
        return has_events
    return has_differences or table != "difference"


def _takes(
    recordings: Recordings, file_pairs: Sequence[Pair], findings: Mapping[EyeSeries, Findings]
) -> dict[str, list[Findings]]:
    """The eyes that were filmed together, under the start of their paths in BIDS."""
    together: dict[str | None, Sequence[EyeSeries]] = dict(recordings)
    for one in file_pairs:
        together[one.first.file] = one
        del together[one.second.file]
    takes = [[findings[eye] for eye in eyes] for eyes in together.values() if eyes]
    return dict(zip(bids_stems(takes), takes, strict=True))


def _write_plots(
    folder: Path,
    suffix: str,
    recordings: Recordings,
    findings: Mapping[EyeSeries, Findings],
    differences: Sequence[Difference],
) -> None:
    folder.mkdir()
    (folder / layout.EXPORT_MARKER).touch()  # so that `segment` takes no plot for an eye's image
    difference_of = {one.pair.first.file: one for one in differences}
    for file, name in plot_names(recordings).items():
        if eyes := [findings[eye] for eye in recordings[file]]:
            plot_recording(folder / name, suffix, eyes, difference_of.get(file))
