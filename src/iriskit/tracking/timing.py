"""Lengths of time between a video's rows, also where they have no timestamps."""

from iriskit.measurements.rows import Row

_ASSUMED_FRAME_RATE = 30  # frames a second, a common camera's, where there are no timestamps


def seconds_between(first: Row, last: Row) -> float:
    """Negative where the time has jumped back."""
    if first.time_s is not None and last.time_s is not None and first.time_s != last.time_s:
        return last.time_s - first.time_s
    assert first.frame is not None
    assert last.frame is not None
    return (last.frame - first.frame) / _ASSUMED_FRAME_RATE


class Stopwatch:
    """Call it with rows in order, for the seconds since the first. These never run backward."""

    def __init__(self) -> None:
        self._previous: Row | None = None
        self._seconds = 0.0

    def __call__(self, row: Row) -> float:
        if self._previous:
            step = seconds_between(self._previous, row)
            self._seconds += step if step >= 0 else 1 / _ASSUMED_FRAME_RATE
        self._previous = row
        return self._seconds
