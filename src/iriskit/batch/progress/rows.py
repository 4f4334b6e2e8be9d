"""How the progress file stores rows: as compressed JSON, by the columns of `results.csv`."""

import json
import zlib
from collections.abc import Iterable

from iriskit.batch.progress.database import decoding
from iriskit.measurements.rows import Row


def pack_rows(rows: Iterable[Row]) -> bytes:
    stored = []
    for row in rows:
        cells = row.to_dict()
        if row.thumbnail:
            cells["thumbnail"] = row.thumbnail
        stored.append(cells)
    return zlib.compress(json.dumps(stored).encode(), zlib.Z_BEST_SPEED)


def unpack_rows(packed: bytes, file: str) -> list[Row]:
    """`file` replaces the stored one: a later run may give the same input by another path."""
    rows = []
    with decoding():
        for cells in json.loads(zlib.decompress(packed)):
            cells["file"] = file
            rows.append(Row.from_dict(cells))
    return rows
