"""Check a student's eigenface results, and name the mistake where it is a usual one.

Each array is compared with the right result. If it differs, it is compared with the result of each
usual mistake in turn, so a mistake is named only when it explains the numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.errors import FacespaceError
from facespace.evaluation import agreement
from facespace.evaluation.agreement import Decomposition
from facespace.phrases import joined, listing

ANSWERS = ("mean", "eigenfaces", "eigenvalues", "scores")
MOST_VALUES = 100_000_000
UNCENTERED = "Mean not subtracted: subtract the mean face from every face first."
OVERFLOW = "8-bit overflow: convert the pixels to floating point before any arithmetic."
LEAK = "Test faces used in fitting: compute the mean and the eigenfaces from the training faces."


@dataclass(frozen=True)
class Check:
    """The verdict on a student's work.

    Attributes
    ----------
    findings : tuple of str
        What is wrong, one sentence each.
    checked : tuple of str
        The arrays or functions that were looked at.
    """

    findings: tuple[str, ...]
    checked: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether nothing is wrong."""
        return not self.findings

    def __repr__(self) -> str:
        return f"Passed: {joined(self.checked)}." if self.passed else "\n".join(self.findings)


class AnswerKey:
    """The results for `images` (n, height, width[, 3]), fitted on those at `train`.

    `orders` are the other orders in which a student may have read the faces.
    """

    def __init__(self, images: Array, train: Indices, orders: tuple[Indices, ...] = ()) -> None:
        if len(train) < 2 or images.size > MOST_VALUES:
            raise FacespaceError(
                f"Checking takes at least two faces and at most {MOST_VALUES:,} pixel values, not "
                f"{len(train):,} faces and {images.size:,} values. Give the faces of the exercise."
            )
        self._shape, self._train = images.shape[1:], train
        self._rows = images.reshape(len(images), -1)
        everyone = np.arange(len(images))
        parts = train, everyone, np.setdiff1d(everyone, train)
        self._scored = [
            order[np.isin(order, part)] for part in parts for order in (everyone, *orders)
        ]

    def check(self, arrays: Mapping[str, Array]) -> Check:
        """Judge those of the arrays that have one of the names in ANSWERS."""
        given = {name.rpartition(".")[2].casefold(): array for name, array in arrays.items()}
        names = tuple(name for name in ANSWERS if name in given)
        if not names:
            held = f"only {listing(arrays)}" if arrays else "no arrays"
            return Check(
                (f"The file holds {held}. Save any of {', '.join(ANSWERS)} by that name.",)
            )
        by_finding: dict[str, list[str]] = {}
        for name in names:
            for finding in self._findings(name, np.asarray(given[name])):
                by_finding.setdefault(finding, []).append(name)
        findings = (f"{text} (Seen in: {joined(where)}.)" for text, where in by_finding.items())
        return Check(tuple(findings), names)

    def _findings(self, name: str, array: Array) -> list[str]:
        if array.dtype.kind not in "biufc" or not array.size:
            return ["The array is empty or holds something other than numbers."]
        # NumPy's `eig` gives complex numbers, whose imaginary parts are only rounding.
        readings = list(self._readings(name, np.squeeze(array.real).astype(np.float64)))
        if not readings:
            faces, pixels = len(self._train), self._rows.shape[1]
            return [
                f"The shape {array.shape} does not fit {faces:,} faces of {pixels:,} values. Check "
                "that the same faces were used, at the same size and in gray or color alike."
            ]
        compare = getattr(agreement, f"compare_{name}")
        for mistake, result in self._results:
            verdicts = [compare(reading, result) for reading in readings]
            if matches := [faults for faults in verdicts if faults is not None]:
                return [*filter(None, [mistake]), *min(matches, key=len)]
        if not np.isfinite(array).all():
            return ["Some values are NaN or infinite. Look for a division by zero."]
        if name != "mean" and any(
            compare(_first(each), self._results[0][1]) == [] for each in readings
        ):
            return ["The first axis is right, but later ones are not. Is the solver approximate?"]
        return ["The values are not those of these faces, and no usual mistake explains them."]

    def _readings(self, name: str, array: Floats) -> Iterator[Any]:
        """Each way to take the array: transposed or not, and in either order of pixels."""
        if name == "eigenvalues":
            is_square = array.ndim == 2 and len(array) == array.shape[1]
            if is_square or array.ndim < 2:
                yield array.diagonal() if is_square else array.ravel()
        elif name == "scores":
            for table in (np.atleast_2d(array), np.atleast_2d(array).T) if array.ndim < 3 else ():
                yield from ((faces, table) for faces in self._scored if len(faces) == len(table))
        else:
            stacks = _as_pixel_rows(array, self._shape)
            yield from (rows for rows in stacks if name == "eigenfaces" or len(rows) == 1)

    @cached_property
    def _results(self) -> list[tuple[str | None, Decomposition]]:
        """The right result, then that of each mistake. Each is computed when it is first used."""
        rows, train = self._rows, self._train
        mean = rows[train].mean(axis=0, dtype=np.float64)

        def result(offsets: Callable[[Array], Array], center: Floats = mean) -> Decomposition:
            return Decomposition(rows, train, center, offsets)

        right = result(lambda faces: faces - mean)
        results = [(None, right), (UNCENTERED, result(lambda faces: faces, 0 * mean))]
        results.append((UNCENTERED, right.projecting(lambda faces: faces)))
        if len(train) < len(rows):
            overall = rows.mean(axis=0, dtype=np.float64)
            leaky = Decomposition(rows, np.arange(len(rows)), overall, lambda x: x - overall)
            results += [(LEAK, leaky), (LEAK, result(lambda faces: faces - overall, overall))]
        if rows.dtype == np.uint8:
            for offsets in _in_eight_bits(mean):
                # A covariance function then subtracts the mean of what is left.
                left = offsets(rows[train]).mean(axis=0)
                recentered = result(lambda faces, of=offsets, left=left: of(faces) - left)  # type: ignore[misc]
                results += [(OVERFLOW, each) for each in (result(offsets), recentered)]
                results.append((OVERFLOW, right.projecting(offsets)))
            total = mean * len(train)
            for wrong in np.rint(total) % 256 / len(train), np.minimum(total, 255) / len(train):
                results.append((OVERFLOW, result(lambda faces, to=wrong: faces - to, wrong)))  # type: ignore[misc]
        return results


def _first(reading: Any) -> Any:
    """A reading cut down to its first axis."""
    return (reading[0], reading[1][:, :1]) if isinstance(reading, tuple) else reading[:1]


def _in_eight_bits(mean: Floats) -> Iterator[Callable[[Array], Array]]:
    """Subtracting a mean from 8-bit pixels: MATLAB stops at 0, and NumPy wraps around to 255."""
    yield lambda faces: np.maximum(faces - np.floor(mean + 0.5), 0)
    yield lambda faces: faces - mean.astype(np.uint8)
    yield lambda faces: faces - np.rint(mean).astype(np.uint8)


def _as_pixel_rows(array: Floats, shape: tuple[int, ...]) -> Iterator[Floats]:
    """Each way to take the array for images of this shape, as rows in NumPy's order of pixels."""
    pixels = int(np.prod(shape))
    for turned in array, array.T, np.moveaxis(np.atleast_1d(array), -1, 0):
        if turned.size % pixels or not (turned.size == pixels or turned[0].size == pixels):
            continue
        rows = turned.reshape(-1, pixels)
        yield rows
        yield rows.reshape(-1, *shape[::-1]).T.reshape(pixels, -1).T
