"""Compile a kernel with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """The function as machine code that threads can run at once, cached where that is possible.

    Numba caches in `NUMBA_CACHE_DIR`, the package or the home folder. If none can be written, each
    process compiles for itself. A shared temporary folder would not do: Numba unpickles its cache.
    """
    try:
        return njit(function, cache=True, nogil=True, fastmath=True)
    except RuntimeError:  # "cannot cache function: no locator available"
        return njit(function, nogil=True, fastmath=True)
