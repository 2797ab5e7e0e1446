"""A map over several cores that keeps its order and reads only a little ahead."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Between numpy's calls the threads take turns at the GIL, so more than a few gain nothing.
_THREADS = min(CORES, 4)
_this_thread = threading.local()
# From glibc's malloc.h. By itself, it raises its threshold as far as this size.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_REUSED_BYTES = 32 << 20


def map_in_order(
    executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int
) -> Generator[R, None, None]:
    """Like `Executor.map`, but take only `ahead` items in advance, where that would queue the whole corpus."""
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def thread_pool(size: int) -> ThreadPoolExecutor:
    """Return a pool in whose threads `on_threads` starts no others, which would only take memory."""
    return ThreadPoolExecutor(size, initializer=setattr, initargs=(_this_thread, "is_in_pool", True))


def on_threads(function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    """Map a function that spends its time in numpy, which lets other threads run meanwhile."""
    if len(items) < 2 or _THREADS < 2 or getattr(_this_thread, "is_in_pool", False):
        yield from map(function, items)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from map_in_order(pool, function, items, _THREADS)


def _glibc_function(name: str) -> Callable[..., int] | None:
    """Other systems and other C libraries lack it."""
    return getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None


def return_freed_memory() -> None:
    """Give freed memory back to the system. glibc would keep it for the thread that freed it, even a dead one."""
    if malloc_trim := _glibc_function("malloc_trim"):
        malloc_trim(0)


def reuse_freed_memory() -> None:
    """Undo a low MALLOC_TRIM_THRESHOLD_, such as Dask's, with which each array takes fresh pages from the system."""
    if mallopt := _glibc_function("mallopt"):
        mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _REUSED_BYTES)
