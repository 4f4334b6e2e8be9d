"""Run a function in worker processes that end with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from typing import TypeVar

import cv2

from iriskit.errors import Unavailable
from iriskit.parallel.threads import map_in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more there
_TASKS_AHEAD = 2  # for each worker, so that it has another when it ends one


def map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """The function's result for each item, in order."""
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    context = multiprocessing.get_context("spawn")
    try:
        with ProcessPoolExecutor(workers, context, _set_up_worker) as pool:
            _start_workers(pool, workers)
            yield from map_in_order(pool, function, items, lambda: _TASKS_AHEAD * workers)
    except BrokenExecutor as error:
        raise Unavailable(
            "A worker was killed, perhaps for lack of memory. Try fewer --workers."
        ) from error


def _start_workers(pool: Executor, count: int) -> None:
    # Processes that start now inherit this, and are not stopped halfway through an import.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for _ in range(count):
        pool.submit(int)  # any task starts one
    signal.signal(signal.SIGINT, handler)


def _set_up_worker() -> None:
    """Leave Ctrl-C to the parent process, and end when that does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    cv2.setNumThreads(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
