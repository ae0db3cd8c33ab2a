"""Principal component analysis."""

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear.products import centered_gram, gram_eigen
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace, with_positive_peaks


def pca(
    data: Rows | Array, *, components: int | None = None, variance: float | None = None
) -> Subspace:
    """The leading axes, by count or by share of variance; with neither, all up to the rank."""
    matrix = as_rows(data).array()
    mean = matrix.mean(axis=0, dtype=np.float64)
    centered = matrix - mean
    wide = len(matrix) <= matrix.shape[1]
    values, vectors = gram_eigen(centered_gram(matrix) if wide else centered.T @ centered)
    if not len(values):
        raise FacespaceError("The faces are all the same. Give at least two that differ.")
    total = float(values.sum())
    if variance is not None:
        components = components_for(values, total, variance)
    values, vectors = values[:components], vectors[:, :components]
    basis = (vectors / np.sqrt(values)).T @ centered if wide else vectors.T
    basis = np.ascontiguousarray(basis, np.float64 if matrix.dtype == np.float64 else np.float32)
    degrees = len(matrix) - 1
    return Subspace(mean, with_positive_peaks(basis), values / degrees, total / degrees)


def spectrum(data: Rows | Array) -> Floats:
    """All nonzero variances, largest first."""
    return pca(data).variances


def components_for(variances: Floats, total: float, share: float) -> int:
    """The fewest leading axes that hold this share of the total variance, or all there are."""
    return min(int(np.searchsorted(np.cumsum(variances), share * total)) + 1, len(variances))
