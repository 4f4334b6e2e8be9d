"""Small operations on a series of samples, in which NaN stands for a missing one."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Series: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

TIME_TOLERANCE_S = 2e-6  # results.csv rounds each time to a microsecond


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """Where each run of True starts, and where it stops, as in a slice."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def in_runs(starts: Indices, stops: Indices, length: int) -> Flags:
    """The inverse of `runs`. They may overlap."""
    begun = np.bincount(starts, minlength=length + 1)
    ended = np.bincount(stops, minlength=length + 1)
    return np.cumsum(begun - ended)[:length] > 0


def run_times(flags: Flags, times: Series) -> tuple[Series, Series]:
    """The time of each run's first frame, and of the frame after its last."""
    starts, stops = runs(flags)
    after_the_end = 2 * times[-1] - times[-2]
    return times[starts], np.append(times, after_the_end)[stops]


def longer_than(flags: Flags, times: Series, seconds: float) -> Flags:
    """Only the runs that last longer than this."""
    starts, stops = runs(flags)
    start_times, end_times = run_times(flags, times)
    is_long = end_times - start_times > seconds + TIME_TOLERANCE_S
    return in_runs(starts[is_long], stops[is_long], len(flags))


def widened(flags: Flags, times: Series, seconds: float) -> Flags:
    """The runs, with the samples that lie within this time of them."""
    starts, stops = runs(flags)
    reach = seconds + TIME_TOLERANCE_S
    wide_starts = np.searchsorted(times, times[starts] - reach)
    wide_stops = np.searchsorted(times, times[stops - 1] + reach, side="right")
    return in_runs(wide_starts, wide_stops, len(flags))


def sampled_at(wanted: Series, times: Series, values: Series) -> Series:
    """Linear interpolation that bridges no missing sample, and stops at the ends."""
    # Only the part in use, so that the cost of an epoch does not grow with the recording.
    first, last = np.searchsorted(times, [wanted[0], wanted[-1]])
    part = slice(max(first - 1, 0), last + 1)
    times = times[part]
    values = values[part]
    # A time that only rounding parts from a frame's must not take on its neighbour's NaN.
    next_times = times[np.searchsorted(times[:-1], wanted - TIME_TOLERANCE_S)]
    wanted = np.where(np.abs(next_times - wanted) <= TIME_TOLERANCE_S, next_times, wanted)
    return np.interp(wanted, times, values, left=np.nan, right=np.nan)


def bridged(times: Series, values: Series) -> Series:
    """With straight lines across all gaps, for a filter that can take no NaN."""
    is_known = ~np.isnan(values)
    return np.interp(times, times[is_known], values[is_known])


def odd_window(seconds: float, rate: float) -> int:
    """The number of samples in a centred window of about this length, and at least 3."""
    return 2 * max(round(seconds * rate / 2), 1) + 1


def outlier_limit(values: Series, mads: float) -> float:
    """So many median absolute deviations above the median."""
    median = np.median(values)
    return float(median + mads * np.median(np.abs(values - median)))
