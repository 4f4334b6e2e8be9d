"""Choose where a function is run on many files: in threads, in processes, or on a Dask cluster."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from iriskit.batch.cluster import map_on_cluster
from iriskit.batch.processes import map_in_processes
from iriskit.parallel.threads import batched, map_in_threads, usable_cores
from iriskit.tracking.chunks import Chunk

Extra = TypeVar("Extra")
Result = TypeVar("Result")

# Much of the work holds Python's lock, which threads must take in turn. Processes need not, but
# they are slow to start, so they are used from these sizes on: some seconds of work.
_MANY_FILES = 600
_MANY_CHUNKS = 40
_MANY_VIDEO_BYTES = 4_000_000
_FILES_IN_A_TASK = 8  # for a process; fewer messages, and still an even share of the work
_MOST_WORKERS_FOR_A_VIDEO = 8  # one process decodes for them all


def map_files(
    function: Callable[[Path, Extra], Result],
    items: Iterable[tuple[Path, Extra]],
    count: int,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """The function's result for each of about `count` items, in order. It may be run twice on one.

    The function is given absolute paths.
    """
    items = ((path.absolute(), extra) for path, extra in items)
    workers = workers or usable_cores()
    if scheduler and count:
        return map_on_cluster(function, items, count, scheduler)
    if workers > 1 and count >= _MANY_FILES:
        batches = batched(items, _FILES_IN_A_TASK)
        results = map_in_processes(partial(_run_batch, function), batches, workers)
        return itertools.chain.from_iterable(results)
    return map_in_threads(lambda item: function(*item), items, workers)


def suits_whole_videos(videos: Iterable[Path], count: int, workers: int | None) -> bool:
    """Whether `map_videos` keeps more cores busy with so many videos than `map_chunks` does."""
    workers = workers or usable_cores()
    if workers == 1 or count < min(workers, _MOST_WORKERS_FOR_A_VIDEO):
        return False
    sizes = itertools.accumulate(map(_size_of, videos))
    return any(size >= _MANY_VIDEO_BYTES for size in sizes)


def _size_of(video: Path) -> int:
    with suppress(OSError):
        if not video.is_dir():
            return video.stat().st_size
        with os.scandir(video) as frames:
            return sum(frame.stat().st_size for frame in frames)
    return 0


def map_videos(
    function: Callable[[Path, Extra], Result],
    items: list[tuple[Path, Extra]],
    workers: int | None,
    scheduler: str | None,
) -> Iterator[Result]:
    """As `map_files`, for items that each keep a worker busy for long."""
    batches = [[(path.absolute(), extra)] for path, extra in items]
    if scheduler:
        absolute = itertools.chain.from_iterable(batches)
        return map_on_cluster(function, absolute, len(items), scheduler, most_in_a_task=1)
    workers = min(workers or usable_cores(), len(items))
    results = map_in_processes(partial(_run_batch, function), batches, workers)
    return itertools.chain.from_iterable(results)


def map_chunks(
    function: Callable[[Chunk], Result], video: Iterable[Chunk], workers: int | None
) -> Iterator[Result]:
    """The function's result for each chunk of a video, in order.

    A video's length is not known ahead, so threads begin, and processes take over if it goes on.
    """
    workers = min(workers or usable_cores(), _MOST_WORKERS_FOR_A_VIDEO)
    chunks = iter(video)
    yield from map_in_threads(function, itertools.islice(chunks, _MANY_CHUNKS), workers)
    next_chunk = next(chunks, None)
    if next_chunk is None:
        return
    rest = itertools.chain([next_chunk], chunks)
    if workers > 1:
        yield from map_in_processes(function, rest, workers)
    else:
        yield from map_in_threads(function, rest, workers)


def with_path_as_given(message: str, path: Path) -> str:
    """A message from `map_files`, with the file's path as the user gave it."""
    return message.replace(str(path.absolute()), str(path))


def _run_batch(
    function: Callable[[Path, Extra], Result], batch: list[tuple[Path, Extra]]
) -> list[Result]:
    return [function(path, extra) for path, extra in batch]
