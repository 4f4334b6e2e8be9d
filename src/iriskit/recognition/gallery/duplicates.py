"""Find the eyes that a gallery holds under two names."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.parallel.threads import map_in_threads
from iriskit.recognition import matching
from iriskit.recognition.gallery.loaded import Loaded
from iriskit.recognition.gallery.names import name_of
from iriskit.recognition.matching import Match, Packed

Duplicate = tuple[str, str, Match]
Progress = Callable[[int, int], object]  # is given the pairs that are done, and their total
Places = NDArray[np.intp]
Hits = NDArray[np.void]  # of the type `_HIT`

# Pairs of names that are listed, besides each name's nearest. It takes one eye under 448 names to
# pass it, and the pairs of thousands of such names would fill the memory.
MOST_PAIRS = 100_000
_TILE = 2048  # templates, of which a scan reads 2 MB; by trial, as quick as any size
_PROBES_IN_JOB = 64  # a job then takes well under a second, which is how long Ctrl-C waits
_HIT = np.dtype([("distance", np.float32), ("probe", np.intp), ("other", np.intp)])


class Duplicates(NamedTuple):
    pairs: list[Duplicate]
    is_complete: bool  # or else there are more than `MOST_PAIRS`


class _Job(NamedTuple):
    """Some probes against one tile of the gallery."""

    tile: Packed
    start: int  # the place of the tile's first template
    order: Places  # of the tile's templates, such that a probe meets only the first so many
    probes: Places
    counts: Places  # how many each probe meets


def find_duplicates(
    loaded: Loaded, chosen: list[int], threshold: float, progress: Progress | None
) -> Duplicates:
    """The pairs of names with templates that match, of which one is at a `chosen` place."""
    among_chosen = len(chosen) * (len(chosen) - 1) // 2
    total = among_chosen + len(chosen) * (len(loaded) - len(chosen))
    done = 0
    nearest = _NearestPairs(loaded)
    jobs = _jobs(loaded, np.array(chosen, np.intp))
    for compared, hits in map_in_threads(partial(_compare, loaded, threshold), jobs):
        nearest.add(hits)
        done += compared
        if progress is not None:
            progress(done, total)
    pairs = [_duplicate(loaded, hit["probe"], hit["other"], threshold) for hit in nearest.hits()]
    return Duplicates(pairs, nearest.is_complete)


def _jobs(loaded: Loaded, chosen: Places) -> Iterator[_Job]:
    """Each pair once: a chosen template meets all that are not chosen, and the later chosen."""
    is_chosen = np.zeros(len(loaded), bool)
    is_chosen[chosen] = True
    for start, tile in _tiles(loaded):
        chosen_here = np.flatnonzero(is_chosen[start : start + len(tile)])
        others_here = np.flatnonzero(~is_chosen[start : start + len(tile)])
        order = np.concatenate([others_here, chosen_here[::-1]])
        counts = len(tile) - np.searchsorted(start + chosen_here, chosen, side="right")
        with_work = np.count_nonzero(counts)  # the counts only fall
        for first in range(0, with_work, _PROBES_IN_JOB):
            batch = slice(first, min(first + _PROBES_IN_JOB, with_work))
            yield _Job(tile, start, order, chosen[batch], counts[batch])


def _tiles(loaded: Loaded) -> Iterator[tuple[int, Packed]]:
    """Runs of templates, each with the place of its first."""
    for number, block in enumerate(loaded.blocks):
        for index in range(0, len(block.bits), _TILE):
            yield number * matching.BLOCK + index, block.bits[index : index + _TILE]


def _compare(loaded: Loaded, threshold: float, job: _Job) -> tuple[int, Hits]:
    """How many pairs a job has, and those that match."""
    tile = job.tile[job.order]
    table = np.ones((len(job.probes), len(tile)), np.float32)
    for row, (place, count) in enumerate(zip(job.probes, job.counts, strict=True)):
        own_row = table[row : row + 1, :count]
        probe = loaded.template_at(place)
        matching.scan([probe], [tile[:count]], own_row, threads=1, limit=threshold)
    rows, columns = np.nonzero(table <= threshold)
    hits = np.empty(len(rows), _HIT)
    hits["distance"] = table[rows, columns]
    hits["probe"] = job.probes[rows]
    hits["other"] = job.start + job.order[columns]
    return int(job.counts.sum()), hits


def _duplicate(loaded: Loaded, place: int, other_place: int, threshold: float) -> Duplicate:
    name = name_of(loaded.key_at(place))
    other_name = name_of(loaded.key_at(other_place))
    other_bits = loaded.template_at(other_place).bits
    match = matching.match_with(loaded.template_at(place), other_bits, threshold, other_name)
    return name, other_name, match


class _NearestPairs:
    """Keeps the best hit of each pair of names, in memory that does not grow with the hits."""

    def __init__(self, loaded: Loaded) -> None:
        self.is_complete = True
        numbers: dict[bytes, int] = {}
        people = (numbers.setdefault(key, len(numbers)) for key in loaded.all_keys())
        self._person_at = np.fromiter(people, np.int64, len(loaded))
        self._kept = np.empty(0, _HIT)
        self._waiting: list[Hits] = []
        self._waiting_count = 0

    def add(self, hits: Hits) -> None:
        hits = hits[self._person_at[hits["probe"]] != self._person_at[hits["other"]]]
        if len(hits):
            self._waiting.append(hits)
            self._waiting_count += len(hits)
        if self._waiting_count > max(MOST_PAIRS, len(self._kept)):
            self._merge()

    def hits(self) -> Hits:
        """Best first."""
        self._merge()
        return self._kept

    def _merge(self) -> None:
        hits = np.concatenate([self._kept, *self._waiting])
        hits = hits[np.lexsort([hits["other"], hits["probe"], hits["distance"]])]
        people = np.stack([self._person_at[hits["probe"]], self._person_at[hits["other"]]], axis=1)
        pair_numbers = people.min(axis=1) * len(self._person_at) + people.max(axis=1)
        best_of_each_pair = _first_of_each(pair_numbers)
        best_of_each_person = _first_of_each(people.ravel()) // 2
        kept = np.union1d(best_of_each_pair[:MOST_PAIRS], best_of_each_person)
        if len(kept) < len(best_of_each_pair):
            self.is_complete = False
        self._kept = hits[kept]
        self._waiting = []
        self._waiting_count = 0


def _first_of_each(values: NDArray[np.int64]) -> Places:
    """Where each value first occurs, in order."""
    _, firsts = np.unique(values, return_index=True)
    return np.sort(firsts)
