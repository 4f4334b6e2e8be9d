"""The times of a recording's frames, with those that the camera dropped put back."""

from typing import NamedTuple

import numpy as np

from iriskit.analysis.cells import Origin
from iriskit.analysis.signals import Indices, Series
from iriskit.errors import InvalidFile

_HOLE_STEPS = 2.5  # usual steps; above 2, since cameras halve their rate in dim light
_USUAL_SHARE = 0.9  # of an uneven camera's steps count as usual; our own choice
_LONGEST_UNEVEN_S = 0.1  # a longer step may hide a blink, however often the camera makes one
_MOST_DROPPED = 1_000_000  # frames, or as many as there are; it keeps memory in step with the table
_MOST_REPEATED = 0.01  # of the frames' times; more are rounded, not a recorder's slip
_GIVE_TIMES = "Run `iriskit segment` again with --frame-rate or --timestamps."


class Clock(NamedTuple):
    times: Series  # seconds, rising
    places: Indices  # of each row among the times


def repeating_frames(frames: Series, times: Series) -> Series:
    """The few that have the time of the frame before. Many are left for `clock_of` to refuse."""
    numbers, first_rows = np.unique(frames, return_index=True)
    repeating = numbers[1:][np.diff(times[first_rows]) == 0]
    return repeating if len(repeating) <= _MOST_REPEATED * len(numbers) else np.empty(0)


def clock_of(frames: Series, times: Series, lines: Series, origin: Origin) -> Clock:
    """The rows may come in any order, as after sorting in a spreadsheet."""
    _, first_rows, frame_of_row = np.unique(frames, return_index=True, return_inverse=True)
    frame_times = times[first_rows]
    steps = np.diff(frame_times)

    def step_into(frame: int) -> str:
        before, after = frame_times[frame - 1 : frame + 1]
        return f"{origin.at(int(lines[first_rows[frame]]))}: time_s goes from {before} to {after}"

    if (steps <= 0).any():
        raise InvalidFile(
            f"{step_into(int(np.argmax(steps <= 0)) + 1)}, but it must rise with each frame. "
            f"Did a spreadsheet round it? {_GIVE_TIMES}"
        )
    is_hole = steps > _longest_whole_step(steps)
    frames_in_step = np.where(is_hole, np.round(steps / steps[~is_hole].mean()), 1)
    if frames_in_step.sum() - len(steps) > max(_MOST_DROPPED, len(steps)):
        raise InvalidFile(
            f"{step_into(int(np.argmax(steps)) + 1)}, so that over {_MOST_DROPPED:,} frames are "
            "missing. Analyze the rows before and after it apart."
        )
    places = np.append(0, np.cumsum(frames_in_step)).astype(np.intp)
    all_times = np.interp(np.arange(places[-1] + 1), places, frame_times)
    return Clock(all_times, places[frame_of_row])


def _longest_whole_step(steps: Series) -> float:
    """A longer one has dropped frames. A camera that is only uneven drops none."""
    if_even = _HOLE_STEPS * np.median(steps)
    if_uneven = _HOLE_STEPS * np.quantile(steps, _USUAL_SHARE, method="lower")
    return float(max(if_even, min(if_uneven, _LONGEST_UNEVEN_S)))


def no_times(name: str, where: str) -> InvalidFile:
    return InvalidFile(
        f"{where}: a frame of {name} has no time_s. {_GIVE_TIMES} In Python, give `track` a "
        "frame_rate."
    )
