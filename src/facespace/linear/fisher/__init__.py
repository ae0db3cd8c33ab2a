"""Fisher's linear discriminant: the axes along which labels differ most, for their spread."""

import logging
from collections.abc import Sequence

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.errors import FacespaceError
from facespace.linear.center import Center
from facespace.linear.fisher.axes import averaging_weights, discriminant_axes, discriminant_weights
from facespace.linear.pca import pca
from facespace.linear.pca.axis_count import ALL_THE_SAME, check_request
from facespace.linear.products import centered_gram, combine_rows, gram_eigen
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace, with_positive_peaks
from facespace.parallel import serial_blas_if_small
from facespace.phrases import listing

# Accuracy is flat from 0.03 to 0.3 on sets that differ in size, pose and lighting. Estimating
# the amount from the data (oracle approximating shrinkage) did worse with few photos per label.
DEFAULT_SHRINKAGE = 0.1
# With less than this, a linear system in the Gram matrix is too ill-conditioned to rely on.
SOLVABLE_SHRINKAGE = 1e-3
# With more faces and more pixels than EXACT_RANK, the discriminant is sought among the leading
# REDUCED_RANK principal axes.
EXACT_RANK = 4000
REDUCED_RANK = 500


def checked_shrinkage(shrinkage: float | None) -> float:
    """The given amount, or the default."""
    if shrinkage is not None and not 0 <= shrinkage <= 1:
        raise FacespaceError(f"Shrinkage must be between 0 and 1, not {shrinkage}.")
    return DEFAULT_SHRINKAGE if shrinkage is None else shrinkage


def label_codes(labels: Sequence[object] | Array) -> Indices:
    """Number the labels from 0 in order of first appearance."""
    codes: dict[object, int] = {}
    return np.array([codes.setdefault(label, len(codes)) for label in labels], np.intp)


def check_labels(labels: Sequence[str]) -> None:
    """Refuse labels from which no discriminant can be learned."""
    distinct = list(dict.fromkeys(labels))
    if len(distinct) < 2:
        found = f"only '{distinct[0]}'" if distinct and distinct[0] != "" else "none"
        raise FacespaceError(
            f"Fisherfaces need at least two labels, and these faces have {found}. Put each "
            "label's photos in a folder of their own, give --labels, or use eigenfaces."
        )
    if len(distinct) == len(labels):
        raise FacespaceError(
            f"Fisherfaces learn how photos of one label vary, but each of the {len(distinct)} "
            f"labels ({listing(distinct)}) has one training photo. Add photos, or use eigenfaces."
        )


def fisher(
    data: Rows | Array,
    labels: Sequence[str],
    *,
    components: int | None = None,
    shrinkage: float | None = None,
) -> Subspace:
    """Fisherfaces: the leading `components` discriminant axes of the rows, or all there are."""
    rows = as_rows(data)
    if len(labels) != len(rows):
        raise FacespaceError(
            f"There are {len(rows)} faces but {len(labels)} labels; give one each."
        )
    check_request(components, None)
    check_labels(labels)
    subspace = fit_discriminant(rows, label_codes(labels), checked_shrinkage(shrinkage), components)
    if components is not None and subspace.components < components:
        logging.getLogger(__name__).warning(
            "Kept %d of the %d components asked for: these labels have no more discriminant axes.",
            subspace.components,
            components,
        )
    return subspace


def fit_discriminant(
    rows: Rows, codes: Indices, shrinkage: float | None, components: int | None = None
) -> Subspace:
    """`fisher` for label codes, without its checks and notes."""
    count, width = rows.shape
    few = count <= EXACT_RANK and count - codes.max() - 1 <= width
    fit = _through_gram if few else _through_principal_axes
    with serial_blas_if_small(min(rows.shape)):
        subspace = fit(rows, codes, checked_shrinkage(shrinkage), components)
    if not subspace.components:
        raise FacespaceError(
            "Every label has the same mean face, so no axis tells them apart. Check the labels."
        )
    return subspace


def _through_gram(rows: Rows, codes: Indices, shrinkage: float, components: int | None) -> Subspace:
    """Only the few discriminants are carried back to pixels, not every principal axis."""
    center, width = Center.of(rows), rows.shape[1]
    gram = centered_gram(rows, center)
    if gram.trace() <= 0:
        raise FacespaceError(ALL_THE_SAME)
    if shrinkage >= SOLVABLE_SHRINKAGE:
        weights = discriminant_weights(gram, codes, shrinkage, width)[:components]
    else:
        values, vectors = gram_eigen(gram)
        means = averaging_weights(codes) @ vectors * np.sqrt(values)
        axes = discriminant_axes(values, np.bincount(codes), means, shrinkage, width)[:components]
        weights = (axes / np.sqrt(values)) @ vectors.T
    basis = combine_rows(weights.astype(rows.precision), rows, center)
    variances = np.square(weights @ gram).sum(axis=1) / (len(rows) - 1)
    total = float(gram.trace()) / (len(rows) - 1)
    return Subspace(center.mean, with_positive_peaks(basis), variances, total, orthonormal=False)


def _through_principal_axes(
    rows: Rows, codes: Indices, shrinkage: float, components: int | None
) -> Subspace:
    reduced = min(rows.shape) > EXACT_RANK
    principal = pca(rows, most=REDUCED_RANK if reduced else None)
    counts, values = np.bincount(codes), principal.variances * (len(rows) - 1)
    means = _score_sums(rows, codes, principal) / np.maximum(counts, 1)[:, None]
    width = principal.components if reduced else rows.shape[1]
    axes = discriminant_axes(values, counts, means, shrinkage, width)[:components]
    basis = with_positive_peaks(axes.astype(principal.basis.dtype) @ principal.basis)
    variances = np.square(axes) @ principal.variances
    return Subspace(principal.mean, basis, variances, principal.total_variance, orthonormal=False)


def _score_sums(rows: Rows, codes: Indices, principal: Subspace) -> Floats:
    """The sum of each label's scores, in one pass."""

    def of_block(block: Array, span: slice) -> tuple[Indices, Floats]:
        order = np.argsort(codes[span], kind="stable")
        present, starts = np.unique(codes[span][order], return_index=True)
        return present, np.add.reduceat(principal.project(block)[order], starts)

    sums = np.zeros((codes.max() + 1, principal.components))
    for present, part in rows.map(of_block, "Averaging each label"):
        sums[present] += part
    return sums
