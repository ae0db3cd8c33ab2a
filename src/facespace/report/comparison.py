"""Every method tried on the same folds, for the section that sets them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Indices, Size
from facespace.evaluation.evaluate import guess
from facespace.evaluation.pipeline import DEFAULT_VARIANCE, Pipeline
from facespace.evaluation.trials import try_pipelines
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import Fold
from facespace.imaging.resample import scaled_size
from facespace.linear.fisher import label_codes
from facespace.linear.rows import Rows
from facespace.report.study import SHARES

NEIGHBORS = (1, 5)
RANDOM_PROJECTIONS = 10


@dataclass(frozen=True, eq=False)
class FeatureResult:
    """One kind of features, and which faces it got right with each count of NEIGHBORS.

    `held_out` and `fitted_on_all` are (neighbors, faces): true or false, or a share of repeats.
    """

    name: str
    values: int | None
    held_out: Array
    fitted_on_all: Array | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """`eigen` is keyed by the share of variance. `fisher` ends with all its axes."""

    pixels: list[FeatureResult]
    eigen: dict[float, FeatureResult]
    singular: FeatureResult
    random: list[FeatureResult]
    fisher: list[FeatureResult]
    best: FeatureResult

    @property
    def entries(self) -> list[FeatureResult]:
        """One per row of the table, with the random projections averaged."""
        shares = np.mean([entry.held_out for entry in self.random], axis=0)
        random = FeatureResult(f"Random, mean of {len(self.random)}", self.random[0].values, shares)
        return [*self.pixels, *self.eigen.values(), self.singular, random, *self.fisher, self.best]


def compare(faces: FaceSet, folds: Sequence[Fold], seed: int) -> Comparison:
    """The folds must test every face."""
    codes = label_codes(faces.labels)
    axes = [count for count in (1, 2, 3) if count < codes.max()]
    learned = {f"PCA, {share:.0%}": Pipeline(method="eigen", variance=share) for share in SHARES}
    learned[f"PCA, {DEFAULT_VARIANCE:.0%}, singular"] = Pipeline(method="eigen", scaling="singular")
    for count in axes:
        name = f"LDA, {count} {'axis' if count == 1 else 'axes'}"
        learned[name] = Pipeline(method="fisher", components=count)
    learned["LDA, all axes"] = Pipeline(method="fisher")
    entries = _entries(faces.rows, codes, folds, learned, also_on_all=True)
    singular = entries[len(SHARES)]
    kept = singular.values or 1

    random = {
        f"Seed {each}": Pipeline(method="random", components=kept, seed=each)
        for each in range(seed, seed + RANDOM_PROJECTIONS)
    }
    pixels = []
    for size, name in _sizes(faces, kept).items():
        rows = faces.rows if size == faces.preparation.size else faces.resized(size).rows
        pixels += _entries(rows, codes, folds, {name: Pipeline(method="pixels")})
    best = guess(faces, folds, Pipeline(method="best")).right(codes)
    return Comparison(
        pixels,
        dict(zip(SHARES, entries, strict=False)),
        singular,
        _entries(faces.rows, codes, folds, random),
        entries[len(SHARES) + 1 :],
        FeatureResult("The recognizer (best)", None, best[None]),
    )


def _sizes(faces: FaceSet, components: int) -> dict[Size, str]:
    width, height = faces.preparation.size
    usual = [(max(1, width // step), max(1, height // step)) for step in (1, 2, 4)]
    tiny = scaled_size((width, height), (components / faces.rows.shape[1]) ** 0.5)
    sizes = [*usual, tiny, *((down, across) for across, down in usual)]
    return {size: "Pixels, {}x{}".format(*size) for size in sizes}


def _entries(
    rows: Rows,
    codes: Indices,
    folds: Sequence[Fold],
    pipelines: dict[str, Pipeline],
    also_on_all: bool = False,
) -> list[FeatureResult]:
    variants = {
        (name, on_all): [replace(pipeline, neighbors=k, fit_on_all=on_all) for k in NEIGHBORS]
        for name, pipeline in pipelines.items()
        for on_all in {False, also_on_all}
    }
    guesses = try_pipelines(rows, codes, folds, [each for ks in variants.values() for each in ks])
    right = {key: np.array([guesses[k].right(codes) for k in ks]) for key, ks in variants.items()}
    return [
        FeatureResult(
            name,
            int(guesses[variants[name, also_on_all][0]].components[0]),
            right[name, False],
            right.get((name, True)),
        )
        for name in pipelines
    ]
