"""Fit a recipe's method on some rows, and score all rows with it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.evaluation.recipe import Recipe
from facespace.faces.storage import allocate
from facespace.linear.discriminant import fit_discriminant
from facespace.linear.held_out_pca import Cut
from facespace.linear.pca import pca
from facespace.linear.random_projection import gaussian_axes
from facespace.linear.rows import ArrayRows, Rows
from facespace.linear.subspace import Subspace


class Projections:
    """The scores of `rows` under `recipes` that are fitted on `train`. Recipes share their fits.

    `random` holds the random scores by seed. Nothing in them is fitted, so folds may share it.
    """

    def __init__(
        self,
        rows: Rows,
        codes: Indices,
        train: Indices,
        recipes: Sequence[Recipe],
        random: dict[int, Array],
    ) -> None:
        self._random = random
        self._rows, self._codes, self._train = rows, codes, train
        self._cuts = [recipe.cut for recipe in recipes if recipe.cut]
        self._discriminants: dict[tuple[Cut | None, float | None], Array] = {}

    def scores(self, recipe: Recipe) -> Rows:
        # Where a fold leaves one label to train on, any scores give the one possible answer.
        lone = recipe.method == "fisher" and not np.ptp(self._codes[self._train])
        if recipe.method == "pixels" or lone:
            return self._rows
        if recipe.method == "random":
            count = len(self._variances(recipe.cut)) if recipe.cut else recipe.components
            return ArrayRows(self._random_scores(count or 1, recipe.seed))
        if recipe.cut and recipe.method == "eigen":
            return ArrayRows(self._principal_scores(recipe.cut))
        key = recipe.cut, recipe.shrinkage
        if key not in self._discriminants:
            rows = ArrayRows(self._principal_scores(recipe.cut)) if recipe.cut else self._rows
            train = self._train
            fitted = fit_discriminant(rows.take(train), self._codes[train], recipe.shrinkage)
            self._discriminants[key] = _project(rows, fitted)
        return ArrayRows(self._discriminants[key][:, : recipe.components])

    def _random_scores(self, count: int, seed: int) -> Array:
        if seed not in self._random or self._random[seed].shape[1] < count:
            # A few axes to spare serve the other folds, whose counts differ a little.
            spared = max(count, min(count + count // 16, self._rows.shape[1]))
            self._random[seed] = random_scores(self._rows, spared, seed)
        return self._random[seed][:, :count]

    @cached_property
    def _principal(self) -> Subspace:
        train, cuts = self._rows.take(self._train), self._cuts
        if not any(cut.components for cut in cuts):
            return pca(train, variance=max(cut.variance for cut in cuts))
        return pca(train, most=max(cut.components or len(train) for cut in cuts))

    @cached_property
    def _all_principal_scores(self) -> Array:
        return _project(self._rows, self._principal)

    def _variances(self, cut: Cut) -> Floats:
        variances = self._principal.variances
        return variances[: cut.count(variances, self._principal.total_variance)]

    def _principal_scores(self, cut: Cut) -> Array:
        variances = self._variances(cut)
        scores = self._all_principal_scores[:, : len(variances)]
        if not cut.power:
            return scores
        return scores * ((variances / variances[0]) ** (cut.power / 2)).astype(scores.dtype)


def random_scores(rows: Rows, components: int, seed: int) -> Array:
    """Scores on random axes. Distances do not depend on the origin, so no mean is fitted."""
    axes = gaussian_axes(components, rows.shape[1], seed)
    origin = rows.row(0).astype(np.float64)
    return _project(rows, Subspace(origin, axes, np.ones(components), 0.0, orthonormal=False))


def _project(rows: Rows, subspace: Subspace) -> Array:
    scores = allocate((len(rows), subspace.components), subspace.basis.dtype)
    for span, block in rows.map(lambda block, span: (span, subspace.project(block))):
        scores[span] = block
    return scores
