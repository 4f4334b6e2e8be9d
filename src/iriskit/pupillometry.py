"""Millimetres, eye openness, and what takes several frames to tell: blinks, and which eye it is."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from iriskit.eye import Eye

IRIS_MM = 11.7  # from white to white, with a spread of 0.4 (Rüfer, Schröder and Erb, 2005)
LONGEST_BLINK = 1.0  # seconds
_UNTIMED_RATE = 30  # frames a second, to tell blinks by where there are no timestamps
_APART = 4  # iris radii; a lone eye that shows so far from where it was is the other one
_SHUT = 0.6  # of an eye's usual openness
_MEMORY = 20  # frames, over which that is averaged

_Row = dict[str, Any]


@dataclass(frozen=True)
class Scale:
    """Millimetres from a measured scale, or else from the iris's diameter."""

    mm_per_pixel: float | None = None
    iris_mm: float | None = None

    def __post_init__(self) -> None:
        if self.mm_per_pixel is not None and self.iris_mm is not None:
            raise ValueError("Give the millimetres to a pixel or the iris's diameter, not both.")
        require_positive("The millimetres to a pixel", self.mm_per_pixel)
        require_positive("The iris's diameter", self.iris_mm)

    @property
    def assumed_iris_mm(self) -> float | None:
        return None if self.mm_per_pixel else self.iris_mm or IRIS_MM

    def diameters(self, eye: Eye) -> dict[str, float | None]:
        """The pupil's columns. They use the long axes, which a sideways gaze does not shorten."""
        scale = self.mm_per_pixel or (self.iris_mm or IRIS_MM) / (2 * eye.limbus.a)
        return {
            "pupil_diameter": 2 * eye.pupil.a,
            "pupil_diameter_mm": 2 * eye.pupil.a * scale,
            "mm_per_pixel": scale,
            "assumed_iris_mm": self.assumed_iris_mm,
        }


def require_positive(what: str, value: float | None) -> None:
    if value is not None and not 1e-9 < value < 1e9:
        raise ValueError(f"{what} must be a number above zero, not {value}.")


def openness(eye: Eye) -> float:
    """The share of the iris's height that shows between the lids."""
    (x, y), radius = np.array(eye.limbus.centre), eye.limbus.radius
    shown = sum(
        min(side * float(lid.below(x, y)) / radius, 1) if lid else 1
        for lid, side in ((eye.upper_lid, 1), (eye.lower_lid, -1))
    )
    return max(shown / 2, 0.0)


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
