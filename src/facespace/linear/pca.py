"""Principal component analysis, with every variance within 1e-4 of that from a float64 SVD.

It decomposes the smaller of the Gram and scatter matrices, or iterates over the rows where both
are too large. An axis counts as zero if its variance is within rounding error of the first's.
"""

import logging
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear import filtering, tiles
from facespace.linear.center import Center
from facespace.linear.products import centered_gram, centered_scatter, unsquared_eigen
from facespace.linear.ritz import descending_eigen, rank_of
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace, with_positive_peaks
from facespace.linear.threads import serial_blas
from facespace.linear.wanted import Wanted, check_request, components_for

__all__ = ["components_for", "pca", "spectrum"]

# Up to this many faces or pixels, whichever are fewer, the matrix of products is always formed.
DIRECT_SIDE = 5000
# Past this it never is: decomposing it would take over 10 GB.
LARGEST_SIDE = 16384
# Below this size BLAS threads gain little, and they go on spinning while ours need the cores.
THREADED_SIDE = 600
# The product blurs eigenvalues below this share of the first.
BLURRED = 1e-10


def pca(
    data: Rows | Array,
    *,
    components: int | None = None,
    variance: float | None = None,
    most: int | None = None,
) -> Subspace:
    """The leading axes, by count or by share of variance; with neither, all up to the rank.

    A note says so if there are fewer than `components`; `most` limits the count without one.
    The basis is float32, unless the rows hold values that float32 cannot.
    """
    check_request(components, variance)
    rows = _checked(data)
    limits = (len(rows) - 1, rows.shape[1], components, most)
    wanted = Wanted(int(min(filter(None, limits))), None if variance == 1 else variance)
    with _threads_for(rows):
        center = Center.of(rows)
        values, axes, total = _iterated(rows, center, wanted) or _direct(rows, center, wanted)
    if components is not None and len(values) < min(components, most or components):
        logging.getLogger(__name__).warning(
            "Kept %d of the %d components asked for: these %d faces vary in no more directions.",
            len(values),
            components,
            len(rows),
        )
    basis = with_positive_peaks(np.require(axes, _precision(rows), ["C", "O"]))
    return Subspace(center.mean, basis, values / (len(rows) - 1), total / (len(rows) - 1))


def spectrum(data: Rows | Array) -> Floats:
    """All nonzero variances, largest first."""
    rows = _checked(data)
    with _threads_for(rows):
        center = Center.of(rows)
        values = np.linalg.eigvalsh(_product(rows, center, np.float64))[::-1]
        if _is_blurred(values[: _rank(rows, center, values)]):
            values, _ = unsquared_eigen(rows, center, _is_wide(rows))
    return values[: _rank(rows, center, values)] / (len(rows) - 1)


def combine_rows(weights: Floats, rows: Rows, center: Center) -> Floats:
    """`weights @ (rows - mean)` in the precision of `weights`, whose rows must each sum to zero."""
    shift = center.shift(rows, weights.dtype)
    return rows.sum(lambda block, span: tiles.combine(weights[:, span], block, shift), "Combining")


def _checked(data: Rows | Array) -> Rows:
    rows = as_rows(data)
    if rows.dtype.kind not in "biuf" or rows.dtype.itemsize > 8:
        raise FacespaceError(f"Faces must hold real numbers of up to 64 bits, not {rows.dtype}.")
    if len(rows) < 2 or not rows.shape[1]:
        raise FacespaceError(
            f"Principal axes need at least two faces, and there is {len(rows)} "
            f"of {rows.shape[1]} values. Give more."
        )
    return rows


def _iterated(rows: Rows, center: Center, wanted: Wanted) -> tuple[Floats, Floats, float] | None:
    side = min(rows.shape)
    if side <= DIRECT_SIDE or center.scatter <= 0:
        return None
    from facespace.linear import iterative

    if not wanted.share and not iterative.is_worthwhile(wanted.most, side):
        return None
    found = iterative.leading_axes(rows, center, wanted)
    if found is None:
        return None
    rank = _rank(rows, center, found[0])
    return found[0][:rank], found[1][:rank], center.scatter


def _direct(rows: Rows, center: Center, wanted: Wanted) -> tuple[Floats, Floats, float]:
    values, vectors, total = _product_eigen(rows, center, wanted)
    if not _is_wide(rows):
        return values, vectors, total
    # The rounding of float32 is set by the whole scatter, and a faint axis would drown in it.
    faint = total > 1e4 * len(rows) * values[-1] or not 1e-50 < total < 1e50
    weights = (vectors / np.sqrt(values)[:, None]).astype(np.float64 if faint else _precision(rows))
    return values, combine_rows(weights, rows, center), total


def _product_eigen(rows: Rows, center: Center, wanted: Wanted) -> tuple[Floats, Floats, float]:
    """The wanted eigenpairs of the smaller product, and its trace, by the quickest exact way."""
    if (
        rows.dtype == np.float32
        and 4 * wanted.most < min(rows.shape)
        and 1e-20 < center.scatter < 1e30
    ):
        product = _product(rows, center, np.float32)
        values, vectors = _kept(rows, center, wanted, *_eigen(product, rows, wanted), product)
        # Rounding moves an eigenvalue by at most some tens of float32 steps of a diagonal entry.
        if 16 * values[-1] > product.diagonal().max():
            return values, vectors, float(product.trace())
    product = _product(rows, center, np.float64)
    values, vectors = _kept(rows, center, wanted, *_eigen(product, rows, wanted), product)
    if _is_blurred(values):
        exact = unsquared_eigen(rows, center, _is_wide(rows))
        values, vectors = _kept(rows, center, wanted, *exact, product)
    return values, vectors, float(product.trace())


def _product(rows: Rows, center: Center, dtype: DTypeLike) -> Floats:
    if min(rows.shape) > LARGEST_SIDE:
        raise FacespaceError(
            f"So many axes of {len(rows):,} faces of {rows.shape[1]:,} values cannot be found "
            "exactly in reasonable memory. Ask for fewer --components, or use a smaller --size."
        )
    return (centered_gram if _is_wide(rows) else centered_scatter)(rows, center, dtype)


def _eigen(product: Floats, rows: Rows, wanted: Wanted) -> tuple[Floats, Floats]:
    pairs = filtering.leading_eigen(
        product, wanted, 1e-7 if _precision(rows) == np.float32 else 1e-18
    )
    return (pairs.values, pairs.vectors) if pairs else descending_eigen(product)


def _kept(
    rows: Rows, center: Center, wanted: Wanted, values: Floats, vectors: Floats, product: Floats
) -> tuple[Floats, Floats]:
    count = min(wanted.count(values, product.trace()), _rank(rows, center, values))
    return values[:count], vectors[:count]


def _rank(rows: Rows, center: Center, values: Floats) -> int:
    """How many eigenvalues stand above both our rounding and that of the stored values."""
    rank = rank_of(values, min(rows.shape))
    if not rank:
        raise FacespaceError("The faces are all the same. Give at least two that differ.")
    if rows.dtype.kind != "f" or rows.dtype.itemsize < 4:
        return rank
    mean_square = np.square(center.mean).mean() + center.scatter / np.prod(rows.shape)
    # The largest eigenvalue of a matrix of independent errors of this size, with a margin.
    noise = (0.4 * float(np.finfo(rows.dtype).eps) * np.sqrt(rows.shape).sum()) ** 2 * mean_square
    return max(1, int(np.count_nonzero(values[:rank] > noise)))


def _is_blurred(values: Floats) -> bool:
    return bool(values[-1] < BLURRED * values[0])


def _is_wide(rows: Rows) -> bool:
    return len(rows) <= rows.shape[1]


def _precision(rows: Rows) -> np.dtype[Any]:
    return np.result_type(rows.dtype, np.float32)


def _threads_for(rows: Rows) -> AbstractContextManager[object]:
    return serial_blas if min(rows.shape) < THREADED_SIDE else nullcontext()
