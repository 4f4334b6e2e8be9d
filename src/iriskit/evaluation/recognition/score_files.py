"""The scores of all pairs, as text files for PyEER and `bob.measure`.

A line is 1 for a genuine pair or -1 for an impostor pair, a space, and the score. PyEER takes a
file of each kind and reads the last column; `bob.measure` takes both kinds in one file. To both, a
higher score means more alike, so the score is one minus the distance.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from iriskit.batch.layout import free_name
from iriskit.evaluation.recognition.comparisons import Comparisons
from iriskit.geometry.shapes import Floats
from iriskit.io.atomic import replacing
from iriskit.io.names import folded

_DECIMALS = 8  # enough to keep two float32 distances near a threshold apart
_LINES_AT_A_TIME = 100_000  # about a megabyte


def write_score_files(folder: Path, sets: Mapping[str, Comparisons]) -> None:
    """`SET-genuine.txt`, `SET-impostor.txt` and `SET-all.txt` for each set."""
    taken: set[str] = set()
    for name, comparisons in sets.items():
        plain_name = re.sub(r"\W", "_", name)[:100]  # a set may be called anything
        stem = free_name((plain_name,), lambda free: folded(free) in taken)
        taken.add(folded(stem))
        _write_set(folder, stem, comparisons)


def _write_set(folder: Path, stem: str, comparisons: Comparisons) -> None:
    kinds = [("genuine", "1", comparisons.genuine), ("impostor", "-1", comparisons.impostor)]
    with replacing(folder / f"{stem}-all.txt") as all_draft, all_draft.open("wb") as all_file:
        for kind, label, distances in kinds:
            with replacing(folder / f"{stem}-{kind}.txt") as draft, draft.open("wb") as file:
                for lines in _lines(label, distances):
                    file.write(lines)
                    all_file.write(lines)


def _lines(label: str, distances: Floats) -> Iterator[bytes]:
    """Python would take a minute to format the 50 million lines of the largest set."""
    blank_line = np.frombuffer(f"{label} {0:.{_DECIMALS}f}\n".encode(), np.uint8)
    digit_columns = np.flatnonzero(blank_line == ord("0"))
    for start in range(0, len(distances), _LINES_AT_A_TIME):
        scores = 1 - distances[start : start + _LINES_AT_A_TIME].astype(float)
        remaining = np.rint(scores * 10**_DECIMALS).astype(np.uint32)
        lines = np.tile(blank_line, (len(scores), 1))
        for column in reversed(digit_columns):
            remaining, digit = np.divmod(remaining, np.uint32(10))
            lines[:, column] = ord("0") + digit
        yield lines.tobytes()
