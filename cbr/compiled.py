"""Numba kernels, and the threads that run them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from cbr.progress import compile_listeners

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba refuses where neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A small helper of kernels, compiled into each of them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def thread_count() -> int:
    """`NUMBA_NUM_THREADS`, which defaults to the cores that this process may use."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or numba.config.NUMBA_DEFAULT_NUM_THREADS)  # type: ignore[attr-defined]


def in_parallel(work: Callable[[int, int], object], size: int, step: int) -> None:
    """Call `work(start, stop)` over `range(size)` in pieces of `step`, on all threads.

    Python threads are used, as Numba's own pool is safe neither after a fork nor from two threads.
    The pieces do not depend on the number of threads, and so neither does a result.
    """
    starts = range(0, size, step)
    if len(starts) < 2 or thread_count() == 1:
        for start in starts:
            work(start, min(start + step, size))
        return
    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(lambda start: work(start, min(start + step, size)), starts))
