"""Try pipelines on the folds of a split, doing shared work once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from facespace.arrays import Array, Indices
from facespace.evaluation.classifiers import classify
from facespace.evaluation.pipeline import Pipeline
from facespace.evaluation.projections import Projections, random_scores
from facespace.faces.splits import Fold
from facespace.linear.fisher import checked_shrinkage
from facespace.linear.leave_one_out import Span, eigenfaces, fisherfaces
from facespace.linear.neighbors import match_by_distances, match_others
from facespace.linear.rows import Rows
from facespace.progress import track

# One vector per face, or a function that makes them from what it learns of the training faces.
Vectors: TypeAlias = Rows | Callable[[Indices], Rows]
# Pipelines that differ only in their number of neighbors, which is listed.
_Groups: TypeAlias = dict[Pipeline, list[int]]
# For a group: the matches (counts of neighbors, tested faces), and the components in each fold.
_Found: TypeAlias = Iterator[tuple[Pipeline, Indices, Indices]]


@dataclass(frozen=True, eq=False)
class Guesses:
    """Face `tested[i]` was given the label of the training face `matches[i]`.

    `components` holds the number of values that the classifier read, for each fold.
    """

    tested: Indices
    matches: Indices
    components: Indices

    def right(self, codes: Indices) -> Array:
        """Which of the tested faces got their own label."""
        return codes[self.matches] == codes[self.tested]


def needs_no_refit(pipeline: Pipeline, fixed: bool) -> bool:
    """Whether leave-one-out is one search among scores that are the same in every fold.

    `fixed` says that the vectors themselves are.
    """
    learns = (
        not fixed or pipeline.is_recognizer or pipeline.method == "fisher" or pipeline.truncation
    )
    return pipeline.classifier == "knn" and (pipeline.fit_on_all or not learns)


def is_downdated(pipeline: Pipeline, fixed: bool) -> bool:
    """Whether leave-one-out derives every fold from one decomposition."""
    if needs_no_refit(pipeline, fixed) or pipeline.classifier != "knn" or not fixed:
        return False
    return pipeline.method in ("eigen", "random") or (
        pipeline.method == "fisher" and not pipeline.truncation
    )


def try_pipelines(
    vectors: Vectors, codes: Indices, folds: Sequence[Fold], pipelines: Sequence[Pipeline]
) -> dict[Pipeline, Guesses]:
    """Each pipeline's guesses. As many folds as faces must mean that each face is left out once."""
    groups: _Groups = defaultdict(list)
    for pipeline in pipelines:
        groups[replace(pipeline, neighbors=1)].append(pipeline.neighbors)

    def those(wanted: Callable[[Pipeline, bool], bool]) -> _Groups:
        fixed = isinstance(vectors, Rows)
        return {
            pipeline: groups.pop(pipeline) for pipeline in list(groups) if wanted(pipeline, fixed)
        }

    neighbors, tested = dict(groups), tested_faces(folds, len(codes))
    found: list[tuple[Pipeline, Indices, Indices]] = []
    if len(folds) == len(codes):
        found += _search_once(vectors, codes, those(needs_no_refit))
        if isinstance(vectors, Rows):
            found += _downdate(vectors, codes, those(is_downdated))
    found += _refit(vectors, codes, folds, tested, groups)
    return {
        replace(pipeline, neighbors=count): Guesses(tested, row, components)
        for pipeline, matches, components in found
        for count, row in zip(neighbors[pipeline], matches, strict=True)
    }


def tested_faces(folds: Sequence[Fold], count: int) -> Indices:
    """The faces, of `count`, that some fold tests, in order."""
    if len(folds) == count:
        return np.arange(count)
    return np.sort(np.concatenate([test for _, test in folds]))


def _fit(
    vectors: Vectors,
    codes: Indices,
    train: Indices,
    pipelines: list[Pipeline],
    random: dict[int, Array],
) -> Projections:
    if isinstance(vectors, Rows):
        return Projections(vectors, codes, train, pipelines, random)
    return Projections(vectors(train), codes, train, pipelines, {})


def _search_once(vectors: Vectors, codes: Indices, groups: _Groups) -> _Found:
    if not groups:
        return
    projections = _fit(vectors, codes, np.arange(len(codes)), list(groups), {})
    for pipeline, neighbors in groups.items():
        scores = projections.scores(pipeline)
        yield pipeline, match_others(scores, codes, neighbors), np.array([scores.shape[1]])


def _downdate(rows: Rows, codes: Indices, groups: _Groups) -> _Found:
    if not groups:
        return
    span = Span.of(rows)
    principal = {pipeline: pipeline.truncation for pipeline in groups if pipeline.truncation}
    if principal:
        results = eigenfaces.held_out_distances(span, list(principal.values()))
        for pipeline, distances, used in zip(principal, *results, strict=True):
            if pipeline.method == "eigen":
                yield pipeline, match_by_distances(distances, codes, groups[pipeline]), used
            else:
                yield pipeline, _random_matches(rows, codes, used, pipeline, groups[pipeline]), used
    for shrinkage in {pipeline.shrinkage for pipeline in groups if not pipeline.truncation}:
        alike = [
            pipeline
            for pipeline in groups
            if not pipeline.truncation and pipeline.shrinkage == shrinkage
        ]
        counts = [pipeline.components for pipeline in alike]
        amount = checked_shrinkage(shrinkage)
        results = fisherfaces.held_out_distances(span, codes, amount, counts)
        for pipeline, distances, used in zip(alike, *results, strict=True):
            yield pipeline, match_by_distances(distances, codes, groups[pipeline]), used


def _random_matches(
    rows: Rows, codes: Indices, counts: Indices, pipeline: Pipeline, neighbors: list[int]
) -> Indices:
    """Leave-one-out where fold i projects on `counts[i]` random axes."""
    matches = np.empty((len(neighbors), len(codes)), np.intp)
    counts = np.maximum(counts, 1)
    scores = random_scores(rows, int(counts.max()), pipeline.seed)
    for count in np.unique(counts):
        folds = counts == count
        matches[:, folds] = match_others(scores[:, :count], codes, neighbors)[:, folds]
    return matches


def _refit(
    vectors: Vectors, codes: Indices, folds: Sequence[Fold], tested: Indices, groups: _Groups
) -> _Found:
    if not groups:
        return
    leaky = [pipeline for pipeline in groups if pipeline.fit_on_all]
    honest = [pipeline for pipeline in groups if not pipeline.fit_on_all]
    random: dict[int, Array] = {}
    fits = {True: _fit(vectors, codes, np.arange(len(codes)), leaky, random)} if leaky else {}
    matches = {
        pipeline: np.empty((len(groups[pipeline]), len(tested)), np.intp) for pipeline in groups
    }
    components = defaultdict(list)
    for train, test in track(folds, "Testing folds", len(folds)):
        if honest:
            fits[False] = _fit(vectors, codes, train, honest, random)
        for pipeline, neighbors in groups.items():
            scores = fits[pipeline.fit_on_all].scores(pipeline)
            chosen = classify(
                scores.take(train), codes[train], scores.take(test), pipeline, neighbors
            )
            matches[pipeline][:, np.searchsorted(tested, test)] = train[chosen]
            components[pipeline].append(scores.shape[1])
    for pipeline in groups:
        yield pipeline, matches[pipeline], np.array(components[pipeline])
