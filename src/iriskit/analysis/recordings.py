"""Gather samples into recordings, with a series of each measure for each eye."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.analysis.cells import Origin, TableSource
from iriskit.analysis.clock import clock_of, no_times, repeating_frames
from iriskit.analysis.samples import Sample, read_samples
from iriskit.analysis.signals import Flags, Indices, Series, in_runs, runs
from iriskit.errors import InvalidFile
from iriskit.eye import Side

Unit: TypeAlias = Literal["mm", "px"]
Samples: TypeAlias = NDArray[np.void]  # with the fields of `Sample`

_SAMPLE_TYPE = np.dtype([(field, np.float64) for field in Sample._fields])
_LEAST_SCALED = 0.5  # of the pupils need millimetres; with fewer, most of the trace would be lost
_SIDE_AGREEMENT = 0.8  # of the frames that name a side; our own choice


@dataclass(frozen=True, eq=False)
class EyeSeries:
    """What was measured of one eye, with a value or NaN at each of its recording's times."""

    file: str | None
    number: int
    side: Side | None
    unit: Unit  # of `diameter`
    times: Series
    diameter: Series
    is_blink: Flags
    is_closed: Flags
    is_dropped: Flags  # the recording has no frame at this time
    pupil_x: Series
    pupil_y: Series
    gaze_x: Series
    gaze_y: Series
    torsion: Series
    repeated_times: int = 0  # frames that are left out, as they have the time of the one before

    @property
    def rate(self) -> float:
        """The mean number of frames a second."""
        return float((len(self.times) - 1) / (self.times[-1] - self.times[0]))

    @property
    def has_gaze(self) -> bool:
        return not np.isnan(self.gaze_x).all()


Recordings: TypeAlias = dict[str | None, list[EyeSeries]]  # by file; a camera's rows have none


def name_of(file: str | None) -> str:
    return file or "the recording"


def read_recordings(results: TableSource) -> Recordings:
    """A recording of one frame, or in which no eye was seen, has an empty list."""
    origin, samples = read_samples(results)
    packed: defaultdict[str | None, array[float]] = defaultdict(lambda: array("d"))
    for file, sample in samples:
        packed[file].extend(sample)
    if not packed:
        raise InvalidFile(
            f"{origin.name} holds no frame of a recording. If its images are the frames of one, "
            "run `iriskit segment` on their folder with --sequence and --frame-rate."
        )
    recordings = {}
    for file in list(packed):
        recordings[file] = _eyes_in(file, np.frombuffer(packed.pop(file), _SAMPLE_TYPE), origin)
    if not any(recordings.values()):
        raise InvalidFile(f"No recording in {origin.name} follows an eye. There is no trace.")
    return recordings


def _eyes_in(file: str | None, samples: Samples, origin: Origin) -> list[EyeSeries]:
    is_timeless = np.isnan(samples["time_s"])
    if is_timeless.any():
        has_pupil = samples["diameter_px"] > 0
        needs_time = is_timeless & (has_pupil | is_timeless.all())
        if needs_time.any():
            raise no_times(name_of(file), origin.at(int(samples["line"][needs_time][0])))
        samples = samples[~is_timeless]  # damaged frames, which then count as dropped
    if np.ptp(samples["frame"]) == 0:
        return []
    repeating = repeating_frames(samples["frame"], samples["time_s"])
    samples = samples[~np.isin(samples["frame"], repeating)]
    times, places = clock_of(samples["frame"], samples["time_s"], samples["line"], origin)
    is_eyeless = np.isnan(samples["eye"])
    # Version 2 of results.csv gives a blink one row for all eyes, without an eye's number.
    shared_blinks = places[is_eyeless & (samples["blink"] == 1)]
    is_recorded = np.bincount(places, minlength=len(times)) > 0
    eyes = []
    for number in np.unique(samples["eye"][~is_eyeless]):
        rows = np.flatnonzero(samples["eye"] == number)
        _require_one_row_a_frame(places[rows], samples["line"][rows], origin)
        own_blinks = places[rows][samples["blink"][rows] == 1]
        is_blink = _blinks(np.append(own_blinks, shared_blinks), places[rows], is_recorded)
        eyes.append(_eye_series(file, samples[rows], places[rows], times, is_blink, is_recorded))
    return [replace(eye, repeated_times=len(repeating)) for eye in eyes]


def _require_one_row_a_frame(places: Indices, lines: Series, origin: Origin) -> None:
    repeated = np.flatnonzero(np.bincount(places) > 1)
    if len(repeated):
        first, second = lines[places == repeated[0]][:2]
        raise InvalidFile(
            f"{origin.at(int(second))}: it has the file, eye and frame of {origin.counts} "
            f"{int(first)}. Delete one, or give each recording a `file` of its own."
        )


def _blinks(blink_places: Indices, own_places: Indices, is_recorded: Flags) -> Flags:
    """A blink goes on through dropped frames, and is an eye's only if it touches its rows."""
    length = len(is_recorded)
    is_marked = np.bincount(blink_places, minlength=length) > 0
    recorded = np.flatnonzero(is_recorded)
    is_blink = np.interp(np.arange(length), recorded, is_marked[recorded]) == 1
    starts, stops = runs(is_blink)
    own_places = np.sort(own_places)
    rows_before = np.searchsorted(own_places, starts - 1)
    is_own = np.searchsorted(own_places, stops, side="right") > rows_before
    return in_runs(starts[is_own], stops[is_own], length)


def _eye_series(
    file: str | None,
    samples: Samples,
    places: Indices,
    times: Series,
    is_blink: Flags,
    is_recorded: Flags,
) -> EyeSeries:
    def series(field: str) -> Series:
        values = np.full(len(times), np.nan)
        values[places] = samples[field]
        return values

    scaled_count = np.sum(samples["diameter_mm"] > 0)
    pupil_count = np.sum(samples["diameter_px"] > 0)
    unit: Unit = "mm" if scaled_count > _LEAST_SCALED * pupil_count else "px"
    return EyeSeries(
        file=file,
        number=int(samples["eye"][0]),
        side=_agreed_side(samples["side"]),
        unit=unit,
        times=times,
        diameter=series(f"diameter_{unit}"),
        is_blink=is_blink,
        is_closed=series("closed") == 1,
        is_dropped=~is_recorded,
        pupil_x=series("pupil_x"),
        pupil_y=series("pupil_y"),
        gaze_x=series("gaze_x"),
        gaze_y=series("gaze_y"),
        torsion=series("torsion"),
    )


def _agreed_side(signs: Series) -> Side | None:
    needed = _SIDE_AGREEMENT * np.count_nonzero(signs)
    if np.sum(signs < 0) > needed:
        return "left"
    return "right" if np.sum(signs > 0) > needed else None
