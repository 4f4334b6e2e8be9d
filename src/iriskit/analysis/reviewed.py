"""Let the decisions of `iriskit review` change the rows that an analysis reads."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from iriskit.analysis.cells import Cells, Origin, TableSource
from iriskit.batch.reviewed import Reviewed, read_reviewed
from iriskit.decisions.recordings import ReviewedRecording
from iriskit.errors import InvalidFile
from iriskit.measurements.cells import number_of


def with_decisions(
    results: TableSource, rows: Iterator[tuple[int, Cells]], origin: Origin
) -> Iterator[tuple[int, Cells]]:
    """A table's rows, each after its line. Rows from Python have no decisions."""
    reviewed = _review_of(results)
    if not reviewed or not reviewed.contents:
        return rows
    return _changed_rows(rows, reviewed, origin)


def notes_on_review(results: TableSource) -> list[str]:
    reviewed = _review_of(results)
    if not reviewed:
        return []
    videos = {source.content for source in reviewed.store.inputs() if source.is_video}
    files = sorted(file for file, content in reviewed.contents.items() if content in videos)
    used = files and f"{', '.join(files)}: the decisions in {reviewed.store.path} were applied."
    return [note for note in (used, reviewed.note) if note]


def _review_of(results: TableSource) -> Reviewed | None:
    if not isinstance(results, str | os.PathLike):
        return None
    path = Path(results)
    return read_reviewed(path if path.is_dir() else path.parent)


def _changed_rows(
    rows: Iterator[tuple[int, Cells]], reviewed: Reviewed, origin: Origin
) -> Iterator[tuple[int, Cells]]:
    recordings: dict[str, ReviewedRecording] = {}
    last_frames: dict[str, float] = {}
    by_frame = itertools.groupby(rows, lambda row: (row[1]["file"], number_of(row[1]["frame"])))
    for (file, frame), group in by_frame:
        content = reviewed.contents.get(file)
        if content is None or frame is None:
            yield from group
            continue
        lines, cells = zip(*group, strict=True)
        if frame <= last_frames.get(file, -1):  # which eye is which is told from frame to frame
            raise InvalidFile(
                f"{origin.at(lines[0])}: the frames of {file} are out of order, so its decisions "
                "cannot be applied. Sort the table by file and frame."
            )
        last_frames[file] = frame
        if file not in recordings:
            store = reviewed.store
            recordings[file] = ReviewedRecording(store.decisions(content), store.spans(content))
        changed = recordings[file].rows_of(int(frame), list(cells))
        yield from zip(itertools.chain(lines, itertools.repeat(lines[-1])), changed, strict=False)
