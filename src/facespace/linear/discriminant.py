"""Fisher's linear discriminant: the axes along which labels differ most, relative to their spread.

`Scatter` and `discriminant_axes` are the core, for feature vectors of up to a few thousand values.
`fisher` brings faces of any size and number into such coordinates, and the axes back.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.errors import FacespaceError, listing
from facespace.linear.center import Center
from facespace.linear.pca import combine_rows, pca
from facespace.linear.rows import Rows, as_rows
from facespace.linear.span import Span
from facespace.linear.subspace import Subspace, with_positive_peaks

# Accuracy is flat from 0.03 to 0.3 on sets that differ in size, pose and lighting. Estimating
# the amount from the data (oracle approximating shrinkage) did worse with few photos per label.
DEFAULT_SHRINKAGE = 0.1
# Scatter below this share of the total is rounding noise.
NEGLIGIBLE = 1e-10
# With more faces and more pixels than EXACT_RANK, the discriminant is sought among the leading
# REDUCED_RANK principal axes.
EXACT_RANK = 4000
REDUCED_RANK = 500


@dataclass(frozen=True, eq=False)
class Scatter:
    """All that the discriminant needs to know of labeled vectors.

    `counts` (c,) and `means` (c, d) are indexed by label code; a count may be zero. `within` (d, d)
    sums the outer products of the vectors less their label's mean. `width` is d, or the number of
    pixels if the vectors are coordinates in the span of some faces.
    """

    counts: Indices
    means: Floats
    within: Floats
    width: int

    @classmethod
    def of(
        cls, data: Rows | Array, codes: Indices, project: Callable[[Array], Floats] = np.asarray
    ) -> "Scatter":
        """The scatter of `project(rows)`, in one pass. `codes` number the labels from 0."""
        rows = as_rows(data)
        origin = project(rows.take(np.array([0])).array())[0].astype(np.float64)

        def moments(block: Array, span: slice) -> tuple[Indices, Floats, Floats]:
            order = np.argsort(codes[span], kind="stable")
            present, starts = np.unique(codes[span][order], return_index=True)
            vectors = project(block)[order] - origin
            return present, np.add.reduceat(vectors, starts), vectors.T @ vectors

        counts = np.bincount(codes)
        sums, products = np.zeros((len(counts), len(origin))), np.zeros((len(origin),) * 2)
        for present, block_sums, block_products in rows.map(moments):
            sums[present] += block_sums
            products += block_products
        means = sums / np.maximum(counts, 1)[:, None]
        return cls(counts, means + origin, products - sums.T @ means, len(origin))

    @property
    def degrees(self) -> int:
        """The degrees of freedom within labels, taken as 1 where there are none."""
        return max(int(self.counts.sum() - np.count_nonzero(self.counts)), 1)

    @property
    def offsets(self) -> Floats:
        """Rows whose outer products sum to the scatter between labels."""
        return label_offsets(self.counts, self.means)


def label_offsets(counts: Indices, means: Floats) -> Floats:
    """Each label's mean less the overall mean, times the root of its count."""
    return (means - counts @ means / counts.sum()) * np.sqrt(counts)[:, None]


def ridge(shrinkage: float, within: float, total: float, directions: int) -> float:
    """What shrinkage adds to each eigenvalue of the within-label scatter, whose trace is `within`.

    The target is the average over the `directions` in which the vectors can vary within labels.
    Unlike the average over all pixels, it means the same at every resolution.
    """
    return max(shrinkage * within / directions, NEGLIGIBLE * total)


def leading_directions(offsets: Floats) -> tuple[Floats, Floats]:
    """The squared singular values that count, largest first, and the right singular vectors."""
    wide = len(offsets) <= offsets.shape[1]
    values, vectors = np.linalg.eigh(offsets @ offsets.T if wide else offsets.T @ offsets)
    kept = np.flatnonzero(values > NEGLIGIBLE * values.max(initial=0))[::-1]
    values, vectors = values[kept], vectors[:, kept].T
    return values, (vectors / np.sqrt(values)[:, None]) @ offsets if wide else vectors


def unit_rows(axes: Floats) -> Floats:
    """Each axis scaled to length 1."""
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def discriminant_axes(scatter: Scatter, shrinkage: float | None = None) -> Floats:
    """All discriminant axes (k, d), best first; k is less than the number of labels.

    They solve `between @ w = ratio * shrunk @ w`, with `shrunk = (1 - shrinkage) * within +
    ridge * identity`, and are scaled to unit (shrunk) variance within labels. Shrinkage 0 is the
    classic form, which first keeps as many principal axes as `within` has rank. Its axes have
    unit length: some have next to no variance within labels, and would swamp the rest.
    """
    shrinkage = checked_shrinkage(shrinkage)
    offsets, within = scatter.offsets, scatter.within
    spread = float(np.trace(within))
    total = spread + float(np.vdot(offsets, offsets))
    rank = 0 if shrinkage else np.count_nonzero(np.linalg.eigvalsh(within) > NEGLIGIBLE * total)
    if rank:
        values, vectors = np.linalg.eigh(within + offsets.T @ offsets)
        whiten = vectors[:, -rank:] / np.sqrt(values[-rank:])
        return unit_rows(leading_directions(offsets @ whiten)[1] @ whiten.T)
    added = ridge(shrinkage, spread, total, min(scatter.width, scatter.degrees))
    shrunk = (1 - shrinkage) * within + added * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(shrunk))
    return np.sqrt(scatter.degrees) * leading_directions(offsets @ whiten.T)[1] @ whiten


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
    if components is not None and components < 1:
        raise FacespaceError(f"The number of components must be at least 1, not {components}.")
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
    exact = min(count, width) <= EXACT_RANK
    if exact and count <= width:
        # Only the few discriminants are carried back to pixels, not every principal axis.
        center, span = Center.of(rows), Span.of(rows)
        scatter = replace(Scatter.of(span.scores, codes), width=width)
        axes = discriminant_axes(scatter, shrinkage)[:components]
        mean, total = center.mean, float(span.values.sum()) / (count - 1)
        weights = (axes / span.values) @ span.scores.T
        basis = combine_rows(weights.astype(span.precision), rows, center)
    else:
        principal = pca(rows, most=None if exact else REDUCED_RANK)
        scatter = Scatter.of(rows, codes, principal.project)
        scatter = replace(scatter, width=width) if exact else scatter
        axes = discriminant_axes(scatter, shrinkage)[:components]
        mean, total = principal.mean, principal.total_variance
        basis = axes.astype(principal.basis.dtype) @ principal.basis
    if not len(axes):
        raise FacespaceError(
            "Every label has the same mean face, so no axis tells them apart. Check the labels."
        )
    between = np.square(scatter.offsets @ axes.T).sum(axis=0)
    variances = (between + np.vecdot(axes @ scatter.within, axes)) / (count - 1)
    return Subspace(mean, with_positive_peaks(basis), variances, total, orthonormal=False)
