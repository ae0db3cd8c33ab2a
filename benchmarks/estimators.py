"""The scikit-learn estimators.

Each is timed in turns with the function that it wraps, on 320 bundled faces to fit and 80 to
transform or predict.
"""

import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np

import facespace as fs
from benchmarks.harness import Row, duration
from facespace.recognition.classifier import BestClassifier
from facespace.sklearn import Eigenfaces, FaceClassifier, Fisherfaces

SECONDS = 2


def run() -> Iterator[Row]:
    train, test = fs.sample().split("first:8")
    labels = np.array(train.labels)
    for dtype in ("uint8", "float64"):
        known, new = train.images.astype(dtype), test.images.astype(dtype)
        yield from estimators(known, labels, new)


def estimators(known: np.ndarray, labels: np.ndarray, new: np.ndarray) -> Iterator[Row]:
    yield overhead(
        f"Eigenfaces, {known.dtype}",
        lambda: Eigenfaces(50).fit(known).transform(new),
        lambda: fs.eigenfaces(known, components=50).project(new),
    )
    yield overhead(
        f"Fisherfaces, {known.dtype}",
        lambda: Fisherfaces().fit(known, labels).transform(new),
        lambda: fs.fisherfaces(known, labels).project(new),
    )
    yield overhead(
        f"FaceClassifier, {known.dtype}",
        lambda: FaceClassifier().fit(known, labels).predict(new),
        lambda: BestClassifier.fit(known, labels).predict(new),
    )


def overhead(work: str, estimator: Callable[[], object], function: Callable[[], object]) -> Row:
    times: dict[Callable[[], object], list[float]] = {estimator: [], function: []}
    deadline = time.perf_counter() + SECONDS
    while time.perf_counter() < deadline or len(times[function]) < 5:
        for call, taken in times.items():
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    wrapped, plain = (statistics.median(taken) for taken in times.values())
    extra = wrapped / plain - 1
    ours = f"{duration(wrapped)} ({extra:+.0%})"
    return Row(work, ours, f"the functions {duration(plain)}", "at most +10%", extra <= 0.1)
