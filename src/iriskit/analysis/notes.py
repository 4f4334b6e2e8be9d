"""Say what an analysis could not give, and why."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from iriskit.analysis.findings import Findings
from iriskit.analysis.pairs import Pair, why_no_difference
from iriskit.analysis.recordings import EyeSeries, Recordings, name_of
from iriskit.analysis.saccades import LEAST_RATE_FOR_PEAK, why_no_saccades


def notes_on(
    recordings: Recordings,
    findings: Mapping[EyeSeries, Findings],
    pairs: Sequence[Pair],
    *,
    has_events: bool,
    bids: bool,
) -> list[str]:
    """Each note once, after the recordings that it concerns."""
    files_by_note: defaultdict[str, set[str]] = defaultdict(set)
    for file, eyes in recordings.items():
        if not eyes:
            files_by_note["left out, since no eye is followed"].add(name_of(file))
        if len(eyes) > 2:
            files_by_note["the difference between the eyes needs exactly two"].add(name_of(file))
        for eye in eyes:
            for note in _notes_on_eye(findings[eye], has_events, bids):
                files_by_note[note].add(name_of(file))
    for pair in pairs:
        if reason := why_no_difference(pair):
            files_by_note[reason].add(name_of(pair.first.file))

    def named(files: set[str]) -> str:
        return "All recordings" if 1 < len(files) == len(recordings) else ", ".join(sorted(files))

    return [f"{named(files)}: {note}." for note, files in files_by_note.items()]


def _notes_on_eye(findings: Findings, has_events: bool, bids: bool) -> Iterator[str]:
    eye = findings.eye
    if np.isnan(findings.trace.measured).all():
        yield f"eye {eye.number} has no usable sample of its pupil"
    elif eye.unit == "px":
        yield "sizes are in pixels, in the columns with _px; `segment --mm-per-pixel` gives a scale"
    if eye.repeated_times:
        yield f"frames left out, since they have the time of the one before: {eye.repeated_times}"
    if reason := why_no_saccades(eye):
        yield reason
    elif round(eye.rate) < LEAST_RATE_FOR_PEAK:
        yield f"a saccade's peak speed needs {LEAST_RATE_FOR_PEAK} frames a second"
    if has_events and not findings.epochs:
        yield "named by no event"
    if bids and not eye.side:
        yield "BIDS's PhysioType is `generic`, as `eyetrack` needs a side: add --left or --right"
