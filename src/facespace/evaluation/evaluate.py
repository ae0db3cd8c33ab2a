"""Measure how well faces are told apart, on faces that no fitted step has seen."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from facespace.arrays import Indices
from facespace.errors import FacespaceError
from facespace.evaluation import limits, protocol
from facespace.evaluation.features import vectors_of
from facespace.evaluation.interval import accuracy_interval
from facespace.evaluation.recipe import Recipe
from facespace.evaluation.result import Evaluation, Prediction
from facespace.evaluation.trials import Guesses, tested_faces, try_recipes
from facespace.evaluation.unlabeled import with_unlabeled
from facespace.faces.faceset import FaceSet
from facespace.faces.loading import load
from facespace.faces.preparation import Preparation
from facespace.faces.splits import Fold
from facespace.linear.discriminant import label_codes
from facespace.linear.threads import serial_blas_if_small
from facespace.progress import track

log = logging.getLogger(__name__)
MOST_REPEATS = 1000


def evaluate(
    faces: FaceSet | str | os.PathLike[str],
    *,
    method: str | None = None,
    features: str = "pixels",
    split: str | None = None,
    by: str | None = None,
    components: int | None = None,
    variance: float | None = None,
    scaling: str = "unit",
    shrinkage: float | None = None,
    pca_components: int | None = None,
    classifier: str = "knn",
    neighbors: int = 1,
    repeats: int = 1,
    fit_on_all: bool = False,
    unlabeled: FaceSet | str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Evaluation:
    """Predict the label of each held-out face, refitting every step without it.

    method: best, pixels, eigen, fisher or random. By default best; given an option that best does
        not take, eigen, or fisher for an option of its own.
    features: pixels, shape (the landmarks) or appearance (pixels warped to the mean shape).
    split: by default loo, or five folds where that would take long.
    by: the column that says who is in each photo; a split keeps each person on one side.
    components, variance: how many axes. By default 95% of the variance; for fisher, all.
    scaling: of eigenface scores: unit, singular (times their singular value) or whiten.
    shrinkage, pca_components: for fisher. `pca_components` or `variance` first cuts the faces
        down to that many principal axes.
    classifier: knn (with `neighbors`), mean, mlp or svm.
    repeats: run again with the seeds that follow `seed`.
    fit_on_all: fit the method once on all faces, as many courses do. The result is marked.
    unlabeled: more faces to predict, besides those with a blank label.
    """
    options: dict[str, Any] = {
        "features": features,
        "components": components,
        "variance": variance,
        "scaling": scaling,
        "shrinkage": shrinkage,
        "pca_components": pca_components,
        "classifier": classifier,
        "neighbors": neighbors,
        "fit_on_all": fit_on_all,
        "seed": seed,
    }
    recipe = Recipe(method=method, **options) if method else Recipe.with_default_method(options)
    if not 1 <= repeats <= MOST_REPEATS:
        raise FacespaceError(f"--repeats must be from 1 to {MOST_REPEATS}, not {repeats}.")
    every = _face_set(faces) if by is None else _face_set(faces).grouped_by(by)
    protocol.check_labeled(every)
    labeled = every.labeled()
    recipe = limits.affordable(labeled, recipe, chosen=method is not None)
    split = limits.choose_split(labeled, recipe, split)
    if repeats > 1 and not (recipe.is_random or split.lower().startswith(("random", "kfold"))):
        log.warning("Nothing here is random, so it runs once. --split random:N can be repeated.")
        repeats = 1
    if unlabeled is not None:
        extra = _face_set(unlabeled, like=every.preparation)
        every = with_unlabeled(every, extra, landmarks=features != "pixels")

    runs: list[Guesses] = []
    straddling = []
    seeds = range(seed, seed + repeats)
    for each in track(seeds, "Repeating", repeats) if repeats > 1 else seeds:
        folds = labeled.fold_indices(split, each)
        if not runs:
            protocol.check_folds(labeled, folds, recipe)
        with serial_blas_if_small(len(labeled)):
            runs.append(guess(labeled, folds, replace(recipe, seed=each)))
        straddling += protocol.straddling(labeled, folds)
    if duplicates := tuple(dict.fromkeys(straddling)):
        log.warning("%s", protocol.describe_duplicates(duplicates))
    return Evaluation(
        recipe,
        split,
        tuple(dict.fromkeys(labeled.labels)),
        tuple(_predictions(labeled, run) for run in runs),
        _interval(labeled, runs),
        _components(recipe, runs),
        duplicates,
        _unlabeled(every, recipe),
    )


def guess(faces: FaceSet, folds: Sequence[Fold], recipe: Recipe) -> Guesses:
    """One recipe's guesses on these folds."""
    if recipe.method != "best":
        vectors = vectors_of(faces, recipe.features)
        return try_recipes(vectors, label_codes(faces.labels), folds, [recipe])[recipe]

    from facespace.models.best import predict_folds

    matches = np.empty(len(faces), np.intp)
    for (_, test), found in zip(folds, predict_folds(faces, folds), strict=True):
        matches[test] = found
    tested = tested_faces(folds, len(faces))
    return Guesses(tested, matches[tested], np.array([], np.intp))


def _interval(faces: FaceSet, runs: Sequence[Guesses]) -> tuple[float, float]:
    codes = label_codes(faces.labels)
    right = np.concatenate([run.right(codes) for run in runs])
    tested = np.concatenate([run.tested for run in runs])
    people = faces.people and [faces.people[index] for index in tested]
    return accuracy_interval(right, people, len(np.unique(tested)))


def _face_set(faces: object, like: Preparation | None = None) -> FaceSet:
    if isinstance(faces, str | os.PathLike):
        return load(faces, like=like)
    if not isinstance(faces, FaceSet):
        raise FacespaceError(
            f"evaluate takes a FaceSet or a path, not {type(faces).__name__}. "
            "FaceSet.from_arrays(images, labels) makes one."
        )
    return faces


def _predictions(faces: FaceSet, run: Guesses) -> tuple[Prediction, ...]:
    names, labels = faces.names, faces.labels
    return tuple(
        Prediction(names[face], labels[face], labels[match], names[match])
        for face, match in zip(run.tested, run.matches, strict=True)
    )


def _components(recipe: Recipe, runs: Sequence[Guesses]) -> tuple[int, int] | None:
    if recipe.method in ("best", "pixels"):
        return None
    counts: Indices = np.concatenate([run.components for run in runs])
    if recipe.components and counts.max() < recipe.components:
        log.warning(
            "Used %d of the %d components asked for: the training faces have no more.",
            *(counts.max(), recipe.components),
        )
    return int(counts.min()), int(counts.max())


def _unlabeled(faces: FaceSet, recipe: Recipe) -> tuple[Prediction, ...]:
    blank = np.array([not label for label in faces.labels])
    if not blank.any():
        return ()
    fold = np.flatnonzero(~blank), np.flatnonzero(blank)
    return _predictions(faces, guess(faces, [fold], replace(recipe, fit_on_all=False)))
