"""The clean trace of a pupil's size.

After Kret and Sjak-Shie, "Preprocessing pupil size data: Guidelines and code", Behavior Research
Methods 51, 2019. docs/pupillometry.md lists where it differs from their code.
"""

from dataclasses import dataclass

import numpy as np

from iriskit.analysis import signals
from iriskit.analysis.parameters import Parameters
from iriskit.analysis.recordings import EyeSeries, name_of
from iriskit.analysis.signals import Flags, Series

# From their code.
_LONGEST_SPEED_STEP_S = 0.2  # no speed is taken across a longer gap
_SHORTEST_GAP_S = 0.075  # a shorter one gets no margin
_SHORTEST_ISLAND_S = 0.05  # of samples that stand apart
_ISLAND_DISTANCE_S = 0.04  # from all others
_LOW_PASS_ORDER = 4
# Our own. In a steady recording, their limits alone would take the light reflex for an artefact.
_FASTEST_PUPIL = 2.0  # diameters a second; about twice a brisk reflex
_SPIKE_FRAMES = 3.5  # a spike costs its two neighbours too, which is still no gap
_TREND_S = 0.3  # the window of the running median, which finds clusters of up to half of it
_LEAST_DEVIATION = 0.04  # of the usual diameter; more than the trend cuts off a reflex's peak
_LEAST_TREND_FRAMES = 5  # in that window; fewer cannot tell a cluster from a reflex


@dataclass(frozen=True, eq=False)
class Trace:
    """Diameters in the eye's unit, at its times."""

    eye: EyeSeries
    measured: Series  # the samples that were kept
    filled: Series  # with short gaps bridged
    diameter: Series  # and smoothed, if that was asked for

    @property
    def is_filled(self) -> Flags:
        return np.isnan(self.measured) & ~np.isnan(self.filled)


def clean(eye: EyeSeries, parameters: Parameters) -> Trace:
    times = eye.times
    is_shut = eye.is_blink | eye.is_closed
    is_kept = (eye.diameter > 0) & ~is_shut
    for outliers in (_speed_outliers, _trend_outliers):
        kept = np.flatnonzero(is_kept)
        if len(kept) > 2:
            is_kept[kept] = ~outliers(times[kept], eye.diameter[kept], parameters.outlier_mads)
    shortest_gap_s = max(_SHORTEST_GAP_S, _SPIKE_FRAMES / eye.rate)
    is_gap = signals.longer_than(~is_kept, times, shortest_gap_s) | is_shut
    is_kept &= ~signals.widened(is_gap, times, parameters.margin_s)
    is_kept &= ~_is_island(is_kept, times)
    measured = np.where(is_kept, eye.diameter, np.nan)
    filled = _filled(times, measured, parameters.longest_fill_s)
    return Trace(eye, measured, filled, _smoothed(eye, filled, parameters.low_pass_hz))


def _speed_outliers(times: Series, diameters: Series, mads: float) -> Flags:
    """A sample's dilation speed is the greater of those to its two neighbours."""
    steps = np.diff(times)
    speeds = np.abs(np.diff(diameters)) / steps
    speeds[steps > max(_LONGEST_SPEED_STEP_S, 1.5 * np.median(steps))] = 0
    dilation_speeds = np.maximum(np.append(speeds, 0), np.append(0, speeds))
    limit = signals.outlier_limit(dilation_speeds, mads) + _FASTEST_PUPIL * np.median(diameters)
    return dilation_speeds > limit


def _trend_outliers(times: Series, diameters: Series, mads: float) -> Flags:
    """Inside a cluster of wrong samples the speed is low, but they lie far from the trend."""
    from scipy.ndimage import median_filter

    step = float(np.median(np.diff(times)))
    if step > _TREND_S / _LEAST_TREND_FRAMES:
        return np.zeros(len(times), bool)
    trend = median_filter(diameters, signals.odd_window(_TREND_S, 1 / step), mode="nearest")
    deviations = np.abs(diameters - trend)
    limit = signals.outlier_limit(deviations, mads) + _LEAST_DEVIATION * np.median(diameters)
    return deviations > limit


def _is_island(is_kept: Flags, times: Series) -> Flags:
    is_land = ~signals.longer_than(~is_kept, times, _ISLAND_DISTANCE_S)
    return is_land & ~signals.longer_than(is_land, times, _SHORTEST_ISLAND_S)


def _filled(times: Series, measured: Series, longest_s: float) -> Series:
    is_missing = np.isnan(measured)
    if is_missing.all():
        return measured
    filled = np.interp(times, times[~is_missing], measured[~is_missing], np.nan, np.nan)
    filled[signals.longer_than(is_missing, times, longest_s)] = np.nan
    return filled


def _smoothed(eye: EyeSeries, filled: Series, cutoff_hz: float | None) -> Series:
    """By a Butterworth filter, run forward and backward so that it delays nothing."""
    from scipy.signal import butter, sosfiltfilt

    if cutoff_hz is None or np.isnan(filled).all():
        return filled
    if cutoff_hz >= eye.rate / 2:
        raise ValueError(
            f"low_pass_hz must be under half of the {eye.rate:.4g} frames a second of "
            f"{name_of(eye.file)}, not {cutoff_hz}."
        )
    sections = butter(_LOW_PASS_ORDER, cutoff_hz, fs=eye.rate, output="sos")
    settling = min(round(3 * eye.rate / cutoff_hz), len(filled) - 1)  # three periods
    even_times = np.linspace(eye.times[0], eye.times[-1], len(filled))  # as a filter assumes
    even = np.interp(even_times, eye.times, signals.bridged(eye.times, filled))
    smooth = sosfiltfilt(sections, even, padlen=settling)
    return np.where(np.isnan(filled), np.nan, np.interp(eye.times, even_times, smooth))
