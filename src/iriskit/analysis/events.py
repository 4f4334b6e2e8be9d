"""Read a table of events, and place them in their recordings."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from iriskit.analysis.cells import Cells, Origin, TableSource, number_in, numbered_rows, text_in
from iriskit.analysis.file_names import FileNames
from iriskit.analysis.recordings import Recordings, name_of
from iriskit.analysis.signals import TIME_TOLERANCE_S, Series
from iriskit.errors import InvalidFile

OnsetClock: TypeAlias = Literal["first_frame", "time_s"]

_TIME_COLUMNS = ("onset", "duration")
_THOUSANDS = r"[1-9]\d{0,2}[.,]\d{3}"  # or a number with three decimals


class Event(NamedTuple):
    onset: float  # seconds; once placed, on the clock of `time_s`
    duration: float  # NaN if it is not given
    trial_type: str | None
    file: str | None  # None for an event of every recording
    where: str  # its row, for messages


def read_events(source: TableSource) -> list[Event]:
    origin, numbered = numbered_rows(source, "onset", "events")
    rows = list(numbered)
    if not rows:
        raise InvalidFile(f"{origin.name} lists no event.")
    _require_clear_decimal_mark(rows, origin)
    events = []
    for line, cells in rows:
        try:
            events.append(_event(cells, origin.at(line)))
        except InvalidFile as error:
            raise InvalidFile(f"{origin.at(line)}: {error}") from None
    return events


def _event(cells: Cells, where: str) -> Event:
    onset = number_in(cells, "onset")
    if math.isnan(onset):
        raise InvalidFile("it has no onset. Give one in seconds, or delete the row.")
    duration = number_in(cells, "duration")
    if duration < 0:
        raise InvalidFile(f"its duration is {duration}. Give 0 or more seconds, or n/a.")
    return Event(onset, duration, _label(cells, "trial_type"), _label(cells, "file"), where)


def _label(cells: Cells, column: str) -> str | None:
    text = text_in(cells, column)
    return None if text == "n/a" else text  # BIDS's empty cell


def _require_clear_decimal_mark(rows: Sequence[tuple[int, Cells]], origin: Origin) -> None:
    """1,250 is read only beside a sure decimal comma, and 1.250 only where there is none."""
    texts = [
        (line, cell)
        for line, cells in rows
        for column in _TIME_COLUMNS
        if isinstance(cell := cells.get(column), str)
    ]
    has_decimal_comma = any("," in cell and not re.fullmatch(_THOUSANDS, cell) for _, cell in texts)
    doubtful_mark = "." if has_decimal_comma else ","
    for line, cell in texts:
        if doubtful_mark in cell and re.fullmatch(_THOUSANDS, cell):
            raise InvalidFile(
                f"{origin.at(line)}: {cell} could be {cell.replace(',', '.')} or "
                f"{cell.replace(doubtful_mark, '')} seconds. Save the table with decimal points "
                "throughout, and without thousands separators."
            )


def place_events(
    events: Sequence[Event], recordings: Recordings, clock: OnsetClock | None
) -> dict[str | None, list[Event]]:
    """The events of each recording that has an eye, in order and on its own clock."""
    names = FileNames(recordings)
    by_file: dict[str | None, list[Event]] = {file: [] for file in recordings}
    for event in events:
        files = [names.find(event.file, event.where)] if event.file else list(recordings)
        for file in files:
            by_file[file].append(event)
    return {
        file: _placed(by_file[file], name_of(file), eyes[0].times, clock)
        for file, eyes in recordings.items()
        if eyes and by_file[file]
    }


def _placed(events: list[Event], name: str, times: Series, clock: OnsetClock | None) -> list[Event]:
    for earlier, later in itertools.pairwise(events):
        if later.onset < earlier.onset:
            raise InvalidFile(
                f"{later.where}: the onset runs backward, from {earlier.onset} to {later.onset}. "
                "Sort the rows by onset, or name each one's recording in a column `file`."
            )
    clock = clock or _clock_that_fits(events, name, times)
    zero = float(times[0]) if clock == "first_frame" else 0.0
    if outside := _outside(events, times - zero):
        raise InvalidFile(
            f"{outside[0].where}: the onset {outside[0].onset} is outside {name}, which runs from "
            f"{times[0] - zero:.3f} to {times[-1] - zero:.3f}. Give it in seconds, or delete "
            "the row."
        )
    return [event._replace(onset=event.onset + zero) for event in events]


def _outside(events: list[Event], times: Series) -> list[Event]:
    start = times[0] - TIME_TOLERANCE_S
    end = times[-1] + TIME_TOLERANCE_S
    return [event for event in events if not start <= event.onset <= end]


def _clock_that_fits(events: list[Event], name: str, times: Series) -> OnsetClock:
    """BIDS counts from the first frame, but a lab's log may share the camera's clock."""
    if abs(times[0]) < (times[1] - times[0]) / 2:
        return "time_s"  # the two agree
    outside_by_time_s = len(_outside(events, times))
    outside_by_first_frame = len(_outside(events, times - times[0]))
    if outside_by_time_s == outside_by_first_frame == 0:
        raise InvalidFile(
            f"{events[0].where}: {name} starts at a time_s of {times[0]}, so onsets could count "
            "from its first frame or be on that clock. Add --onsets first_frame or --onsets time_s."
        )
    return "time_s" if outside_by_time_s <= outside_by_first_frame else "first_frame"
