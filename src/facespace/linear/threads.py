"""Run many small products side by side, each on one core.

BLAS spreads a single product over the cores, but then all save one wait while the next piece is
converted. Here each thread converts and multiplies pieces of its own.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class _SerialBlas:
    """Holds BLAS to one thread, and gives the number that it had.

    The setting belongs to the process, so the first to enter makes it and the last restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._restore = ExitStack()
        self._users = 0
        self._threads = 1

    def __enter__(self) -> int:
        with self._lock:
            if not self._users:
                blas = _blas()
                self._threads = min((each.num_threads for each in blas.lib_controllers), default=1)
                self._restore.enter_context(blas.limit(limits=1))
            self._users += 1
            return self._threads

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


serial_blas = _SerialBlas()


def spread(function: Callable[[T], R], items: Sequence[T], use: Callable[[T, R], object]) -> None:
    """Call `use(item, function(item))` in order, computing on as many threads as BLAS may use."""
    if len(items) == 1:
        use(items[0], function(items[0]))
        return
    from concurrent.futures import ThreadPoolExecutor

    with serial_blas as threads, ThreadPoolExecutor(threads) as pool:
        results: Iterator[R] = pool.map(function, items) if threads > 1 else map(function, items)
        for item, result in zip(items, results, strict=True):
            use(item, result)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
