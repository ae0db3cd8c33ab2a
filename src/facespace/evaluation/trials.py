"""Try recipes on the folds of a split, doing shared work once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from facespace.arrays import Array, Indices
from facespace.evaluation.classifiers import classify
from facespace.evaluation.projections import Projections, random_scores
from facespace.evaluation.recipe import Recipe
from facespace.faces.splits import Fold
from facespace.linear import held_out_fisher, held_out_pca
from facespace.linear.discriminant import checked_shrinkage
from facespace.linear.neighbors import match_by_distances, match_others
from facespace.linear.rows import Rows
from facespace.linear.span import Span
from facespace.progress import track

# One vector per face, or a function that makes them from what it learns of the training faces.
Vectors: TypeAlias = Rows | Callable[[Indices], Rows]
# Recipes that differ only in their number of neighbors, which is listed.
_Groups: TypeAlias = dict[Recipe, list[int]]
# For a group: the matches (counts of neighbors, tested faces), and the components in each fold.
_Found: TypeAlias = Iterator[tuple[Recipe, Indices, Indices]]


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


def needs_no_refit(recipe: Recipe, fixed: bool) -> bool:
    """Whether leave-one-out is one search among scores that are the same in every fold.

    `fixed` says that the vectors themselves are.
    """
    learns = not fixed or recipe.method in ("best", "fisher") or recipe.cut
    return recipe.classifier == "knn" and (recipe.fit_on_all or not learns)


def is_downdated(recipe: Recipe, fixed: bool) -> bool:
    """Whether leave-one-out derives every fold from one decomposition."""
    if needs_no_refit(recipe, fixed) or recipe.classifier != "knn" or not fixed:
        return False
    return recipe.method in ("eigen", "random") or (recipe.method == "fisher" and not recipe.cut)


def try_recipes(
    vectors: Vectors, codes: Indices, folds: Sequence[Fold], recipes: Sequence[Recipe]
) -> dict[Recipe, Guesses]:
    """Each recipe's guesses. As many folds as faces must mean that each face is left out once."""
    groups: _Groups = defaultdict(list)
    for recipe in recipes:
        groups[replace(recipe, neighbors=1)].append(recipe.neighbors)

    def those(wanted: Callable[[Recipe, bool], bool]) -> _Groups:
        fixed = isinstance(vectors, Rows)
        return {recipe: groups.pop(recipe) for recipe in list(groups) if wanted(recipe, fixed)}

    neighbors, tested = dict(groups), tested_faces(folds, len(codes))
    found: list[tuple[Recipe, Indices, Indices]] = []
    if len(folds) == len(codes):
        found += _search_once(vectors, codes, those(needs_no_refit))
        if isinstance(vectors, Rows):
            found += _downdate(vectors, codes, those(is_downdated))
    found += _refit(vectors, codes, folds, tested, groups)
    return {
        replace(recipe, neighbors=count): Guesses(tested, row, components)
        for recipe, matches, components in found
        for count, row in zip(neighbors[recipe], matches, strict=True)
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
    recipes: list[Recipe],
    random: dict[int, Array],
) -> Projections:
    if isinstance(vectors, Rows):
        return Projections(vectors, codes, train, recipes, random)
    return Projections(vectors(train), codes, train, recipes, {})


def _search_once(vectors: Vectors, codes: Indices, groups: _Groups) -> _Found:
    if not groups:
        return
    projections = _fit(vectors, codes, np.arange(len(codes)), list(groups), {})
    for recipe, neighbors in groups.items():
        scores = projections.scores(recipe)
        yield recipe, match_others(scores, codes, neighbors), np.array([scores.shape[1]])


def _downdate(rows: Rows, codes: Indices, groups: _Groups) -> _Found:
    if not groups:
        return
    span = Span.of(rows)
    principal = {recipe: recipe.cut for recipe in groups if recipe.cut}
    if principal:
        results = held_out_pca.held_out_distances(span, list(principal.values()))
        for recipe, distances, used in zip(principal, *results, strict=True):
            if recipe.method == "eigen":
                yield recipe, match_by_distances(distances, codes, groups[recipe]), used
            else:
                yield recipe, _random_matches(rows, codes, used, recipe, groups[recipe]), used
    for shrinkage in {recipe.shrinkage for recipe in groups if not recipe.cut}:
        alike = [recipe for recipe in groups if not recipe.cut and recipe.shrinkage == shrinkage]
        counts = [recipe.components for recipe in alike]
        amount = checked_shrinkage(shrinkage)
        results = held_out_fisher.held_out_distances(span, codes, amount, counts)
        for recipe, distances, used in zip(alike, *results, strict=True):
            yield recipe, match_by_distances(distances, codes, groups[recipe]), used


def _random_matches(
    rows: Rows, codes: Indices, counts: Indices, recipe: Recipe, neighbors: list[int]
) -> Indices:
    """Leave-one-out where fold i projects on `counts[i]` random axes."""
    matches = np.empty((len(neighbors), len(codes)), np.intp)
    counts = np.maximum(counts, 1)
    scores = random_scores(rows, int(counts.max()), recipe.seed)
    for count in np.unique(counts):
        folds = counts == count
        matches[:, folds] = match_others(scores[:, :count], codes, neighbors)[:, folds]
    return matches


def _refit(
    vectors: Vectors, codes: Indices, folds: Sequence[Fold], tested: Indices, groups: _Groups
) -> _Found:
    if not groups:
        return
    leaky = [recipe for recipe in groups if recipe.fit_on_all]
    honest = [recipe for recipe in groups if not recipe.fit_on_all]
    random: dict[int, Array] = {}
    fits = {True: _fit(vectors, codes, np.arange(len(codes)), leaky, random)} if leaky else {}
    matches = {recipe: np.empty((len(groups[recipe]), len(tested)), np.intp) for recipe in groups}
    components = defaultdict(list)
    for train, test in track(folds, "Testing folds", len(folds)):
        if honest:
            fits[False] = _fit(vectors, codes, train, honest, random)
        for recipe, neighbors in groups.items():
            scores = fits[recipe.fit_on_all].scores(recipe)
            chosen = classify(
                scores.take(train), codes[train], scores.take(test), recipe, neighbors
            )
            matches[recipe][:, np.searchsorted(tested, test)] = train[chosen]
            components[recipe].append(scores.shape[1])
    for recipe in groups:
        yield recipe, matches[recipe], np.array(components[recipe])
