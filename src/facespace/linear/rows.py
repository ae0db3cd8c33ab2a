"""A matrix with one face per row, handed out in blocks so that it need not fit in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from facespace.arrays import Array, Indices
from facespace.progress import track

T = TypeVar("T")
BLOCK_VALUES = 2**24


class Rows(ABC):
    """What every solver reads: `shape` is (faces, values per face)."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def map(self, function: Callable[[Array, slice], T], task: str | None = None) -> Iterator[T]:
        """Yield `function(block, span)` in order; `span` says which rows the block holds."""

    @abstractmethod
    def take(self, indices: Indices) -> "Rows":
        """These rows, in this order."""

    def array(self) -> Array:
        """All rows as one array, which may be memory-mapped."""
        return np.concatenate(list(self.map(lambda block, _: block)))

    def __len__(self) -> int:
        return self.shape[0]


@dataclass(frozen=True, eq=False)
class ArrayRows(Rows):
    """Rows of a 2-D array or memory map; `indices` picks some without copying them."""

    source: Array
    indices: Indices | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.source if self.indices is None else self.indices), self.source.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.source.dtype

    def map(self, function: Callable[[Array, slice], T], task: str | None = None) -> Iterator[T]:
        count, width = self.shape
        step = max(1, BLOCK_VALUES // width)
        starts = range(0, count, step)
        for start in track(starts, task, len(starts)) if task else starts:
            span = slice(start, min(start + step, count))
            yield function(self.source[span if self.indices is None else self.indices[span]], span)

    def take(self, indices: Indices) -> Rows:
        return ArrayRows(self.source, indices if self.indices is None else self.indices[indices])

    def array(self) -> Array:
        return self.source if self.indices is None else self.source[self.indices]


def as_rows(data: Rows | Array) -> Rows:
    """Rows as they are; an array with each entry of its first axis flattened to a row."""
    return data if isinstance(data, Rows) else ArrayRows(data.reshape(len(data), -1))
