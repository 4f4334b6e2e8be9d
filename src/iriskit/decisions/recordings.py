"""What decisions mean for the rows of a video."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from iriskit.decisions.decision import Decision, Span, kinds_by_frame
from iriskit.decisions.drawing import DrawnEye
from iriskit.geometry.shapes import Ellipse
from iriskit.measurements.cells import number_of, numbers_of
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import SHAPE_COLUMNS, eye_row

Cells: TypeAlias = Mapping[str, str]  # a row of `results.csv`

_GAZE = ("gaze_x_degrees", "gaze_y_degrees", "torsion_degrees")
_MEASURED = (
    *itertools.chain.from_iterable(SHAPE_COLUMNS.values()),
    *("pupil_diameter", "pupil_diameter_mm", "openness", *_GAZE),
)
_NOTHING = dict.fromkeys(_MEASURED, "") | {"status": "no_eye"}
_LOST = _NOTHING | {"state": "lost", "blink": "0"}
_SAME_PUPIL = 0.01  # pixels; the table rounds to seven digits
# Iris radii. An eye that is drawn farther than this from where one was last seen is another.
_OTHER_EYE_DISTANCE = 4


class ReviewedRecording:
    """Give it a video's frames in their order."""

    def __init__(self, decisions: Mapping[int, Decision], spans: Sequence[Span]) -> None:
        self._decisions = decisions
        self._kinds = kinds_by_frame(spans)
        self._last_seen: dict[str, Cells] = {}  # by the eye's number

    def rows_of(self, frame: int, rows: list[Cells]) -> list[Cells]:
        """A frame's rows as a person left them. A span counts over a frame's own decision."""
        self._note_seen(rows)
        if decision := self._decisions.get(frame):
            rows = list(self._decided(rows, decision))
            self._note_seen(rows)
        match self._kinds.get(frame):
            case "bad":
                return [{**row, **_LOST} for row in rows]
            case "blink":
                return [{**row, **_NOTHING, "state": "closed", "blink": "1"} for row in rows]
            case "no_blink":
                return [{**row, "blink": "0"} for row in rows]
        return rows

    def _note_seen(self, rows: list[Cells]) -> None:
        for row in rows:
            if row.get("pupil_x") or row.get("limbus_x"):
                self._last_seen[row["eye"]] = row

    def _decided(self, rows: list[Cells], decision: Decision) -> Iterator[Cells]:
        eyes = () if decision.is_rejected else decision.eyes
        numbered = {row["eye"]: row for row in rows if row["eye"]}
        by_number = self._numbered(eyes, list(numbered))
        for number, eye in by_number.items():
            blank = {**rows[0], **_LOST, "eye": number, "side": "", "mm_per_pixel": ""}
            yield self._row_of(eye, decision.shape, numbered.get(number, blank))
        for row in rows:
            if row["eye"] in by_number or (by_number and not row["eye"]):
                continue
            # The model may see nothing in a blink, so accepting its frame does not deny the blink.
            keeps_blink = decision.verdict == "accepted" and row.get("status") != "ok"
            yield row if keeps_blink else {**row, **_LOST}

    def _numbered(self, eyes: Sequence[DrawnEye], present: list[str]) -> dict[str, DrawnEye]:
        """Each eye under the number that this run gives to the eye at its place."""
        places = {number: numbers_of(row).place for number, row in self._last_seen.items()}
        pairs = [
            (math.dist(eye.place.centre, place.centre) / _size(eye.place, place), index, number)
            for index, eye in enumerate(eyes)
            for number, place in places.items()
            if eye.place and place
        ]
        numbers: dict[int, str] = {}
        is_the_only_one = len(eyes) == len(present) == 1  # however far off the model was
        if is_the_only_one:
            numbers[0] = present[0]
        for distance, index, number in sorted(pairs):
            is_free = index not in numbers and number not in numbers.values()
            if is_free and distance < _OTHER_EYE_DISTANCE:
                numbers[index] = number
        for index in sorted(range(len(eyes)), key=lambda index: eyes[index].place is None):
            if index in numbers:
                continue
            candidates = itertools.chain(present, map(str, itertools.count()))
            number = next(one for one in candidates if one not in numbers.values())
            # A shut eye without a place, for which no number is left, was drawn anew.
            if eyes[index].place or number in present or not numbers:
                numbers[index] = number
        return {number: eyes[index] for index, number in numbers.items()}

    def _row_of(self, eye: DrawnEye, shape: tuple[int, int], row: Cells) -> Cells:
        if eye.is_shut:
            return {**row, **_NOTHING, "state": "closed"}
        model = numbers_of(row)
        has_same_pupil = _is_same(eye.pupil, model.pupil)
        if has_same_pupil and not eye.is_edited:
            return row
        measured = eye_row(None, 0, eye.to_eye(shape), Scale())
        # A scale from this frame's limbus alone would make the millimetres leap.
        scale = model.mm_per_pixel or self._last_scale(row["eye"])
        if has_same_pupil and model.pupil_diameter_mm and model.pupil_diameter:
            scale = model.pupil_diameter_mm / model.pupil_diameter  # with its correction for gaze
        diameter = measured.pupil_diameter
        values = measured._replace(pupil_diameter_mm=diameter and scale and diameter * scale)
        cells = values.to_dict()
        changes = {
            column: "" if cells[column] is None else str(cells[column])
            for column in (*_MEASURED, "status", "state")
            if not (has_same_pupil and column in _GAZE)
        }
        if eye.is_edited and measured.state == "open":
            changes["blink"] = "0"
        return {**row, "mm_per_pixel": str(scale or ""), **changes}

    def _last_scale(self, number: str) -> float | None:
        return number_of(self._last_seen.get(number, {}).get("mm_per_pixel", ""))


def _size(one: Ellipse, other: Ellipse) -> float:
    return max(one.radius, other.radius)


def _is_same(one: Ellipse | None, other: Ellipse | None) -> bool:
    if one is None or other is None:
        return one is other
    misses = math.dist(one.centre, other.centre), abs(one.a - other.a), abs(one.b - other.b)
    return max(misses) < _SAME_PUPIL
