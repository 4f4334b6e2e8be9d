"""Decide which frames are part of a blink."""

from collections.abc import Iterable, Iterator

from iriskit.measurements.rows import Row

LONGEST_BLINK = 1.0  # seconds; several times a usual blink, so that a slow one still counts
_SHUT_BELOW = 0.6  # of an eye's usual openness; our own choice, untested on labelled blinks
_AVERAGED_FRAMES = 20  # over which the usual openness is averaged; longer than a lid takes to fall
_ASSUMED_FRAME_RATE = 30  # frames a second, a common camera's, where there are no timestamps


def mark_blinks(frames: Iterable[list[Row]]) -> Iterator[Row]:
    """Each frame's rows with `blink` filled in. The eyes must have their numbers.

    A blink is a short time without an open eye, with an open eye before and after it. A wink is
    none while the other eye is in view. A blink's rows are held back until it has ended.
    """
    usual = _UsualOpenness()
    held: list[Row] = []
    try:
        for rows in frames:
            has_open_eye = usual.observe(rows)
            is_unreadable = rows[0].status == "unreadable"
            if is_unreadable or (held and _is_too_long_for_a_blink(held[0], rows[0])):
                usual.forget()  # the eye has gone, or it squints
            if usual.is_known and not has_open_eye:
                held += rows
                continue
            has_reopened_in_time = usual.is_known  # or else it was forgotten above
            yield from _marked(held, is_blink=has_reopened_in_time)
            held = []
            yield from _marked(rows, is_blink=False)
    except Exception:  # a camera has failed, but the frames before that count
        yield from _marked(held, is_blink=False)
        raise
    yield from _marked(held, is_blink=False)


class _UsualOpenness:
    """How open each eye has lately been, so that a narrow eye is not taken for a shut one."""

    def __init__(self) -> None:
        self._averages: dict[int, float] = {}  # exponential moving averages, by the eye's number

    @property
    def is_known(self) -> bool:
        return bool(self._averages)

    def forget(self) -> None:
        self._averages.clear()

    def observe(self, rows: list[Row]) -> bool:
        """Take a frame's open eyes into the averages. Returns whether it has any."""
        has_open_eye = False
        for row in rows:
            if row.eye is None or row.openness is None:
                continue
            usual = self._averages.get(row.eye, row.openness)
            if row.openness >= _SHUT_BELOW * usual:
                self._averages[row.eye] = usual + (row.openness - usual) / _AVERAGED_FRAMES
                has_open_eye = True
        return has_open_eye


def _is_too_long_for_a_blink(first: Row, last: Row) -> bool:
    """Also where the time has jumped back, since its length is then unknown."""
    return not 0 <= _seconds_between(first, last) <= LONGEST_BLINK


def _seconds_between(first: Row, last: Row) -> float:
    if first.time_s is not None and last.time_s is not None and first.time_s != last.time_s:
        return last.time_s - first.time_s
    assert first.frame is not None
    assert last.frame is not None
    return (last.frame - first.frame) / _ASSUMED_FRAME_RATE


def _marked(rows: list[Row], *, is_blink: bool) -> list[Row]:
    return [row._replace(blink=int(is_blink)) for row in rows]
