"""The discriminant axes of vectors that are given on their principal axes.

There the total scatter is diagonal, and the scatter within labels is that less the scatter
between them. So `between @ w = ratio * shrunk @ w`, with `shrunk = (1 - shrinkage) * within +
ridge * identity`, has the same solutions w if `within` is replaced by the diagonal total, and
all that is needed of the vectors is the mean of each label.
"""

import numpy as np

from facespace.arrays import Floats, Indices

# Scatter below this share of the total is rounding noise.
NEGLIGIBLE = 1e-10


def label_offsets(counts: Indices, means: Floats) -> Floats:
    """Rows whose outer products sum to the scatter between labels. A count may be zero."""
    return (means - counts @ means / counts.sum()) * np.sqrt(counts)[:, None]


def within_degrees(counts: Indices) -> int:
    """The degrees of freedom within labels, taken as 1 where there are none."""
    return max(int(counts.sum() - np.count_nonzero(counts)), 1)


def ridge(shrinkage: float, total: float, between: float, counts: Indices, width: int) -> float:
    """What shrinkage adds to each eigenvalue of the scatter within labels, given two traces.

    The target is the average over the directions in which faces of `width` values can vary within
    labels. Unlike the average over all pixels, it means the same at every resolution.
    """
    average = (total - between) / min(width, within_degrees(counts))
    return max(shrinkage * average, NEGLIGIBLE * total)


def nonzero_eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that count, largest first, and their eigenvectors as rows."""
    values, vectors = np.linalg.eigh(matrix)
    kept = np.flatnonzero(values > NEGLIGIBLE * max(values[-1], NEGLIGIBLE))[::-1]
    return values[kept], vectors[:, kept].T


def leading_directions(offsets: Floats) -> tuple[Floats, Floats]:
    """The squared singular values that count, largest first, and the right singular vectors."""
    if len(offsets) > offsets.shape[1]:
        return nonzero_eigen(offsets.T @ offsets)
    values, vectors = nonzero_eigen(offsets @ offsets.T)
    return values, (vectors / np.sqrt(values)[:, None]) @ offsets


def within_scales(between: Floats, shrinkage: float, counts: Indices) -> Floats:
    """Factors (k, 1) that take axes from unit total scatter to unit variance within labels."""
    within = np.maximum(1 - (1 - shrinkage) * between, NEGLIGIBLE**2)
    return np.sqrt(within_degrees(counts) / within)[:, None]


def remaining_rank(values: Floats, removed: Floats, total: float) -> int:
    """The rank of `diag(values) - removed.T @ removed`, by Sylvester's law of inertia."""
    above = values - NEGLIGIBLE * total
    if len(removed) > len(values):
        return int(np.count_nonzero(np.linalg.eigvalsh(np.diag(above) - removed.T @ removed) > 0))
    lost = np.linalg.eigvalsh((removed / above) @ removed.T) >= 1
    return int(np.count_nonzero(above > 0) - np.count_nonzero(lost))


def unit_rows(axes: Floats) -> Floats:
    """Each axis scaled to length 1."""
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def discriminant_axes(
    values: Floats, counts: Indices, means: Floats, shrinkage: float, width: int
) -> Floats:
    """All axes (k, r), best first, for the total scatter diag(values) and label means (c, r).

    They have unit (shrunk) variance within labels. Shrinkage 0 is the classic form, which first
    keeps as many principal axes as the scatter within labels has rank. Its axes have unit length:
    some have next to no variance within labels, and would swamp the rest.
    """
    offsets, total = label_offsets(counts, means), float(values.sum())
    if rank := 0 if shrinkage else remaining_rank(values, offsets, total):
        scale = (np.arange(len(values)) < rank) / np.sqrt(values)
        return unit_rows(leading_directions(offsets * scale)[1] * scale)
    added = ridge(shrinkage, total, float(np.vdot(offsets, offsets)), counts, width)
    scale = 1 / np.sqrt((1 - shrinkage) * values + added)
    between, directions = leading_directions(offsets * scale)
    return within_scales(between, shrinkage, counts) * directions * scale


def discriminant_weights(gram: Floats, codes: Indices, shrinkage: float, width: int) -> Floats:
    """The same axes for some shrinkage, as weights (k, n) of the centered vectors.

    One linear system in their Gram matrix does this several times faster than its eigenvectors.
    """
    counts = np.bincount(codes)
    mixing = label_offsets(counts, averaging_weights(codes))
    products = mixing @ gram
    added = ridge(shrinkage, float(gram.trace()), float(np.vdot(products, mixing)), counts, width)
    shrunk = (1 - shrinkage) * gram
    shrunk.flat[:: len(gram) + 1] += added
    # It is symmetric, and its transpose is already in the order that LAPACK copies it into.
    solved = np.linalg.solve(shrunk.T, mixing.T).T
    between, vectors = nonzero_eigen(solved @ products.T)
    scales = within_scales(between, shrinkage, counts) / np.sqrt(between)[:, None]
    return scales * vectors @ solved


def averaging_weights(codes: Indices) -> Floats:
    """The matrix (c, n) that turns vectors into the mean of each label."""
    members = np.arange(codes.max() + 1)[:, None] == codes
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1)
