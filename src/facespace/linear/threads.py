"""Run many small products side by side, each on one core.

BLAS spreads a single product over the cores, but then all save one wait while the next piece is
converted. Here each thread converts and multiplies pieces of its own.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from facespace.parallel import lasting_pool

T = TypeVar("T")
R = TypeVar("R")

# Unless they are heavy, items go to a thread a few at a time: a handover costs a small product.
LARGEST_BATCH = 6
# Below this size BLAS threads gain little, and they go on spinning while ours need the cores.
THREADED_SIDE = 600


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
                self._threads = max((each.num_threads for each in blas.lib_controllers), default=1)
                self._restore.enter_context(blas.limit(limits=1))
            self._users += 1
            return self._threads

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


serial_blas = _SerialBlas()


def serial_blas_if_small(side: int) -> AbstractContextManager[object]:
    """`serial_blas`, unless the work is on square matrices large enough to gain from threads."""
    return serial_blas if side < THREADED_SIDE else nullcontext()


def spread(
    function: Callable[[T], R],
    items: Sequence[T],
    use: Callable[[T, R], object],
    heavy: bool = False,
) -> None:
    """Call `use(item, function(item))` in order, computing on as many threads as BLAS may use."""
    if len(items) == 1:
        use(items[0], function(items[0]))
        return
    with serial_blas as threads:
        step = 1 if heavy else max(1, min(len(items) // (8 * threads), LARGEST_BATCH))
        batches = [items[start : start + step] for start in range(0, len(items), step)]
        results = _in_order(lambda batch: list(map(function, batch)), batches, threads)
        for result, item in zip(chain.from_iterable(results), items, strict=True):
            use(item, result)


def _in_order(function: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    """The caller is one of the threads: it already has a core, which new ones may fail to find."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = lasting_pool(threads - 1)
    futures = {place: pool.submit(function, item) for place, item in enumerate(items)}
    own, ahead = {}, 0
    try:
        for place in range(len(items)):
            while not futures[place].done() and ahead < len(items):
                if futures[ahead].cancel():
                    own[ahead] = function(items[ahead])
                ahead += 1
            future = futures.pop(place)
            yield own.pop(place) if future.cancelled() else future.result()
            ahead = max(ahead, place + 1)
    finally:
        for future in futures.values():
            future.cancel()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
