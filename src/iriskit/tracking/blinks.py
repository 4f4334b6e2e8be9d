"""Decide which frames are part of a blink."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

LONGEST_BLINK = 1.0  # seconds
_UNTIMED_RATE = 30  # frames a second, to tell blinks by where there are no timestamps
_APART = 4  # iris radii; a lone eye that shows so far from where it was is the other one
_SHUT = 0.6  # of an eye's usual openness
_MEMORY = 20  # frames, over which that is averaged
_Row = dict[str, Any]


def in_sequence(frames: Iterable[list[_Row]]) -> Iterator[_Row]:
    """Each frame's rows, with a number for each eye that it keeps, and with the blinks marked."""
    return _with_blinks(_numbered(frames))


def by_frame(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    return (list(frame) for _, frame in itertools.groupby(rows, lambda row: row["frame"]))


def _numbered(frames: Iterable[list[_Row]]) -> Iterator[list[_Row]]:
    """Each eye takes the number of the nearest that was seen before, or else a new one."""
    places: dict[int, tuple[float, float]] = {}
    for frame in frames:
        found = [(row["limbus_x"], row["limbus_y"]) for row in frame if row["status"] == "ok"]
        is_lone = len(found) == len(places) == 1
        if is_lone and math.dist(found[0], places[0]) > _APART * frame[0]["limbus_radius"]:
            numbers: dict[int, int] = {}
        elif len(found) == len(places):  # however the head has moved, the left one is still left
            numbers = dict(enumerate(sorted(places, key=places.__getitem__)))
        else:
            numbers, pairs = {}, itertools.product(range(len(found)), places)
            for index, number in sorted(pairs, key=lambda p: math.dist(found[p[0]], places[p[1]])):
                if number not in numbers.values():
                    numbers.setdefault(index, number)
        for index, place in enumerate(found):
            frame[index]["eye"] = number = numbers.get(index, len(places))
            places[number] = place
        yield sorted(frame, key=lambda row: row["eye"] or 0)


def _with_blinks(frames: Iterable[list[_Row]]) -> Iterator[_Row]:
    """A blink is a short time without an open eye. Its rows are held back until it has ended."""
    usual: dict[int, float] = {}
    held: list[_Row] = []
    try:
        for frame in frames:
            eyes = [row for row in frame if row["status"] == "ok"]
            opened = [row for row in eyes if row["openness"] >= _SHUT * usual.get(row["eye"], 0)]
            for row in opened:
                before = usual.get(row["eye"], row["openness"])
                usual[row["eye"]] = before + (row["openness"] - before) / _MEMORY
            if frame[0]["status"] == "unreadable" or (
                held and not 0 <= _seconds(held[0], frame[0]) <= LONGEST_BLINK
            ):
                usual.clear()  # the eye has gone, or it squints
            if usual and not opened:
                held += frame
                continue
            yield from (row | {"blink": int(bool(usual))} for row in held)
            held = []
            yield from (row | {"blink": 0} for row in frame)
    except Exception:  # a camera has failed, but the frames before that count
        yield from (row | {"blink": 0} for row in held)
        raise
    yield from (row | {"blink": 0} for row in held)


def _seconds(first: _Row, last: _Row) -> float:
    if first["time_s"] is None or last["time_s"] is None or first["time_s"] == last["time_s"]:
        return (last["frame"] - first["frame"]) / _UNTIMED_RATE
    return last["time_s"] - first["time_s"]
