"""Find saccades in the direction of gaze, by their speed. The constants are our own choices."""

import math
from typing import NamedTuple

import numpy as np

from iriskit.analysis import signals
from iriskit.analysis.parameters import Parameters
from iriskit.analysis.recordings import EyeSeries
from iriskit.analysis.signals import Series

LEAST_RATE = 25  # frames a second; with fewer, a saccade is no faster than pursuit
LEAST_RATE_FOR_PEAK = 100  # frames a second; with fewer, a saccade has too few steps
_DETECTION_SPAN_S = 0.015  # over which the speed is taken to find a saccade, against noise
_PEAK_SPAN_S = 0.005  # and to measure its peak
_NOISE_MADS = 8  # above the median speed
_LONGEST_PAUSE_S = 0.02  # within one saccade, such as before the wobble at its end
_LONGEST_S = 0.3  # a longer movement is pursuit
_FASTEST = 1200  # degrees a second; a faster leap is a fault of tracking
_STILL_SHARE = 0.02  # of the way; within it the eye has not yet left, or has arrived


class Saccade(NamedTuple):
    start_s: float
    end_s: float
    amplitude_degrees: float
    direction_degrees: float  # from +x toward +y
    peak_speed_degrees_per_s: float  # NaN at a low frame rate


def why_no_saccades(eye: EyeSeries) -> str | None:
    if not eye.has_gaze:
        return "saccades need gaze: run `iriskit segment` with --gaze"
    if round(eye.rate) < LEAST_RATE:
        return f"saccades need {LEAST_RATE} frames a second"
    return None


def find_saccades(eye: EyeSeries, parameters: Parameters) -> list[Saccade]:
    """Those that touch a blink or a gap are left out, since their size is unknown."""
    times = eye.times
    gaze = _steady_gaze(eye, parameters.margin_s)
    span = max(round(_DETECTION_SPAN_S * eye.rate), 1)
    speeds = _speeds(times, gaze, span)
    known_speeds = speeds[~np.isnan(speeds)]
    if not len(known_speeds):
        return []
    is_fast = speeds > max(
        parameters.saccade_speed, signals.outlier_limit(known_speeds, _NOISE_MADS)
    )
    starts, stops = signals.runs(is_fast)
    is_apart = times[starts[1:]] - times[stops[:-1]] > _LONGEST_PAUSE_S
    starts = np.append(starts[:1], starts[1:][is_apart])
    stops = np.append(stops[:-1][is_apart], stops[-1:]) + span
    saccades = []
    for start, stop in zip(starts, stops, strict=True):
        if start == 0 or stop == len(times) or np.isnan(gaze[start - 1 : stop + 1]).any():
            continue
        if _angle_between(gaze[start], gaze[stop - 1]) <= parameters.least_saccade_degrees:
            continue
        if saccade := _saccade(times[start:stop], gaze[start:stop], eye.rate):
            saccades.append(saccade)
    return saccades


def _steady_gaze(eye: EyeSeries, margin_s: float) -> Series:
    """Rows of (x, y). A median of three removes one wrong frame, and leaves a saccade as it is."""
    gaze = np.column_stack([eye.gaze_x, eye.gaze_y])
    gaze[signals.widened(eye.is_blink | eye.is_closed, eye.times, margin_s)] = np.nan
    gaze[1:-1] = np.median([gaze[:-2], gaze[1:-1], gaze[2:]], axis=0)
    return gaze


def _angle_between(first: Series, second: Series) -> Series:
    """Degrees along the great circle, by the haversine, with x as longitude and y as latitude."""
    first_x, first_y = np.radians(first).T
    second_x, second_y = np.radians(second).T
    across = np.cos(first_y) * np.cos(second_y) * np.sin((second_x - first_x) / 2) ** 2
    haversine = np.sin((second_y - first_y) / 2) ** 2 + across
    return np.degrees(2 * np.arcsin(np.sqrt(np.clip(haversine, 0, 1))))


def _speeds(times: Series, gaze: Series, span: int) -> Series:
    """From each frame to the one `span` later."""
    return _angle_between(gaze[:-span], gaze[span:]) / (times[span:] - times[:-span])


def _saccade(times: Series, gaze: Series, rate: float) -> Saccade | None:
    peak_speed = float(_speeds(times, gaze, max(round(_PEAK_SPAN_S * rate), 1)).max())
    if peak_speed > _FASTEST or times[-1] - times[0] > _LONGEST_S:
        return None
    way = gaze[-1] - gaze[0]
    progress = (gaze - gaze[0]) @ way / (way @ way)
    arrival = np.argmax(progress >= 1 - _STILL_SHARE)
    departure = np.flatnonzero(progress[:arrival] <= _STILL_SHARE)[-1]
    return Saccade(
        start_s=float(times[departure]),
        end_s=float(times[arrival]),
        amplitude_degrees=float(_angle_between(gaze[0], gaze[-1])),
        direction_degrees=math.degrees(math.atan2(way[1], way[0])),
        peak_speed_degrees_per_s=peak_speed if round(rate) >= LEAST_RATE_FOR_PEAK else math.nan,
    )
