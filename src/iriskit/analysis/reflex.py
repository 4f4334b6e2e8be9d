"""Measure the pupillary light reflex that follows an event. The constants are our own choices."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iriskit.analysis import signals
from iriskit.analysis.cleaning import Trace
from iriskit.analysis.epochs import Epoch, even_times
from iriskit.analysis.onset import UNKNOWNS, constriction_onset
from iriskit.analysis.parameters import Parameters
from iriskit.analysis.signals import Flags, Series

_SIZE_WINDOW_S = 0.2  # of the parabolas that smooth the size, so that noise adds no amplitude
_SPEED_WINDOW_S = 0.1  # of those that give the speed
_LONGEST_HARMLESS_GAP_S = 0.1  # a longer one may hide the onset or the peak
_NOISE_DEVIATIONS = 4  # standard deviations of the baseline that a constriction must exceed
_SLOWEST_REFLEX = 0.05  # baselines a second, at its fastest; a resting pupil's unrest is slower
_BEGUN_SHARE = 0.2  # of the amplitude
_LATEST_START_S = 1.0  # by which that share is reached; a healthy eye takes half as long
_FIT_FROM_S = -0.3  # the onset is fitted to the samples from this time since the event,
_FIT_TO_SHARE = 0.5  # up to this share of the amplitude,
_FIT_AFTER_BEGUN_S = 0.3  # or this long after it has begun, where a steady light draws it out
_LEAST_RATE = 20  # frames a second, for a latency and a peak speed
_STOPPED_SHARE = 0.2  # of the peak speed, under which a constriction has come to its end
_RECOVERED_SHARE = 0.75
_LONGEST_RECOVERY_S = 10.0  # after the epoch's end


class Reflex(NamedTuple):
    """Sizes are in the eye's unit, and speeds in that unit a second. NaN has a `reason`."""

    amplitude: float = math.nan
    latency_s: float = math.nan
    peak_time_s: float = math.nan
    peak_speed: float = math.nan
    mean_speed: float = math.nan
    recovery_75_s: float = math.nan  # since the peak
    recovery_speed: float = math.nan
    reason: str | None = None


class _Course(NamedTuple):
    """The constriction, which is the baseline less the diameter, at even times since the event."""

    times: Series
    size: Series  # smoothed
    speed: Series
    is_hidden: Flags
    noise: float  # the standard deviation of the baseline


def measure_reflexes(trace: Trace, epochs: Sequence[Epoch], parameters: Parameters) -> list[Reflex]:
    onsets = [epoch.event.onset for epoch in epochs] + [math.inf]
    reflexes = []
    for epoch in epochs:
        if epoch.reason:
            reflexes.append(Reflex(reason=epoch.reason))
            continue
        # What follows the next event is the answer to that one.
        until_next_s = onsets[bisect.bisect_right(onsets, epoch.event.onset)] - epoch.event.onset
        course = _course(trace, epoch, min(until_next_s, epoch.times[-1] + _LONGEST_RECOVERY_S))
        reflexes.append(_reflex(trace, epoch, course, parameters.least_constriction))
    return reflexes


def _course(trace: Trace, epoch: Epoch, seconds: float) -> _Course:
    from scipy.signal import savgol_filter

    rate = trace.eye.rate
    times = even_times(-epoch.times[0], seconds, rate)
    measured = signals.sampled_at(epoch.event.onset + times, trace.eye.times, trace.measured)
    constriction = epoch.baseline - signals.bridged(times, measured)

    def smoothed(window_s: float, derivative: int) -> Series:
        window = min(signals.odd_window(window_s, rate), (len(times) - 1) | 1)
        return savgol_filter(constriction, window, 2, derivative, 1 / rate)

    return _Course(
        times=times,
        size=smoothed(_SIZE_WINDOW_S, derivative=0),
        speed=smoothed(_SPEED_WINDOW_S, derivative=1),
        is_hidden=signals.longer_than(np.isnan(measured), times, _LONGEST_HARMLESS_GAP_S),
        noise=float(np.nanstd(measured[times < 0])),
    )


def _reflex(trace: Trace, epoch: Epoch, course: _Course, least_constriction: float) -> Reflex:
    times = course.times
    start = int(np.searchsorted(times, 0))
    stop = min(len(epoch.times), len(times))
    peak = start + int(np.argmax(course.size[start:stop]))
    amplitude = float(course.size[peak])
    peak_speed = float(course.speed[start : peak + 1].max())
    is_hidden_near = signals.widened(course.is_hidden, times, _LONGEST_HARMLESS_GAP_S)

    least_amplitude = max(_NOISE_DEVIATIONS * course.noise, least_constriction * epoch.baseline)
    if amplitude <= least_amplitude or peak_speed < _SLOWEST_REFLEX * epoch.baseline:
        where = " outside the gaps" if course.is_hidden[start:stop].any() else ""
        return Reflex(reason=f"no constriction above the noise{where}")
    if is_hidden_near[peak] or _may_hide_a_higher_peak(course, start, peak):
        return Reflex(reason="a gap hides the peak")
    if peak == stop - 1 and course.speed[peak] > _STOPPED_SHARE * peak_speed:
        return Reflex(reason="still constricting at the next event or the epoch's end")
    # The constriction that leads to the peak; an earlier one that was undone is not its start.
    starts, _ = signals.runs(course.size[start : peak + 1] >= _BEGUN_SHARE * amplitude)
    begun = start + int(starts[-1])
    if times[begun] > _LATEST_START_S and not course.is_hidden[start:begun].any():
        return Reflex(reason=f"no lasting constriction within {_LATEST_START_S:g} s of the event")

    midway = begun + int(np.argmax(course.size[begun:stop] >= _FIT_TO_SHARE * amplitude))
    early = min(midway, begun + round(_FIT_AFTER_BEGUN_S * trace.eye.rate))
    reasons = []
    latency = math.nan
    if round(trace.eye.rate) < _LEAST_RATE:
        reasons.append(f"latency and speeds need {_LEAST_RATE} frames a second")
        peak_speed = math.nan
    elif course.is_hidden[start : early + 1].any():
        reasons.append("a gap hides the start")
        peak_speed = math.nan
    else:
        latency = _latency(trace, epoch.event.onset, float(times[early]))
        if not latency > 0:
            return Reflex(reason="the constriction began before the event")
        if course.is_hidden[early:peak].any():
            reasons.append("a gap hides the peak speed")
            peak_speed = math.nan
    recovery_s, reason = _recovery(course, peak)
    if reason:
        reasons.append(reason)
    return Reflex(
        amplitude=amplitude,
        latency_s=latency,
        peak_time_s=float(times[peak]),
        peak_speed=peak_speed,
        mean_speed=float(amplitude / (times[peak] - latency)),
        recovery_75_s=recovery_s,
        recovery_speed=_RECOVERED_SHARE * amplitude / recovery_s,
        reason="; ".join(reasons) or None,
    )


def _may_hide_a_higher_peak(course: _Course, start: int, peak: int) -> bool:
    """Whether the pupil comes out of a gap before the peak, and is then no longer constricting."""
    _, stops = signals.runs(course.is_hidden[start:peak])
    if not len(stops):
        return False
    gain = course.size[peak] - course.size[start + stops[-1]]
    return bool(gain <= _NOISE_DEVIATIONS * course.noise)


def _latency(trace: Trace, onset: float, early_s: float) -> float:
    """From the frames themselves, since interpolation would round the corner that is sought."""
    times = trace.eye.times
    first, last = np.searchsorted(times, [onset + _FIT_FROM_S, onset + early_s])
    frames = np.arange(first, min(last + 1, len(times)))
    frames = frames[~np.isnan(trace.measured[frames])]
    if len(frames) <= UNKNOWNS:
        return math.nan
    return constriction_onset(times[frames] - onset, trace.measured[frames])


def _recovery(course: _Course, peak: int) -> tuple[float, str | None]:
    """The seconds from the peak until three quarters of the constriction are undone."""
    level = (1 - _RECOVERED_SHARE) * course.size[peak]
    recovered = peak + np.flatnonzero(course.size[peak:] <= level)
    if not len(recovered):
        return math.nan, "not seen to recover by 75%"
    crossing = [recovered[0], recovered[0] - 1]
    if course.is_hidden[crossing].any():
        return math.nan, "a gap hides the recovery"
    time = np.interp(level, course.size[crossing], course.times[crossing])
    return float(time - course.times[peak]), None
