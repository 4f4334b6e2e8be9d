"""`read_samples`: the one place where an analysis reads the rows of `segment` or `track`."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from iriskit.analysis.cells import Cells, Origin, TableSource, number_in, numbered_rows, text_in
from iriskit.analysis.reviewed import with_decisions
from iriskit.batch import layout
from iriskit.errors import InvalidFile

_NEEDED = ("frame", "time_s", "eye", "pupil_diameter", "blink")  # since version 2 of results.csv
SIDE_SIGNS = {"left": -1.0, "right": 1.0}


class Sample(NamedTuple):
    """One eye in one frame. All are floats, with NaN for empty, so that an array can hold them."""

    line: float  # in the table, for messages
    frame: float
    time_s: float
    eye: float
    side: float  # one of `SIDE_SIGNS`, or 0
    blink: float  # 0 or 1
    closed: float  # 0 or 1
    diameter_px: float
    diameter_mm: float
    pupil_x: float
    pupil_y: float
    gaze_x: float
    gaze_y: float
    torsion: float


def read_samples(results: TableSource) -> tuple[Origin, Iterator[tuple[str | None, Sample]]]:
    """Each sample after the name of its file. Still images are passed over.

    The decisions of `iriskit review` beside a table are applied to its rows.
    """
    if isinstance(results, str | os.PathLike) and Path(results).is_dir():
        results = Path(results, layout.RESULTS)
    origin, rows = numbered_rows(results, "file", "results")

    def samples() -> Iterator[tuple[str | None, Sample]]:
        for line, cells in with_decisions(results, _with_needed_columns(rows, origin), origin):
            try:
                sample = _sample(line, cells)
            except InvalidFile as error:
                raise InvalidFile(f"{origin.at(line)}: {error}") from None
            if not math.isnan(sample.frame):
                yield text_in(cells, "file"), sample

    return origin, samples()


def _with_needed_columns(
    rows: Iterator[tuple[int, Cells]], origin: Origin
) -> Iterator[tuple[int, Cells]]:
    for count, (line, cells) in enumerate(rows):
        if count == 0:
            _require_columns(cells, origin)
        yield line, cells


def _require_columns(cells: Cells, origin: Origin) -> None:
    missing = [column for column in _NEEDED if column not in cells]
    if missing:
        raise InvalidFile(
            f"{origin.name} lacks the columns {', '.join(missing)}: they were deleted, or it is "
            "from a release that read no video. Run `iriskit segment` on the recordings again."
        )


def _sample(line: int, cells: Cells) -> Sample:
    return Sample(
        line=line,
        frame=number_in(cells, "frame"),
        time_s=number_in(cells, "time_s"),
        eye=number_in(cells, "eye"),
        side=SIDE_SIGNS.get(str(cells.get("side")).lower(), 0.0),
        blink=number_in(cells, "blink") == 1,
        closed=str(cells.get("state")).lower() == "closed",
        diameter_px=number_in(cells, "pupil_diameter"),
        diameter_mm=number_in(cells, "pupil_diameter_mm"),
        pupil_x=number_in(cells, "pupil_x"),
        pupil_y=number_in(cells, "pupil_y"),
        gaze_x=number_in(cells, "gaze_x_degrees"),
        gaze_y=number_in(cells, "gaze_y_degrees"),
        torsion=number_in(cells, "torsion_degrees"),
    )
