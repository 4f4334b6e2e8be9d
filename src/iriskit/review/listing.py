"""Sort and filter the list of pictures."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import normalize

from iriskit.io.names import folded
from iriskit.review.catalogue import VIDEO, Catalogue, Entry

UNDECIDED = "undecided"
MARKED = "marked"  # a video with any decision or span
SORTS = ("least_sure", "most_sure", "name", "folder", "status", "decision")

_DECISIONS = (UNDECIDED, "corrected", "rejected", "accepted", MARKED)  # in the order of sorting
# In place of a confidence. A miss is the least sure result of all; the others go last.
_SURENESS = {"no_eye": 0.0, VIDEO: 2.0, "unreadable": 3.0}
_ACCENTS = re.compile("[\u0300-\u036f]")  # Unicode's combining diacritical marks
_PAGE = 100  # entries
_MOST_FOLDERS = 500  # that are offered. Any other is found as a part of a name.


@dataclass(frozen=True)
class Query:
    """An empty field filters nothing."""

    sort: str = SORTS[0]
    status: str = ""
    decision: str = ""
    folder: str = ""  # with those below it
    name: str = ""  # any part of the path
    below: float | None = None  # confidence
    after: int = -1  # the `rank` of the last entry so far. Deciding shifts no later one past it.


class Listing:
    def __init__(self, catalogue: Catalogue) -> None:
        self._entries = list(catalogue.entries.values())
        self._orders: dict[str, list[int]] = {}

    def page(self, query: Query, decisions: Mapping[tuple[str, int], str]) -> dict[str, Any]:
        """The next entries that fit. `decisions` are by file and place."""
        decided = {
            self._indices[key]: one for key, one in decisions.items() if key in self._indices
        }
        ranked = list(enumerate(self._order(query.sort)))
        for fits in self._filters(query, decided):
            ranked = [pair for pair in ranked if fits(pair[1])]
        if query.sort == "decision":
            step = len(self._entries)
            groups = {index: _DECISIONS.index(one) for index, one in decided.items()}
            ranked = sorted((rank + step * groups.get(index, 0), index) for rank, index in ranked)
        following = [pair for pair in ranked if pair[0] > query.after]
        return {
            "entries": [
                _described(self._entries[index], decided.get(index, UNDECIDED), rank)
                for rank, index in following[:_PAGE]
            ],
            "has_more": len(following) > _PAGE,
            "fitting": len(ranked),
            "total": len(self._entries),
            "decided": len(decided),
        }

    @cached_property
    def folders(self) -> list[str]:
        """The fullest ones."""
        counts = Counter(_folder_of(entry) for entry in self._entries)
        return sorted(folder for folder, _ in counts.most_common(_MOST_FOLDERS) if folder)

    @cached_property
    def _indices(self) -> dict[tuple[str, int], int]:
        return {(entry.file, entry.place): index for index, entry in enumerate(self._entries)}

    @cached_property
    def _folded_paths(self) -> list[str]:
        return [_searchable(entry.file) for entry in self._entries]

    def _order(self, sort: str) -> list[int]:
        if sort not in self._orders:
            keys = [_SORT_KEYS[sort](entry) for entry in self._entries]
            self._orders[sort] = sorted(range(len(keys)), key=keys.__getitem__)
        return self._orders[sort]

    def _filters(self, query: Query, decided: Mapping[int, str]) -> list[Callable[[int], bool]]:
        entries = self._entries
        filters: list[Callable[[int], bool]] = []
        if query.status:
            filters.append(lambda index: entries[index].status == query.status)
        if query.decision:
            filters.append(lambda index: decided.get(index, UNDECIDED) == query.decision)
        if query.folder:
            starts = f"{query.folder}/", f"{query.folder}\\"
            filters.append(lambda index: entries[index].file.startswith(starts))
        if part := _searchable(query.name):
            filters.append(lambda index: part in self._folded_paths[index])
        if (below := query.below) is not None:
            filters.append(lambda index: _sureness(entries[index]) < below)
        return filters


def _sureness(entry: Entry) -> float:
    return _SURENESS.get(entry.status, 0.0) if entry.confidence is None else entry.confidence


def _searchable(path: str) -> str:
    """As in the report's search, accents and spaces make no difference."""
    plain = path.lower() if path.isascii() else _ACCENTS.sub("", normalize("NFD", folded(path)))
    return "".join(plain.split()).replace("\\", "/")


def _folder_of(entry: Entry) -> str:
    last_slash = max(entry.file.rfind("/"), entry.file.rfind("\\"), 0)
    return entry.file[:last_slash]


_SORT_KEYS: dict[str, Callable[[Entry], Any]] = {
    "least_sure": _sureness,
    "most_sure": lambda entry: -(entry.confidence or 0),
    "name": lambda entry: _searchable(entry.file).rpartition("/")[2],
    "folder": lambda entry: (_searchable(_folder_of(entry)), _searchable(entry.file)),
    "status": lambda entry: (entry.status, _sureness(entry)),
    "decision": _sureness,
}


def _described(entry: Entry, decision: str, rank: int) -> dict[str, Any]:
    return {
        "file": entry.file,
        "place": entry.place,
        "status": entry.status,
        "confidence": entry.confidence,
        "decision": decision,
        "rank": rank,
    }
