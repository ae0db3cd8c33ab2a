"""Ridge regression that also gives, for each fold, the weights learned without it."""

import numpy as np

from facespace.arrays import Floats, Indices

FOLDS = 4


def fold_products(inputs: Floats, targets: Floats, folds: Indices) -> tuple[Floats, Floats]:
    """X'X and X'Y of (n, ..., d) inputs and (n, ..., m) targets without each fold, then of all."""
    grams = np.zeros((FOLDS + 1, inputs.shape[-1], inputs.shape[-1]), inputs.dtype)
    crosses = np.zeros((FOLDS + 1, inputs.shape[-1], targets.shape[-1]), inputs.dtype)
    for fold in range(FOLDS):
        rows = inputs[folds == fold].reshape(-1, inputs.shape[-1])
        grams[fold] = rows.T @ rows
        crosses[fold] = rows.T @ targets[folds == fold].reshape(-1, targets.shape[-1])
    return grams.sum(axis=0) - grams, crosses.sum(axis=0) - crosses


def ridge_weights(grams: Floats, crosses: Floats, penalties: Floats | float) -> Floats:
    """The (FOLDS + 1, d, m) weights for `fold_products`, given a penalty for each input."""
    from scipy.linalg import get_lapack_funcs

    solve = get_lapack_funcs("posv", (grams,))
    weights = np.empty_like(crosses)
    for fold, gram in enumerate(grams):
        penalized = gram.copy()
        penalized.flat[:: len(gram) + 1] += penalties
        weights[fold] = solve(penalized.T, crosses[fold], overwrite_a=True)[1]
    return weights
