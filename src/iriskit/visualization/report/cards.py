"""The report's cards: which rows get one, and what is drawn over their thumbnails."""

import heapq
import random
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.measurements.rows import Row
from iriskit.visualization.report.thumbnails import iris_on_card, is_levelled, mask_paths

# Of the stills: the least sure, a sample of the rest, and those without an open eye. Then frames.
Group: TypeAlias = Literal["least", "sample", "none", "video"]

_LID_POINTS = 12  # enough for a smooth curve on a card
_AFTER_EVERY_EYE = 2  # sorts after any confidence


class Drawing(NamedTuple):
    """An eye in the card's coordinates. The strings are SVG path data."""

    masks: dict[str, str]
    ellipses: dict[str, Ellipse]
    lids: str


class Card(NamedTuple):
    number: int  # of its row, from 1
    group: Group
    row: Row
    drawing: Drawing | None  # None without an eye

    @property
    def is_levelled(self) -> bool:
        return self.row.thumbnail is not None and is_levelled(self.row.thumbnail)


class CardPicker:
    """Keeps a bounded choice of the rows that it is offered."""

    def __init__(self) -> None:
        # Apart, or one long video would leave no room for stills. The numbers bound the page.
        self._stills = _Choice(least_sure=200, sampled=200, without_eye=60)
        self._frames = _Choice(least_sure=50, sampled=50, without_eye=20)

    def offer(self, number: int, row: Row) -> None:
        """The row must have a thumbnail."""
        choice = self._stills if row.frame is None else self._frames
        choice.offer(number, row)

    def cards(self) -> list[Card]:
        """From the least sure to the surest, and then those without an eye."""
        frames = [card._replace(group="video") for card in self._frames.cards()]
        return sorted(self._stills.cards() + frames, key=_rank)


class _Choice:
    """So many of the least sure rows, of the other eyes, and of the rows without one."""

    def __init__(self, *, least_sure: int, sampled: int, without_eye: int) -> None:
        self._random = random.Random(0)
        self._sample_size = sampled
        self._least_sure = _LowestRows(least_sure)
        # The rows with the lowest random keys are a fair sample. The least sure may be among them.
        self._sampled = _LowestRows(least_sure + sampled)
        self._without_eye = _LowestRows(without_eye)

    def offer(self, number: int, row: Row) -> None:
        if row.status != "ok" or row.confidence is None:
            self._without_eye.add(self._random.random(), number, row)
        else:
            self._least_sure.add(row.confidence, number, row)
            self._sampled.add(self._random.random(), number, row)

    def cards(self) -> list[Card]:
        least_sure = self._least_sure.by_number()
        sampled = self._sampled.by_number()
        others = [number for number in sampled if number not in least_sure]
        groups: dict[Group, dict[int, Row]] = {
            "least": least_sure,
            "sample": {number: sampled[number] for number in others[: self._sample_size]},
            "none": self._without_eye.by_number(),
        }
        cards = []
        for group, rows in groups.items():
            cards += [Card(number, group, row, _drawing(row)) for number, row in rows.items()]
        return cards


class _LowestRows:
    """The rows with the lowest keys. Of two with one key, the earlier counts as lower."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._heap: list[tuple[float, int, Row]] = []  # negated, since heapq drops the lowest

    def add(self, key: float, number: int, row: Row) -> None:
        entry = (-key, -number, row)
        if len(self._heap) < self._capacity:
            heapq.heappush(self._heap, entry)
        else:
            heapq.heappushpop(self._heap, entry)

    def by_number(self) -> dict[int, Row]:
        """From the lowest key up."""
        return {-negated: row for _, negated, row in sorted(self._heap, reverse=True)}


def _rank(card: Card) -> float:
    confidence = card.row.confidence
    return _AFTER_EVERY_EYE if confidence is None or card.row.status != "ok" else confidence


def _drawing(row: Row) -> Drawing | None:
    if not (row.thumbnail and "matrix" in row.thumbnail):
        return None
    to_card = np.array(row.thumbnail["matrix"])
    parts = {"limbus": row.limbus, "pupil": row.pupil}
    ellipses = {name: part.transformed(to_card) for name, part in parts.items() if part}
    lids = ""
    for lid in (row.upper_lid, row.lower_lid):
        if lid:
            points = lid.over(iris_on_card().to_full_size(to_card), _LID_POINTS)
            lids += _polyline(points @ to_card[:, :2].T + to_card[:, 2])
    return Drawing(mask_paths(row.thumbnail), ellipses, lids)


def _polyline(points: Floats) -> str:
    coordinates = points.round(1).ravel().tolist()
    return "M" + " ".join(map(str, coordinates))
