"""Figures for each folder of a run, in bounded memory."""

import itertools
import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from iriskit.measurements.rows import Row, Status
from iriskit.visualization.report.measure import Measure

_Parts: TypeAlias = tuple[str, ...]  # of a folder's path

_MOST_FOLDERS = 3000  # rows of the table; beyond, the deepest folders count toward their parents


@dataclass
class Figures:
    """Of some files. The measures are those of stills, which a video's frames would outnumber."""

    files: Counter[Status] = field(default_factory=Counter)
    confidence: Measure = field(default_factory=Measure)
    iris_radius: Measure = field(default_factory=Measure)
    pupil_diameter_mm: Measure = field(default_factory=Measure)

    def add(self, eye: Row) -> None:
        self.confidence.add(eye.confidence)
        self.iris_radius.add(eye.limbus.radius if eye.limbus else None)
        self.pupil_diameter_mm.add(eye.pupil_diameter_mm)

    def merge(self, other: "Figures") -> None:
        self.files.update(other.files)
        self.confidence.merge(other.confidence)
        self.iris_radius.merge(other.iris_radius)
        self.pupil_diameter_mm.merge(other.pupil_diameter_mm)


class Folder(NamedTuple):
    path: str  # with a separator at its end; empty for the working folder
    name: str  # that, below the folder that all share
    figures: Figures


class Folders:
    """`add_eye` each eye of a still, and then call `end_file`."""

    def __init__(self) -> None:
        self.most_parts: int | None = None  # of a path, once there have been too many folders
        self._figures: defaultdict[_Parts, Figures] = defaultdict(Figures)
        self._eyes: list[Row] = []

    def add_eye(self, row: Row) -> None:
        self._eyes.append(row)

    def end_file(self, file: str, status: Status) -> None:
        *parts, _ = file.split(os.sep)  # noqa: PTH206, since a Path for each file takes too long
        figures = self._figures[tuple(parts[: self.most_parts])]
        figures.files[status] += 1
        for eye in self._eyes:
            figures.add(eye)
        self._eyes.clear()
        while len(self._figures) > _MOST_FOLDERS:
            self._merge_deepest()

    def table(self) -> list[Folder]:
        shared = _shared_parts(list(self._figures))
        folders = []
        for parts, figures in self._figures.items():
            name = _joined(parts[shared:]).removesuffix(os.sep) or os.curdir
            folders.append(Folder(_joined(parts), name, figures))
        return folders

    def _merge_deepest(self) -> None:
        self.most_parts = max(map(len, self._figures)) - 1
        merged: defaultdict[_Parts, Figures] = defaultdict(Figures)
        for parts, figures in self._figures.items():
            merged[parts[: self.most_parts]].merge(figures)
        self._figures = merged


def _joined(parts: _Parts) -> str:
    return "".join(part + os.sep for part in parts)


def _shared_parts(paths: list[_Parts]) -> int:
    """How many parts all paths begin with."""
    levels = zip(*paths, strict=False)
    return len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
