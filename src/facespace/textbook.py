"""The four functions of the classic eigenface exercise, with one face per column.

They are here so that students can check their own. Mind that the sign of an eigenvector is
arbitrary: compare `abs(U.T @ mine)` with the identity, or compare reconstructions.
"""

import numpy as np
from numpy.typing import ArrayLike

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear import neighbors
from facespace.linear.pca import pca as pca_of_rows
from facespace.linear.subspace import Subspace

__all__ = ["classify_nn", "pca", "project_pca", "reconstruct_pca"]


def pca(X: ArrayLike, k: int) -> tuple[Floats, Floats]:
    """The first k principal axes `U` (d, k) and the mean `mu` (d, 1) of the columns of X (d, n).

    If X has fewer than k axes, `U` has that many columns.
    """
    subspace = pca_of_rows(_as_rows(X, "X"), components=k)
    return subspace.basis.T.copy(), subspace.mean[:, None].copy()


def project_pca(X: ArrayLike, U: ArrayLike, mu: ArrayLike) -> Floats:
    """The coefficients `U.T @ (X - mu)`: (k, n) for X (d, n), and (k,) for X (d,)."""
    subspace = _subspace(U, mu)
    return _like(X, subspace.project(_as_rows(X, "X", len(subspace.mean))))


def reconstruct_pca(x: ArrayLike, U: ArrayLike, mu: ArrayLike, k: int) -> Floats:
    """x, which is (d,), (d, 1) or (d, n), rebuilt from its first k coefficients."""
    subspace = _subspace(U, mu)
    if not 0 <= k <= subspace.components:
        raise FacespaceError(f"k is {k}, but U has {subspace.components} columns.")
    scores = subspace.truncated(k).project(_as_rows(x, "x", len(subspace.mean)))
    return _like(x, subspace.reconstruct(scores))


def classify_nn(Xtest: ArrayLike, X: ArrayLike, Y: ArrayLike) -> Array:
    """For each column of Xtest (d, m), the label of the nearest column of X (d, n).

    Labels Y of shape (n, 1) give (m, 1), and (n,) give (m,).
    """
    gallery, labels = _as_rows(X, "X"), np.asarray(Y)
    if labels.size != len(gallery):
        raise FacespaceError(f"X has {len(gallery)} columns but Y has {labels.size} labels.")
    nearest, _ = neighbors.nearest(_as_rows(Xtest, "Xtest", gallery.shape[1]), gallery)
    return labels.reshape(-1)[nearest if labels.ndim == 2 else nearest[:, 0]]


def _subspace(U: ArrayLike, mu: ArrayLike) -> Subspace:
    mean = np.asarray(mu, np.float64).reshape(-1)
    basis = _as_rows(U, "U", len(mean))
    return Subspace(mean, basis, np.zeros(len(basis)), 0.0)


def _as_rows(columns: ArrayLike, name: str, length: int | None = None) -> Floats:
    matrix = np.asarray(columns, np.float64)
    if matrix.ndim not in (1, 2) or not matrix.size or length not in (None, len(matrix)):
        raise FacespaceError(
            f"{name} has shape {matrix.shape}, but must be ({length or 'd'}, n), with one vector "
            "per column. If yours are in rows, transpose it."
        )
    if not np.isfinite(matrix).all():
        raise FacespaceError(f"{name} holds NaN or infinite values. Replace them.")
    return matrix.reshape(len(matrix), -1).T


def _like(columns: ArrayLike, rows: Floats) -> Floats:
    return rows[0] if np.ndim(columns) == 1 else rows.T
