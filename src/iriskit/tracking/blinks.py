"""Decide which of an eye's rows are part of a blink."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from iriskit.measurements.openness import share_of_height
from iriskit.measurements.rows import Row
from iriskit.measurements.state import State
from iriskit.tracking.timing import seconds_between

LONGEST_BLINK = 1.0  # seconds; several times a usual blink, so that a slow one still counts
_DOWN_BELOW = 0.7  # of an eye's usual openness, its lids have come down; by trial on real blinks
_SHORTEST_OPENING = 0.08  # seconds; lids take longer to rise and fall, so less is a mistaken look
_USUAL_SECONDS = 1.0  # over which that is averaged; much longer than a lid takes to fall


def mark_blinks(frames: Iterable[list[Row]]) -> Iterator[Row]:
    """Each frame's rows with `blink` filled in. They must have their eyes' numbers and states.

    A blink is a short time in which an eye is not open, between two frames in which it is, and in
    which its lids were seen shut or coming down. Frames are held back until that is decided.
    """
    eyes: defaultdict[int | None, _Lids] = defaultdict(_Lids)
    waiting: deque[list[_Entry]] = deque()
    for rows in frames:
        entries = [_Entry(row) for row in rows]
        waiting.append(entries)
        for entry in entries:
            eyes[entry.row.eye].add(entry)
        for gone in eyes.keys() - {row.eye for row in rows}:
            eyes.pop(gone).give_up()
        while waiting and all(entry.is_blink is not None for entry in waiting[0]):
            yield from _marked(waiting.popleft())
    for lids in eyes.values():
        lids.give_up()
    for entries in waiting:
        yield from _marked(entries)


@dataclass
class _Entry:
    row: Row
    lids_are_down: bool = False
    is_blink: bool | None = None  # None until it is decided


def _marked(entries: list[_Entry]) -> list[Row]:
    return [entry.row._replace(blink=int(bool(entry.is_blink))) for entry in entries]


class _Lids:
    """Decides on each row of one eye, at once or when what may be a blink has ended."""

    def __init__(self) -> None:
        self._usual_openness: float | None = None  # so that a narrow eye is not taken for shut
        self._before: _Entry | None = None  # the last row in which the eye was as open as usual
        self._held: list[_Entry] = []  # those since

    def add(self, entry: _Entry) -> None:
        row = entry.row
        since_held = seconds_between(self._held[0].row, row) if self._held else 0
        if row.status == "unreadable" or not 0 <= since_held <= LONGEST_BLINK:
            self.give_up()
        entry.lids_are_down = self._are_down(row)
        if self._before and self._interrupts(entry, self._before):
            self._held.append(entry)
            return
        self._decide(states_after=("open",))
        entry.is_blink = False
        if row.status == "ok":
            self._note_as_usual(entry)

    def give_up(self) -> None:
        """Wait no longer. What is held is no blink, unless the eye has opened, if only a little."""
        if self._held and self._held[-1].row.status == "ok":
            self._decide(states_after=("open", "partial"))
        for entry in self._held:
            entry.is_blink = False
        self._held = []
        self._before = None
        self._usual_openness = None

    def _are_down(self, row: Row) -> bool:
        openness = _openness_in(row)
        if openness is None or self._usual_openness is None:
            return row.state == "closed"
        return openness < _DOWN_BELOW * self._usual_openness

    def _interrupts(self, entry: _Entry, before: _Entry) -> bool:
        if entry.row.state == "open":
            return bool(self._held) and (entry.lids_are_down or self._has_just_reopened(entry.row))
        if entry.row.state == "partial" and before.row.state == "partial":  # as a drooping lid is
            return entry.lids_are_down
        return True

    def _has_just_reopened(self, row: Row) -> bool:
        hidden = next(entry.row for entry in reversed(self._held) if entry.row.state != "open")
        return self._saw_the_lids() and seconds_between(hidden, row) < _SHORTEST_OPENING

    def _saw_the_lids(self) -> bool:
        return any(entry and entry.lids_are_down for entry in (self._before, *self._held))

    def _decide(self, states_after: tuple[State, ...]) -> None:
        """The eye is back. The last held rows come after a blink if they have these states."""
        saw_the_lids = self._saw_the_lids()
        while self._held and self._held[-1].row.state in states_after:
            self._held.pop().is_blink = False
        for entry in self._held:
            entry.is_blink = saw_the_lids
        self._held = []

    def _note_as_usual(self, entry: _Entry) -> None:
        openness = _openness_in(entry.row)
        if openness is None or self._usual_openness is None or self._before is None:
            self._usual_openness = openness
        else:
            seconds = abs(seconds_between(self._before.row, entry.row))
            weight = -math.expm1(-seconds / _USUAL_SECONDS)
            self._usual_openness += weight * (openness - self._usual_openness)
        self._before = entry


def _openness_in(row: Row) -> float | None:
    """Without a limbus, that of the pupil."""
    if row.openness is None and row.pupil:
        return share_of_height(row.pupil, row.upper_lid, row.lower_lid)
    return row.openness
