"""Cut a trace around events, and average the pieces for each condition."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iriskit.analysis.cleaning import Trace
from iriskit.analysis.events import Event
from iriskit.analysis.parameters import Parameters
from iriskit.analysis.signals import Indices, Series, sampled_at


class Epoch(NamedTuple):
    event: Event
    times: Series  # since the onset; the same for all of an eye's epochs
    change: Series  # the diameter less the baseline
    baseline: float
    share_measured: float  # after the onset
    reason: str | None  # why `change` and `baseline` are NaN


class Condition(NamedTuple):
    """The mean of the epochs of one trial type."""

    trial_type: str | None
    times: Series
    mean: Series
    standard_error: Series
    counts: Indices  # of the epochs that have a value at each time


def even_times(before_s: float, after_s: float, rate: float) -> Series:
    """Times around 0 at a recording's rate, with at least one on each side."""
    return np.arange(-max(round(before_s * rate), 1), max(round(after_s * rate), 1) + 1) / rate


def cut_epochs(trace: Trace, events: Sequence[Event], parameters: Parameters) -> list[Epoch]:
    times = even_times(parameters.baseline_s, parameters.epoch_s, trace.eye.rate)
    return [_epoch(trace, event, times, parameters.least_measured) for event in events]


def _epoch(trace: Trace, event: Event, times: Series, least_measured: float) -> Epoch:
    is_before = times < 0
    is_measured = ~np.isnan(sampled_at(event.onset + times, trace.eye.times, trace.measured))
    share_measured = float(is_measured[~is_before].mean())
    shares = {"epoch": share_measured, "baseline": is_measured[is_before].mean()}
    for part, share in shares.items():
        if share < least_measured:
            reason = f"only {share:.0%} of the {part} was measured"
            return Epoch(event, times, np.full(len(times), np.nan), np.nan, share_measured, reason)
    diameter = sampled_at(event.onset + times, trace.eye.times, trace.diameter)
    baseline = float(diameter[is_before & is_measured].mean())
    return Epoch(event, times, diameter - baseline, baseline, share_measured, None)


def average(epochs: Sequence[Epoch]) -> list[Condition]:
    """In the order in which the trial types first occur."""
    by_type: defaultdict[str | None, list[Epoch]] = defaultdict(list)
    for epoch in epochs:
        by_type[epoch.event.trial_type].append(epoch)
    return [_condition(trial_type, own) for trial_type, own in by_type.items()]


def _condition(trial_type: str | None, epochs: list[Epoch]) -> Condition:
    changes = np.array([epoch.change for epoch in epochs])
    counts = np.sum(~np.isnan(changes), axis=0)
    mean = np.nansum(changes, axis=0) / np.where(counts > 0, counts, np.nan)
    squares = np.nansum((changes - mean) ** 2, axis=0)
    variance_of_mean = squares / np.where(counts > 1, counts * (counts - 1), np.nan)
    return Condition(trial_type, epochs[0].times, mean, np.sqrt(variance_of_mean), counts)
