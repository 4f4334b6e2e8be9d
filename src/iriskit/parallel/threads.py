"""Map a function over many items on every core."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD = 2  # for each thread: one at work and one waiting, so that no thread idles


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items, and a shorter last one: `itertools.batched` of Python 3.12."""
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def map_in_order(
    pool: Executor,
    function: Callable[[Item], Result],
    items: Iterable[Item],
    ahead: Callable[[], int],
) -> Iterator[Result]:
    """Results in order. Unlike `Executor.map`, it reads only so many items `ahead`."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while len(pending) > ahead():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Results in order, from so many threads, or else from one for each core."""
    count = usable_cores() if workers is None else workers
    with ThreadPoolExecutor(count) as pool:
        yield from map_in_order(pool, function, items, ahead=lambda: _ITEMS_AHEAD * count)


class _OpenCvPool:
    """A fork copies no threads, and OpenCV crashes on ending those that it thinks it has."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # two threads may fork at once
        self._threads = 1

    def stop(self) -> None:
        self._lock.acquire()
        self._threads = cv2.getNumThreads()
        cv2.setNumThreads(1)

    def restart(self) -> None:
        cv2.setNumThreads(self._threads)
        self._lock.release()


if hasattr(os, "register_at_fork"):  # Windows does not fork
    _pool = _OpenCvPool()
    os.register_at_fork(
        before=_pool.stop, after_in_parent=_pool.restart, after_in_child=_pool.restart
    )
