"""Decide which of an eye's rows are part of a blink."""

import itertools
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
_RISE_SECONDS = 0.25  # the same as it grows, so that it is soon right again after a closure
_COVERED_BELOW = 0.5  # of a pupil's height shows where the lids count as covering it
# Lids also cover the pupil in a glance up or down, but slowly. By trial on real blinks and glances,
# a blink takes at least this share off the usual openness in this many seconds.
_LEAST_FALL = 0.2
_FALL_SECONDS = 0.11
_LOOKS_SHUT_AT = 0.5  # of the usual openness: lashes can hide an eye that is still so far open


def mark_blinks(frames: Iterable[list[Row]]) -> Iterator[Row]:
    """Each frame's rows with `blink` filled in. They must have their eyes' numbers and states.

    A blink is a short time in which an eye is not open, between two frames in which it is, and in
    which its lids fell quickly over the pupil. If the eye was lost, they must have been seen shut
    or coming down. Frames are held back until that is decided.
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
    lids_fell_quickly: bool = False
    is_blink: bool | None = None  # None until it is decided

    @property
    def hides_the_pupil(self) -> bool:
        row = self.row
        if row.status != "ok":
            return True
        if row.state == "open" or not self.lids_are_down:
            return False
        return not row.pupil or _share_of_pupil(row) < _COVERED_BELOW


def _marked(entries: list[_Entry]) -> list[Row]:
    return [entry.row._replace(blink=int(bool(entry.is_blink))) for entry in entries]


class _Lids:
    """Decides on each row of one eye, at once or when what may be a blink has ended."""

    def __init__(self) -> None:
        self._usual_openness: float | None = None  # so that a narrow eye is not taken for shut
        self._before: _Entry | None = None  # the last row in which the eye was as open as usual
        self._held: list[_Entry] = []  # those since
        self._latest: deque[Row] = deque()  # over which the lids' fall is measured

    def add(self, entry: _Entry) -> None:
        row = entry.row
        since_held = seconds_between(self._held[0].row, row) if self._held else 0
        if row.status == "unreadable" or not 0 <= since_held <= LONGEST_BLINK:
            self.give_up()
        entry.lids_are_down = self._are_down(row)
        self._remember(row)
        if entry.hides_the_pupil:
            entry.lids_fell_quickly = self._have_just_fallen()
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

    def _remember(self, row: Row) -> None:
        """However slow the camera, the row before it is kept too."""
        latest = self._latest
        while len(latest) > 1 and not 0 <= seconds_between(latest[0], row) <= _FALL_SECONDS:
            latest.popleft()
        latest.append(row)

    def _have_just_fallen(self) -> bool:
        """Also true if nothing was measured that could tell."""
        *earlier, now = map(_openness_in, self._latest)
        measured = [share for share in earlier if share is not None]
        if not measured or self._usual_openness is None:
            return True
        if now is None:
            now = _LOOKS_SHUT_AT * self._usual_openness
        return max(measured) - now >= _LEAST_FALL * self._usual_openness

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
        for entry in self._held:
            entry.is_blink = False
        while self._held and self._held[-1].row.state in states_after:
            self._held.pop()
        for closing in _closings(self._held):
            first = next(entry for entry in closing if entry.hides_the_pupil)
            is_blink = saw_the_lids if first.row.state == "lost" else first.lids_fell_quickly
            for entry in closing:
                entry.is_blink = is_blink
        self._held = []

    def _note_as_usual(self, entry: _Entry) -> None:
        openness = _openness_in(entry.row)
        if openness is None or self._usual_openness is None or self._before is None:
            self._usual_openness = openness
        else:
            seconds = abs(seconds_between(self._before.row, entry.row))
            span = _RISE_SECONDS if openness > self._usual_openness else _USUAL_SECONDS
            weight = -math.expm1(-seconds / span)
            self._usual_openness += weight * (openness - self._usual_openness)
        self._before = entry


def _closings(held: list[_Entry]) -> Iterator[list[_Entry]]:
    """Each time that the pupil was hidden, with the rows around it in which the eye is not open.

    Two are parted at the widest opening between them. One frame there may be a mistaken look.
    """
    hidden = [index for index, entry in enumerate(held) if entry.hides_the_pupil]
    if not hidden:
        return
    start = 0
    for last, following in itertools.pairwise(hidden):
        between = range(last + 1, following)
        seconds = seconds_between(held[last].row, held[following].row)
        if len(between) > 1 and seconds >= _SHORTEST_OPENING:
            widest = max(between, key=lambda index: _openness_in(held[index].row) or 0.0)
            yield _without_open_ends(held[start:widest])
            start = widest + 1
    yield _without_open_ends(held[start:])


def _without_open_ends(entries: list[_Entry]) -> list[_Entry]:
    not_open = [index for index, entry in enumerate(entries) if entry.row.state != "open"]
    return entries[not_open[0] : not_open[-1] + 1]


def _share_of_pupil(row: Row) -> float:
    assert row.pupil is not None
    return share_of_height(row.pupil, row.upper_lid, row.lower_lid)


def _openness_in(row: Row) -> float | None:
    """Without a limbus, that of the pupil."""
    if row.openness is None and row.pupil:
        return _share_of_pupil(row)
    return row.openness
