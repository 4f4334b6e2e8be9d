"""Run a function on many files: in threads, in processes, or on a Dask cluster."""

import itertools
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2

from iriskit.errors import Unavailable
from iriskit.parallel.threads import batched, map_in_order, map_in_threads, usable_cores
from iriskit.tracking.recording import Stretch

Extra = TypeVar("Extra")
Result = TypeVar("Result")

_LARGEST_BATCH = 16  # files in one task
# Much of the work holds Python's lock, which threads must take in turn. Processes need not, but
# they are slow to start, so they are used from these sizes on.
_MANY_FILES, _MANY_STRETCHES = 600, 40
_MOST_FOR_A_VIDEO = 8  # workers; one process decodes for them all
_MOST_ON_WINDOWS = 61  # workers; ProcessPoolExecutor refuses more there
_PATIENCE = 20  # seconds, for a scheduler and its first worker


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
    items, workers = ((path.absolute(), extra) for path, extra in items), workers or usable_cores()
    if scheduler and count:
        return _on_cluster(function, items, count, scheduler)
    if workers > 1 and count >= _MANY_FILES:
        batches = batched(items, _LARGEST_BATCH // 2)
        return itertools.chain.from_iterable(
            _in_processes(partial(_run, function), batches, workers)
        )
    return map_in_threads(lambda item: function(*item), items, workers)


def map_stretches(
    function: Callable[[Stretch], Result], video: Iterable[Stretch], workers: int | None
) -> Iterator[Result]:
    """The function's result for each stretch of a video, in order."""
    workers, stretches = min(workers or usable_cores(), _MOST_FOR_A_VIDEO), iter(video)
    yield from map_in_threads(function, itertools.islice(stretches, _MANY_STRETCHES), workers)
    for first in itertools.islice(stretches, 1):
        run = _in_processes if workers > 1 else map_in_threads
        yield from run(function, itertools.chain([first], stretches), workers)


def _run(function: Callable[..., Result], batch: list[tuple[Path, Extra]]) -> list[Result]:
    return list(itertools.starmap(function, batch))


def _in_processes(
    function: Callable[[Extra], Result], items: Iterable[Extra], workers: int
) -> Iterator[Result]:
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    try:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _serve) as pool:
            # Processes that start now inherit this, and are not stopped halfway through an import.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            for _ in range(workers):
                pool.submit(int)
            signal.signal(signal.SIGINT, handler)
            yield from map_in_order(pool, function, items, lambda: 2 * workers)
    except BrokenExecutor as error:
        raise Unavailable(
            "A worker was killed, perhaps for lack of memory. Try fewer --workers."
        ) from error


def _serve() -> None:
    """Leave Ctrl-C to the parent process, and end when that does, even if it is killed."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    cv2.setNumThreads(1)


def _run_if_seen(
    function: Callable[..., Result], batch: list[tuple[Path, Extra, bool]]
) -> list[Result]:
    for path, _, is_there in batch:
        if is_there and not os.path.lexists(path):
            raise Unavailable(f"A worker cannot see {path}. All must have the files at one path.")
    cv2.setNumThreads(1)
    return _run(function, [(path, extra) for path, extra, _ in batch])


def _on_cluster(
    function: Callable[..., Result], items: Iterable[tuple[Path, Extra]], count: int, address: str
) -> Iterator[Result]:
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    logging.getLogger("distributed.client").setLevel(
        logging.CRITICAL
    )  # it logs tracebacks as it retries
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        threads, counted = 0, -float("inf")

        def ahead() -> int:
            nonlocal threads, counted
            if time.monotonic() > counted + 5:  # workers come and go
                threads, counted = sum(client.nthreads().values()), time.monotonic()
            return 3 * max(threads, 1)

        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            raise Unavailable(f"The scheduler at {address} has no worker.") from error
        seen = ((path, extra, os.path.lexists(path)) for path, extra in items)
        batches = batched(seen, min(max(count // (2 * ahead()), 1), _LARGEST_BATCH))
        pool = client.get_executor(pure=False)
        try:
            for results in map_in_order(pool, partial(_run_if_seen, function), batches, ahead):
                yield from results
        except KilledWorker as error:
            raise Unavailable("Several workers died on the same files; see their logs.") from error
        except (CancelledError, OSError, ClosedClientError) as error:
            raise Unavailable(f"The scheduler at {address} has gone away.") from error


def as_given(message: str, path: Path) -> str:
    """A message from `map_files`, with the file's path as the user gave it."""
    return message.replace(str(path.absolute()), str(path))
