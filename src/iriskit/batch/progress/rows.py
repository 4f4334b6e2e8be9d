"""How the progress file stores rows: as compressed JSON, by the columns of `results.csv`."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import astuple
from typing import NamedTuple, Self

from iriskit.batch.progress.database import decoding
from iriskit.geometry.shapes import Ellipse
from iriskit.measurements.rows import Row
from iriskit.measurements.state import outline_in_view, state_with


class PackedRows(NamedTuple):
    """Some of an input's rows, ready to be stored."""

    content: bytes
    eyes: int  # rows with one
    frames: int  # of the video, up to the last of them

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        eyes = sum(row.status == "ok" for row in rows)
        frames = max((row.frame + 1 for row in rows if row.frame is not None), default=0)
        return cls(pack_rows(rows), eyes, frames)


def pack_rows(rows: Iterable[Row]) -> bytes:
    stored = []
    for row in rows:
        cells = row.to_dict()
        if row.thumbnail:
            cells["thumbnail"] = row.thumbnail
        if row.looked_at:
            cells["looked_at"] = astuple(row.looked_at)
        stored.append(cells)
    return zlib.compress(json.dumps(stored).encode(), zlib.Z_BEST_SPEED)


def unpack_rows(packed: bytes, file: str) -> list[Row]:
    """`file` replaces the stored one: a later run may give the same input by another path."""
    rows = []
    with decoding():
        for cells in json.loads(zlib.decompress(packed)):
            cells["file"] = file
            if "looked_at" in cells:
                cells["looked_at"] = Ellipse(*cells["looked_at"])
            row = Row.from_dict(cells)
            rows.append(row if row.state else _with_state(row))
    return rows


def _with_state(row: Row) -> Row:
    """Versions 1 and 2 stored none, and gave a size to every pupil."""
    if row.pupil is None or row.width is None or row.height is None:
        return row if row.frame is None else row._replace(state="lost")
    shape = row.height, row.width
    state = state_with(len(outline_in_view(row.pupil, row.upper_lid, row.lower_lid, shape)))
    if state == "open":
        return row._replace(state=state)
    return row._replace(state=state, pupil_diameter=None, pupil_diameter_mm=None)
