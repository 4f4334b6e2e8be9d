"""Lay findings out as tables. To add a column, name it in `COLUMNS` and fill it in below."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.analysis.findings import Findings, Losses
from iriskit.analysis.pairs import Difference
from iriskit.analysis.recordings import EyeSeries, Unit
from iriskit.analysis.saccades import Saccade

Columns: TypeAlias = dict[str, NDArray[Any]]
# Some rows of one eye. Each column has an array, or one value for all of the rows.
Block: TypeAlias = tuple[EyeSeries, dict[str, Any]]

# All tables begin with `file` and `eye`. A {unit} is mm, and also px where an eye has no scale.
COLUMNS = {
    "summary": (
        "side",
        "duration_s",
        "frame_rate",
        "mean_diameter_{unit}",
        "blinks",
        "saccades",
        "share_lost",
        *(f"share_{cause}" for cause in Losses._fields),
        "share_filled",
        "mean_difference_{unit}",
    ),
    "blinks": ("start_s", "end_s", "duration_s"),
    "trace": ("time_s", "pupil_diameter_{unit}", "is_filled"),
    "saccades": Saccade._fields,
    "difference": ("other_file", "other_eye", "time_s", "difference_{unit}", "is_filled"),
    "epochs": ("onset_s", "trial_type", "time_s", "change_{unit}"),
    "conditions": ("trial_type", "time_s", "mean_change_{unit}", "standard_error_{unit}", "epochs"),
    "responses": (
        "onset_s",
        "trial_type",
        "baseline_{unit}",
        "amplitude_{unit}",
        "latency_s",
        "peak_time_s",
        "peak_speed_{unit}_per_s",
        "mean_speed_{unit}_per_s",
        "recovery_75_s",
        "recovery_speed_{unit}_per_s",
        "share_measured",
        "reason",
    ),
}
_TEXT_COLUMNS = ("file", "other_file", "side", "trial_type", "reason")


def tables_of(
    findings: Sequence[Findings], differences: Sequence[Difference]
) -> dict[str, Columns]:
    mean_differences = {one.pair.first: _mean(one.values[~one.is_filled]) for one in differences}
    blocks: dict[str, Iterable[Block]] = {
        "summary": (_summary(one, mean_differences.get(one.eye, math.nan)) for one in findings),
        "blinks": map(_blinks, findings),
        "trace": map(_trace, findings),
        "saccades": map(_saccades, findings),
        "difference": map(_difference, differences),
        "epochs": (block for one in findings for block in _epochs(one)),
        "conditions": (block for one in findings for block in _conditions(one)),
        "responses": (block for one in findings for block in _responses(one)),
    }
    has_pixels = any(one.eye.unit == "px" for one in findings)
    units: tuple[Unit, ...] = ("mm", "px") if has_pixels else ("mm",)
    return {name: _joined(COLUMNS[name], blocks[name], units) for name in COLUMNS}


def _joined(templates: Sequence[str], blocks: Iterable[Block], units: Sequence[Unit]) -> Columns:
    names = [template.format(unit=unit) for template in templates for unit in units]
    pieces: dict[str, list[NDArray[Any]]] = {name: [] for name in ["file", "eye", *names]}
    for eye, values in blocks:
        cells = {template.format(unit=eye.unit): value for template, value in values.items()}
        cells.update(file=eye.file, eye=eye.number)
        shape = np.broadcast_shapes((1,), *map(np.shape, cells.values()))
        for name, column in pieces.items():
            value = np.asarray(cells.get(name, np.nan), object if name in _TEXT_COLUMNS else None)
            column.append(np.broadcast_to(value, shape))
    return {name: np.concatenate(column or [np.empty(0)]) for name, column in pieces.items()}


def _mean(values: NDArray[np.float64]) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def _summary(findings: Findings, mean_difference: float) -> Block:
    eye = findings.eye
    return eye, {
        "side": eye.side,
        "duration_s": len(eye.times) / eye.rate,
        "frame_rate": eye.rate,
        "mean_diameter_{unit}": _mean(findings.trace.measured),
        "blinks": len(findings.blink_starts),
        "saccades": math.nan if findings.saccades is None else len(findings.saccades),
        "share_lost": sum(findings.losses),
        **{f"share_{cause}": share for cause, share in findings.losses._asdict().items()},
        "share_filled": findings.trace.is_filled.mean(),
        "mean_difference_{unit}": mean_difference,
    }


def _blinks(findings: Findings) -> Block:
    return findings.eye, {
        "start_s": findings.blink_starts,
        "end_s": findings.blink_ends,
        "duration_s": findings.blink_ends - findings.blink_starts,
    }


def _trace(findings: Findings) -> Block:
    return findings.eye, {
        "time_s": findings.eye.times,
        "pupil_diameter_{unit}": findings.trace.diameter,
        "is_filled": findings.trace.is_filled.astype(int),
    }


def _saccades(findings: Findings) -> Block:
    rows = np.array(findings.saccades or [], float).reshape(-1, len(Saccade._fields))
    return findings.eye, dict(zip(Saccade._fields, rows.T, strict=True))


def _difference(difference: Difference) -> Block:
    first, second = difference.pair
    return first, {
        "other_file": second.file,
        "other_eye": second.number,
        "time_s": first.times,
        "difference_{unit}": difference.values,
        "is_filled": difference.is_filled.astype(int),
    }


def _epochs(findings: Findings) -> Iterator[Block]:
    for epoch in findings.epochs:
        cells = {
            "onset_s": epoch.event.onset,
            "trial_type": epoch.event.trial_type,
            "time_s": epoch.times,
            "change_{unit}": epoch.change,
        }
        yield findings.eye, cells


def _conditions(findings: Findings) -> Iterator[Block]:
    for condition in findings.conditions:
        cells = {
            "trial_type": condition.trial_type,
            "time_s": condition.times,
            "mean_change_{unit}": condition.mean,
            "standard_error_{unit}": condition.standard_error,
            "epochs": condition.counts,
        }
        yield findings.eye, cells


def _responses(findings: Findings) -> Iterator[Block]:
    for epoch, reflex in zip(findings.epochs, findings.reflexes, strict=True):
        cells = {
            "onset_s": epoch.event.onset,
            "trial_type": epoch.event.trial_type,
            "baseline_{unit}": epoch.baseline,
            "amplitude_{unit}": reflex.amplitude,
            "latency_s": reflex.latency_s,
            "peak_time_s": reflex.peak_time_s,
            "peak_speed_{unit}_per_s": reflex.peak_speed,
            "mean_speed_{unit}_per_s": reflex.mean_speed,
            "recovery_75_s": reflex.recovery_75_s,
            "recovery_speed_{unit}_per_s": reflex.recovery_speed,
            "share_measured": epoch.share_measured,
            "reason": reflex.reason,
        }
        yield findings.eye, cells
