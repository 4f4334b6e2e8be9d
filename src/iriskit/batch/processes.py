"""Run a function in worker processes that end with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from multiprocessing.synchronize import Event
from typing import TypeVar

import cv2

from iriskit.errors import Unavailable
from iriskit.parallel.threads import map_in_order

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more there
_TASKS_AHEAD = 2  # for each worker, so that it has another when it ends one

_called_off: Event | None = None  # in a worker


def map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """The function's result for each item, in order."""
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    context = multiprocessing.get_context("spawn")
    called_off = context.Event()
    try:
        with ProcessPoolExecutor(workers, context, _set_up_worker, (called_off,)) as pool:
            _start_workers(pool, workers)
            try:
                yield from map_in_order(pool, function, items, lambda: _TASKS_AHEAD * workers)
            finally:
                called_off.set()  # the pool waits for the tasks that have begun
    except BrokenExecutor as error:
        raise Unavailable(
            "A worker was killed, perhaps for lack of memory. Try fewer --workers."
        ) from error


def is_called_off() -> bool:
    """For a long task to ask now and then: whether nobody waits for its result any more."""
    return _called_off is not None and _called_off.is_set()


def _start_workers(pool: Executor, count: int) -> None:
    # Processes that start now inherit this, and are not stopped halfway through an import.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for _ in range(count):
        pool.submit(int)  # any task starts one
    signal.signal(signal.SIGINT, handler)


def _set_up_worker(called_off: Event) -> None:
    """Leave Ctrl-C to the parent process, and end when that does, even if it is killed."""
    global _called_off
    _called_off = called_off
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    cv2.setNumThreads(1)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
