"""All that is found for one eye."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iriskit.analysis.cleaning import Trace, clean
from iriskit.analysis.epochs import Condition, Epoch, average, cut_epochs
from iriskit.analysis.events import Event
from iriskit.analysis.parameters import Parameters
from iriskit.analysis.recordings import EyeSeries
from iriskit.analysis.reflex import Reflex, measure_reflexes
from iriskit.analysis.saccades import Saccade, find_saccades, why_no_saccades
from iriskit.analysis.signals import Series, run_times


class Losses(NamedTuple):
    """The shares of the frames that give no measured sample, by cause."""

    blink: float
    closed: float  # for longer than a blink
    unseen: float  # filmed, but without a pupil's size
    dropped: float  # by the camera, outside blinks
    rejected: float  # outliers and margins


class Findings(NamedTuple):
    eye: EyeSeries
    trace: Trace
    losses: Losses
    blink_starts: Series
    blink_ends: Series
    saccades: list[Saccade] | None  # None where they cannot be sought
    epochs: list[Epoch]
    reflexes: list[Reflex]  # one for each epoch
    conditions: list[Condition]


def examine(eye: EyeSeries, events: Sequence[Event], parameters: Parameters) -> Findings:
    trace = clean(eye, parameters)
    blink_starts, blink_ends = run_times(eye.is_blink, eye.times)
    epochs = cut_epochs(trace, events, parameters)
    return Findings(
        eye=eye,
        trace=trace,
        losses=_losses(trace),
        blink_starts=blink_starts,
        blink_ends=blink_ends,
        saccades=None if why_no_saccades(eye) else find_saccades(eye, parameters),
        epochs=epochs,
        reflexes=measure_reflexes(trace, epochs, parameters),
        conditions=average(epochs),
    )


def _losses(trace: Trace) -> Losses:
    eye = trace.eye
    is_open = ~eye.is_blink & ~eye.is_closed
    is_seen = eye.diameter > 0
    return Losses(
        blink=float(np.mean(eye.is_blink)),
        closed=float(np.mean(eye.is_closed & ~eye.is_blink)),
        unseen=float(np.mean(is_open & ~is_seen & ~eye.is_dropped)),
        dropped=float(np.mean(is_open & eye.is_dropped)),
        rejected=float(np.mean(is_open & is_seen & np.isnan(trace.measured))),
    )
