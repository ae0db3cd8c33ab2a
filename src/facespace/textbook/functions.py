"""The four functions of the classic eigenface exercise, with one face per column."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear import neighbors
from facespace.linear.pca import pca as pca_of_rows
from facespace.linear.subspace import Subspace


def pca(X: ArrayLike, k: int) -> tuple[Floats, Floats]:
    """Find the first k principal axes of the columns of X.

    Parameters
    ----------
    X : array of shape (d, n)
        One face per column.
    k : int
        The number of axes. If X has fewer, U has that many columns.

    Returns
    -------
    U : array of shape (d, k)
        The axes.
    mu : array of shape (d, 1)
        The mean.

    Examples
    --------
    >>> X = fs.sample().images[:20].reshape(20, -1).T
    >>> U, mu = fs.textbook.pca(X, 5)
    >>> U.shape, mu.shape
    ((10304, 5), (10304, 1))
    """
    subspace = pca_of_rows(_as_rows(X, "X"), components=k)
    return subspace.basis.T.copy(), subspace.mean[:, None].copy()


def project_pca(X: ArrayLike, U: ArrayLike, mu: ArrayLike) -> Floats:
    """Compute the coefficients `U.T @ (X - mu)`.

    Parameters
    ----------
    X : array of shape (d, n) or (d,)
        One face per column.
    U : array of shape (d, k)
        The axes.
    mu : array of shape (d, 1)
        The mean.

    Returns
    -------
    ndarray of shape (k, n) or (k,)
        The coefficients of each face.

    Examples
    --------
    >>> X = fs.sample().images[:20].reshape(20, -1).T
    >>> U, mu = fs.textbook.pca(X, 5)
    >>> fs.textbook.project_pca(X, U, mu).shape
    (5, 20)
    """
    subspace = _subspace(U, mu)
    return _like(X, subspace.project(_as_rows(X, "X", len(subspace.mean))))


def reconstruct_pca(x: ArrayLike, U: ArrayLike, mu: ArrayLike, k: int) -> Floats:
    """Rebuild faces from their first k coefficients.

    Parameters
    ----------
    x : array of shape (d,), (d, 1) or (d, n)
        One face per column.
    U : array of shape (d, k)
        The axes.
    mu : array of shape (d, 1)
        The mean.
    k : int
        How many axes to use.

    Returns
    -------
    ndarray
        `mu + U[:, :k] @ U[:, :k].T @ (x - mu)`, shaped like x.

    Examples
    --------
    >>> X = fs.sample().images[:20].reshape(20, -1).T
    >>> U, mu = fs.textbook.pca(X, 5)
    >>> fs.textbook.reconstruct_pca(X[:, 0], U, mu, 3).shape
    (10304,)
    """
    subspace = _subspace(U, mu)
    if not 0 <= k <= subspace.components:
        raise FacespaceError(f"k is {k}, but U has {subspace.components} columns.")
    scores = subspace.truncated(k).project(_as_rows(x, "x", len(subspace.mean)))
    return _like(x, subspace.reconstruct(scores))


def classify_nn(Xtest: ArrayLike, X: ArrayLike, Y: ArrayLike) -> Array:
    """Give each test column the label of the nearest training column.

    Parameters
    ----------
    Xtest : array of shape (d, m)
        The faces to classify.
    X : array of shape (d, n)
        One face per column.
    Y : array of shape (n, 1) or (n,)
        Their labels.

    Returns
    -------
    ndarray of shape (m, 1) or (m,)
        The labels, laid out like Y.

    Examples
    --------
    >>> fs.textbook.classify_nn([[0.9]], [[0.0, 1.0]], [7, 8])
    array([8])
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
