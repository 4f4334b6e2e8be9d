"""Turn what each frame shows by itself into the rows of a recording.

All that takes several frames to know is decided here, in one pass and with bounded memory: the
eyes' numbers and sides, the scale, the blinks and the gaze. A file's rows are read some way ahead,
and a camera's are not.
"""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import Row, with_scale
from iriskit.tracking.blinks import mark_blinks
from iriskit.tracking.eye_numbers import EyeNumbers
from iriskit.tracking.frames import VideoOptions
from iriskit.tracking.gaze import Gaze, Observation, with_gaze
from iriskit.tracking.sides import SideVotes
from iriskit.tracking.steady_scale import SteadyRadius

_FRAMES_AHEAD = 1000  # of a file: several gazes at usual frame rates, and a few megabytes
_SIGHTINGS_OF_A_REAL_EYE = 5  # what is seen open less often may be a mistake, and is not missed


def join_chunks(rows: Iterable[Row], options: VideoOptions) -> Iterator[Row]:
    """The rows of a file, from those of all its chunks."""
    about_the_file: list[Row] = []  # a last row, which says that it is damaged

    def frames() -> Iterator[list[Row]]:
        for number, group in itertools.groupby(rows, key=lambda row: row.frame):
            if number is None:
                about_the_file.extend(group)
            else:
                yield list(group)

    yield from join_frames(frames(), options, live=False)
    yield from about_the_file


def join_frames(frames: Iterable[list[Row]], options: VideoOptions, *, live: bool) -> Iterator[Row]:
    """The same from each frame's `rows_of_frame`."""
    rows = mark_blinks(_completed(frames, options.scale, live=live))
    if not options.gaze:
        return rows
    return itertools.starmap(_with_direction, with_gaze(rows, _observation_of, live=live))


def _completed(frames: Iterable[list[Row]], scale: Scale, *, live: bool) -> Iterator[list[Row]]:
    eyes = _KnownEyes(scale, live=live)
    ahead: deque[list[Row]] = deque()
    for rows in frames:
        ahead.append(eyes.learn(rows))
        if live or len(ahead) > _FRAMES_AHEAD:
            yield eyes.complete(ahead.popleft())
    for rows in ahead:
        yield eyes.complete(rows)


class _KnownEyes:
    """Each frame is given to `learn`, and what that returns to `complete`, then or later."""

    def __init__(self, scale: Scale, *, live: bool) -> None:
        self._scale = scale
        self._numbers = EyeNumbers()
        self._sides = SideVotes(live=live)
        self._radii: defaultdict[int | None, SteadyRadius] = defaultdict(SteadyRadius)
        self._times_open: Counter[int | None] = Counter()
        self._known: set[int] = set()  # as far as frames have been completed

    def learn(self, rows: list[Row]) -> list[Row]:
        """A frame's rows with the eyes' lasting numbers."""
        places = [row.place for row in rows if row.place]
        if not places:
            return rows
        numbers = self._numbers.assign(places)
        rows = [row._replace(eye=number) for row, number in zip(rows, numbers, strict=True)]
        self._sides.learn(rows)
        for row in rows:
            if row.status == "ok":
                self._times_open[row.eye] += 1
                self._radii[row.eye].learn(row)
        return rows

    def complete(self, rows: list[Row]) -> list[Row]:
        """A row for each known eye, in the order of their numbers, with its side and scale."""
        by_number = {row.eye: self._scaled(row) for row in rows if row.eye is not None}
        self._known.update(by_number)
        for number in self._expected() - by_number.keys():
            by_number[number] = _lost_row(number, rows[0], is_first=not by_number)
        if not by_number:
            return rows
        return [
            row._replace(side=self._sides.side_of(number))
            for number, row in sorted(by_number.items())
        ]

    def _expected(self) -> set[int]:
        real = {eye for eye in self._known if self._times_open[eye] >= _SIGHTINGS_OF_A_REAL_EYE}
        return real or self._known

    def _scaled(self, row: Row) -> Row:
        if row.status != "ok" or self._scale.mm_per_pixel:
            return row
        return with_scale(row, self._scale, self._radii[row.eye].radius(row))


def _observation_of(row: Row) -> Observation | None:
    if row.state != "open" or row.pupil is None:
        return None
    assert row.width is not None
    assert row.height is not None
    assert row.eye is not None
    return Observation(row.pupil, row.limbus, row.time_s, (row.width, row.height), row.eye)


def _with_direction(row: Row, gaze: Gaze | None) -> Row:
    """The millimetres become those of the pupil seen from the front. The pixels stay as seen."""
    if gaze is None:
        return row
    return row._replace(
        gaze_x_degrees=gaze.x_degrees,
        gaze_y_degrees=gaze.y_degrees,
        pupil_diameter_mm=row.pupil_diameter_mm and row.pupil_diameter_mm * gaze.size_factor,
    )


def _lost_row(number: int, of_frame: Row, *, is_first: bool) -> Row:
    """The frame's first row takes over its thumbnail."""
    return Row(
        file=of_frame.file,
        eye=number,
        status="unreadable" if of_frame.status == "unreadable" else "no_eye",
        frame=of_frame.frame,
        time_s=of_frame.time_s,
        state="lost",
        thumbnail=of_frame.thumbnail if is_first else None,
    )
