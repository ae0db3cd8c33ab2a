"""Exact products of centered rows."""

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear.rows import Rows, as_rows

EXACT_TERMS = 1024


def centered_gram(data: Rows | Array) -> Floats:
    """The float64 inner products (n, n) of the rows less their mean."""
    matrix = as_rows(data).array()
    gram = np.zeros((len(matrix), len(matrix)))
    for start in range(0, matrix.shape[1], EXACT_TERMS):
        columns = matrix[:, start : start + EXACT_TERMS]
        if matrix.dtype == np.uint8:
            shifted = np.subtract(columns, 128, dtype=np.float32)
        else:
            shifted = np.subtract(columns, columns[0], dtype=np.float64)
        gram += shifted @ shifted.T
    if not np.isfinite(gram).all():
        raise FacespaceError("The faces hold NaN or infinite values. Remove or fill them.")
    gram = gram - gram[0] - (gram[:, :1] - gram[0, 0])
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return gram


def gram_eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The nonzero eigenvalues (r,), largest first, and their eigenvectors as columns (n, r)."""
    values, vectors = np.linalg.eigh(gram)
    rank = np.count_nonzero(values > len(gram) * np.finfo(float).eps * values[-1])
    return values[::-1][:rank], np.ascontiguousarray(vectors[:, ::-1][:, :rank])
