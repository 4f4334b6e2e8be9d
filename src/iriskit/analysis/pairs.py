"""Which eyes are one person's, and the difference between their pupils (anisocoria)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iriskit.analysis.cleaning import Trace
from iriskit.analysis.file_names import FileNames
from iriskit.analysis.recordings import EyeSeries, Recordings
from iriskit.analysis.signals import Flags, Series, sampled_at
from iriskit.eye import Side


class Pair(NamedTuple):
    first: EyeSeries  # the left eye, where the sides are known
    second: EyeSeries


class Difference(NamedTuple):
    pair: Pair
    values: Series  # the first's diameter less the second's, at the first's times
    is_filled: Flags  # in either eye


def with_sides(recordings: Recordings, files: Mapping[Side, Sequence[str]]) -> Recordings:
    """With the sides that the user has given for recordings of one eye."""
    if both := set(files["left"]) & set(files["right"]):
        raise ValueError(f"{min(both)} is given as both left and right.")
    sided = dict(recordings)
    for side, own_files in files.items():
        for file in own_files:
            if len(recordings[file]) != 1:
                raise ValueError(
                    f"{file} shows {len(recordings[file])} eyes, but --{side} is for a recording "
                    "of one. Fill in the column `side` of its rows instead."
                )
            sided[file] = [replace(recordings[file][0], side=side)]
    return sided


def named_files(recordings: Recordings, names: Sequence[str], side: Side) -> list[str]:
    files = FileNames(recordings)
    found = [files.find(name, f"--{side}") for name in names]
    if len(set(found)) < len(found):
        raise ValueError(f"--{side} names a recording twice.")
    return found


def pairs_within_files(recordings: Recordings) -> list[Pair]:
    """Among more than two eyes, nothing says which belong together."""
    pairs = []
    for eyes in recordings.values():
        if len(eyes) != 2 or (eyes[0].side and eyes[0].side == eyes[1].side):
            continue
        is_reversed = eyes[0].side == "right" or eyes[1].side == "left"
        pairs.append(Pair(*reversed(eyes)) if is_reversed else Pair(*eyes))
    return pairs


def pairs_across_files(recordings: Recordings, files: Mapping[Side, Sequence[str]]) -> list[Pair]:
    if not files["left"] or len(files["left"]) != len(files["right"]):
        raise ValueError("--pair needs a --right for each --left, in the same order.")
    return [
        Pair(recordings[left][0], recordings[right][0])
        for left, right in zip(files["left"], files["right"], strict=True)
    ]


def why_no_difference(pair: Pair) -> str | None:
    first, second = pair
    if first.unit != second.unit or (first.file != second.file and first.unit == "px"):
        return "the difference between the eyes needs millimetres for both"
    if first.times[0] > second.times[-1] or second.times[0] > first.times[-1]:
        return "the difference between the eyes needs their recordings on one clock"
    return None


def difference(first: Trace, second: Trace) -> Difference:
    times = first.eye.times
    values = first.diameter - sampled_at(times, second.eye.times, second.diameter)
    is_measured = ~np.isnan(first.measured + sampled_at(times, second.eye.times, second.measured))
    is_filled = ~is_measured & ~np.isnan(values)
    return Difference(Pair(first.eye, second.eye), values, is_filled)
