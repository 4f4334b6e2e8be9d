"""`Report`: it takes in every row, keeps a bounded part of them, and writes one page."""

import base64
import functools
import hashlib
import heapq
import math
import random
from collections import Counter
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.masks import COLOURS
from iriskit.measurements.rows import Row
from iriskit.visualization.report.charts import Histogram, Trace
from iriskit.visualization.report.thumbnails import CARD, Thumbnail, mask_paths

if TYPE_CHECKING:
    from jinja2 import Environment

LEAST_SURE, SAMPLED, WITHOUT_EYE = 200, 200, 60  # thumbnails
MOST_FAILURES, MOST_TRACES = 1000, 24
_LONGEST_TEXT = 300
Shape = TypeVar("Shape", Ellipse, Parabola)


class _Lowest:
    """The items with the lowest keys."""

    def __init__(self, room: int) -> None:
        self._room, self._heap = room, list[tuple[float, int, Any]]()

    def add(self, key: float, number: int, item: Any) -> None:
        is_full = len(self._heap) == self._room
        (heapq.heappushpop if is_full else heapq.heappush)(self._heap, (-key, -number, item))

    def items(self) -> dict[int, Any]:
        return {-number: item for _, number, item in sorted(self._heap, reverse=True)}


class Report:
    """`add` each row of a file, and then call `end_file`."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.files: Counter[str] = Counter()  # by status
        self.totals: Counter[str] = Counter()  # of rows, eyes, videos, frames and blinks
        self._settings, self._chance = settings, random.Random(0)
        self._least_sure, self._sampled = _Lowest(LEAST_SURE), _Lowest(LEAST_SURE + SAMPLED)
        self._without_eye = _Lowest(WITHOUT_EYE)
        self._histograms = {
            "confidence": Histogram("confidence", 0.002),
            "limbus_radius": Histogram("iris radius (pixels)", 0.5),
            "pupil_diameter_mm": Histogram("pupil diameter (mm)", 0.02),
            "openness": Histogram("openness", 0.01),
        }
        if settings.get("mm_per_pixel"):
            self._histograms["pupil_diameter_mm"].grain = settings["mm_per_pixel"] / 10
        self._failures: dict[str, list[tuple[str, str]]] = {"unreadable": [], "no_eye": []}
        self._traces: list[tuple[str, Trace]] = []
        self._trace: Trace | None = None
        self._message: str | None = None

    def add(self, row: Row, thumbnail: Thumbnail | None) -> None:
        self.totals["rows"] += 1
        number, self._message = self.totals["rows"], row["message"]
        if row["frame"] is not None:
            self._trace = self._trace or Trace(row)
            self._trace.add(row)
        if row["status"] == "ok":
            self.totals["eyes"] += 1
            for column, histogram in self._histograms.items():
                histogram.add(min(row[column], 0.999) if column == "openness" else row[column])
        if thumbnail and row["status"] == "ok":
            self._least_sure.add(row["confidence"], number, (row, thumbnail))
            self._sampled.add(self._chance.random(), number, (row, thumbnail))
        elif thumbnail:
            self._without_eye.add(self._chance.random(), number, (row, thumbnail))

    def end_file(self, file: str, status: str) -> str | None:
        """Returns the plot of a video's trace, as SVG."""
        self.files[status] += 1
        if status != "ok" and len(self._failures[status]) < MOST_FAILURES // 2:
            reason = (self._message or "No frame shows an open eye.").replace(file, "this file", 1)
            self._failures[status].append((file, reason[:1].upper() + reason[1:]))
        trace, self._trace = self._trace, None
        if trace is None:
            return None
        self.totals.update(videos=1, frames=trace.frames, blinks=trace.blinks)
        if len(self._traces) < MOST_TRACES:
            self._traces.append((file, trace))
        return _environment().get_template("trace.svg").render(trace.layout())

    def html(self) -> str:
        environment, least = _environment(), self._least_sure.items()
        rest = [item for item in self._sampled.items().items() if item[0] not in least][:SAMPLED]
        groups = {"least": least, "sample": dict(rest), "none": self._without_eye.items()}
        cards = [
            _card(n, name, *item) for name, found in groups.items() for n, item in found.items()
        ]
        script = environment.get_template("report.js").render()
        return environment.get_template("report.html").render(
            files=self.files,
            totals=self.totals,
            settings=self._settings,
            histograms=[chart.layout() for chart in self._histograms.values() if chart.counts],
            failures=self._failures,
            traces=self._traces,
            cards=sorted(cards, key=lambda card: card["row"]["confidence"] or 2),
            groups={name: len(found) for name, found in groups.items()},
            colours=COLOURS,
            size=CARD,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def _card(number: int, group: str, row: Row, thumbnail: Thumbnail) -> dict[str, Any]:
    card = {"number": number, "group": group, "row": row, "picture": thumbnail["picture"]}
    if row["status"] != "ok":
        return card
    matrix, limbus = np.array(thumbnail["matrix"]), _shape(Ellipse, row, "limbus")
    ellipses = {
        name: _shape(Ellipse, row, name).transformed(matrix) for name in ("limbus", "pupil")
    }
    lids = [
        _shape(Parabola, row, name).over(limbus, 12) @ matrix[:, :2].T + matrix[:, 2]
        for name in ("upper_lid", "lower_lid")
        if row[f"{name}_x"] is not None
    ]
    lines = "".join("M" + " ".join(map(str, lid.round(1).ravel().tolist())) for lid in lids)
    return card | {"masks": mask_paths(thumbnail), "ellipses": ellipses, "lids": lines}


def _shape(kind: type[Shape], row: Row, name: str) -> Shape:
    return kind(*(row[f"{name}_{part.name}"] for part in fields(kind)))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:60]}…{text[61 - _LONGEST_TEXT :]}"


@functools.cache
def _environment() -> "Environment":
    import jinja2  # only a run that writes a report needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("iriskit.visualization.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "degrees": math.degrees, "short": _shortened}
    return environment
