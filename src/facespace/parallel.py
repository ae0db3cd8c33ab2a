"""Work on many items with all cores, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from facespace.progress import track

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
R = TypeVar("R")

# Each thread may hold a full-size photo, so many cores must not mean many gigabytes.
MOST_THREADS = 8


def thread_count() -> int:
    """The cores this process may use, up to MOST_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def map_threads(
    function: Callable[[T], R], items: Sequence[T], task: str | None = None
) -> Iterator[R]:
    """Yield `function(item)` in order. Only a few results wait at a time, unlike `Executor.map`."""
    results = _ahead(function, items) if len(items) > 1 else map(function, items)
    return track(results, task, len(items)) if task else results


def _ahead(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = thread_count()
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[R]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def lasting_pool(threads: int) -> "Executor":
    """Threads that outlive a call, for work so short that starting them would slow it."""
    return _pool(threads, os.getpid())


@cache
def _pool(threads: int, _process: int) -> "Executor":
    """A forked process inherits a pool but not its threads, so it needs one of its own."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads, "facespace")
