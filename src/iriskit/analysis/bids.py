"""Write recordings as a data set of BIDS 1.11, whose eye tracking is a kind of `physio` file.

BIDS holds raw data, so these are the samples as they were measured.
"""

import csv
import gzip
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from iriskit.analysis.events import Event
from iriskit.analysis.findings import Findings
from iriskit.analysis.folder import write_json
from iriskit.analysis.recordings import EyeSeries
from iriskit.analysis.signals import Series
from iriskit.analysis.table_files import as_text
from iriskit.version import VERSION

_BIDS_VERSION = "1.11.0"
_ENTITY = re.compile(r"(?<![^_/\\])(sub|ses|task|acq)-([A-Za-z0-9]{1,30})(?![^_./\\])")
_RUN = re.compile(r"_run-([0-9]{1,9})(?![^_.])")
_ORDER = ("sub", "ses", "task", "acq", "run")  # of the entities in a name
_TASK = "pupillometry"  # where the file's name gives none
_COMPRESSION = 4  # of gzip's 9; the higher levels take several times as long, and save little
_README = (
    "Pupil size and eye position, measured in video by iriskit. The samples are raw: nothing is "
    "filtered or filled in.\n\nDescribe the participants, the task and the camera here, and add "
    "the authors and the licence to dataset_description.json, before you share this data set.\n"
)


def bids_stems(takes: Sequence[Sequence[Findings]]) -> list[str]:
    """The start of the paths of each take, which is the eyes that were filmed together."""
    all_entities = [_entities_in(take[0].eye.file or "") for take in takes]
    named = {entities.get("sub") for entities in all_entities}
    numbers = (f"{number:02}" for number in itertools.count(1))
    free_subjects = (label for label in numbers if label not in named)
    for entities in all_entities:
        if "sub" not in entities:
            entities["sub"] = next(free_subjects)
    uses = Counter(_stem(entities).lower() for entities in all_entities)
    stems: dict[str, str] = {}  # by their lower case, which some file systems go by
    for entities in all_entities:
        stem = _stem(entities)
        if uses[stem.lower()] > 1:
            runs = (_stem(entities | {"run": str(run)}) for run in itertools.count(1))
            stem = next(one for one in runs if one.lower() not in uses and one.lower() not in stems)
        stems[stem.lower()] = stem
    return list(stems.values())


def _entities_in(file: str) -> dict[str, str]:
    entities = {"task": _TASK, **dict(_ENTITY.findall(file))}
    if run := _RUN.search(PureWindowsPath(file).name):
        entities["run"] = run[1]
    return entities


def _stem(entities: Mapping[str, str]) -> str:
    parts = {key: f"{key}-{entities[key]}" for key in _ORDER if key in entities}
    folders = [parts[key] for key in ("sub", "ses") if key in parts]
    return "/".join([*folders, "beh", "_".join(parts.values())])


def write_bids(folder: Path, takes: Mapping[str, Sequence[Findings]]) -> None:
    """`takes` are under their `bids_stems`."""
    folder.mkdir()
    description = {
        "Name": "Eye tracking",
        "BIDSVersion": _BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "iriskit", "Version": VERSION}],
    }
    write_json(folder / "dataset_description.json", description)
    (folder / "README").write_text(_README, encoding="utf-8")
    for stem, take in takes.items():
        (folder / stem).parent.mkdir(parents=True, exist_ok=True)
        zero = float(take[0].eye.times[0])
        for number, findings in enumerate(take, start=1):
            _write_samples(folder / f"{stem}_recording-eye{number}_physio", findings.eye, zero)
            _write_movements(folder / f"{stem}_recording-eye{number}_physioevents", findings)
        if take[0].epochs:
            _write_events(folder / f"{stem}_events", [one.event for one in take[0].epochs], zero)


def _write_samples(stem: Path, eye: EyeSeries, zero: float) -> None:
    columns = _sample_columns(eye)
    sidecar: dict[str, object] = {
        "SamplingFrequency": round(eye.rate, 4),
        "StartTime": round(float(eye.times[0]) - zero, 6),
        "Columns": list(columns),
        # An `eyetrack` file must say which eye it is, and that is not to be guessed.
        "PhysioType": "eyetrack" if eye.side else "generic",
        "SoftwareVersions": f"iriskit {VERSION}",
    }
    if eye.side:
        sidecar["RecordedEye"] = eye.side
        sidecar["SampleCoordinateSystem"] = "custom"
        sidecar["SampleCoordinateSystemDescription"] = (
            "The camera's: x runs to the right in its image, and y downward. Not calibrated."
        )
        sidecar["PupilFitMethod"] = "ellipse"
    for name, (_, unit, meaning) in columns.items():
        sidecar[name] = {"Description": meaning, "Units": unit}
    write_json(stem.with_suffix(".json"), sidecar)
    cells = (map(_number, values) for values, _, _ in columns.values())
    _write_compressed(stem, zip(*cells, strict=True))


def _sample_columns(eye: EyeSeries) -> dict[str, tuple[Series, str, str]]:
    """Each column's values, unit and meaning."""
    columns = {"timestamp": (eye.times, "s", "The time of the video's frame.")}
    if eye.has_gaze:
        columns["x_coordinate"] = (eye.gaze_x, "deg", "The eye's direction, along the image's x.")
        columns["y_coordinate"] = (eye.gaze_y, "deg", "The eye's direction, along the image's y.")
    else:
        columns["x_coordinate"] = (eye.pupil_x, "pixel", "The pupil's centre, from the left.")
        columns["y_coordinate"] = (eye.pupil_y, "pixel", "The pupil's centre, from the top.")
    size_unit = "mm" if eye.unit == "mm" else "pixel"
    columns["pupil_size"] = (eye.diameter, size_unit, "The pupil's diameter.")
    if not np.isnan(eye.torsion).all():
        columns["torsion"] = (eye.torsion, "deg", "The eye's roll, from +x toward +y.")
    return columns


def _write_movements(stem: Path, findings: Findings) -> None:
    blinks = zip(findings.blink_starts, findings.blink_ends, strict=True)
    spans = [(start, end, "blink") for start, end in blinks]
    spans += [(one.start_s, one.end_s, "saccade") for one in findings.saccades or []]
    if not spans:
        return  # BIDS allows no empty file
    sidecar = {
        "Columns": ["onset", "duration", "trial_type"],
        "Description": "Blinks and saccades, as iriskit found them.",
        "OnsetSource": "timestamp",
    }
    write_json(stem.with_suffix(".json"), sidecar)
    rows = ((_number(start), _number(end - start), kind) for start, end, kind in sorted(spans))
    _write_compressed(stem, rows)


def _write_events(stem: Path, events: Sequence[Event], zero: float) -> None:
    with stem.with_suffix(".tsv").open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["onset", "duration", "trial_type"])
        for event in events:
            label = " ".join((event.trial_type or "").split())  # a tab or a line's end parts cells
            writer.writerow(
                [_number(event.onset - zero), _number(event.duration), as_text(label) or "n/a"]
            )


def _write_compressed(stem: Path, rows: Iterable[Sequence[str]]) -> None:
    """Without a header, as BIDS asks, and without the name and the time that gzip would store."""
    with (
        stem.with_suffix(".tsv.gz").open("wb") as file,
        gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) as compressed,
        io.TextIOWrapper(compressed, encoding="utf-8", newline="") as text,
    ):
        text.writelines("\t".join(row) + "\n" for row in rows)


def _number(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:.6f}"
