"""Run a function on many files on a Dask cluster (the extra `cluster`)."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import cv2

from iriskit.errors import Unavailable
from iriskit.parallel.threads import batched, map_in_order

if TYPE_CHECKING:
    from distributed import Client

Extra = TypeVar("Extra")
Result = TypeVar("Result")

_TIMEOUT = 20  # seconds, for a scheduler and its first worker
_RECOUNT_EVERY = 5  # seconds; workers come and go
_TASKS_AHEAD = 3  # for each of the workers' threads, so that none waits for the network
_MOST_FILES_IN_A_TASK = 16  # so that the scheduler's cost for a task is small beside the work


def map_on_cluster(
    function: Callable[[Path, Extra], Result],
    items: Iterable[tuple[Path, Extra]],
    count: int,
    address: str,
    most_in_a_task: int = _MOST_FILES_IN_A_TASK,
) -> Iterator[Result]:
    """The function's result for each of about `count` items, in order."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_TIMEOUT)
        except TimeoutError as error:
            raise Unavailable(f"The scheduler at {address} has no worker.") from error
        tasks_ahead = _TasksAhead(client)
        # A small job gets small tasks, so that every worker has some.
        files_in_a_task = min(max(count // (2 * tasks_ahead()), 1), most_in_a_task)
        checked = ((path, extra, os.path.lexists(path)) for path, extra in items)
        batches = batched(checked, files_in_a_task)
        pool = client.get_executor(pure=False)
        try:
            for results in map_in_order(pool, partial(_run_batch, function), batches, tasks_ahead):
                yield from results
        except KilledWorker as error:
            raise Unavailable("Several workers died on the same files; see their logs.") from error
        except (CancelledError, OSError, ClosedClientError) as error:
            raise Unavailable(f"The scheduler at {address} has gone away.") from error


def _connect(address: str) -> "Client":
    from distributed import Client

    # It logs tracebacks as it retries.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {address}: {error}") from error


class _TasksAhead:
    """Call it for how many tasks keep the cluster busy, at its present size."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._threads = 0
        self._counted_at = -math.inf

    def __call__(self) -> int:
        if time.monotonic() > self._counted_at + _RECOUNT_EVERY:
            self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return _TASKS_AHEAD * max(self._threads, 1)


def _run_batch(
    function: Callable[[Path, Extra], Result], batch: list[tuple[Path, Extra, bool]]
) -> list[Result]:
    """On a worker. A file that only the client sees stops the run, and is not called unreadable."""
    for path, _, client_sees_it in batch:
        if client_sees_it and not os.path.lexists(path):
            raise Unavailable(f"A worker cannot see {path}. All must have the files at one path.")
    cv2.setNumThreads(1)
    return [function(path, extra) for path, extra, _ in batch]
