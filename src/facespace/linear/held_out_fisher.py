"""Exact leave-one-out Fisherfaces: each fold is a rank-one change to one shared decomposition."""

from collections.abc import Iterator, Sequence

import numpy as np

from facespace.arrays import Floats, Indices
from facespace.linear.discriminant import (
    NEGLIGIBLE,
    Scatter,
    label_offsets,
    leading_directions,
    ridge,
    unit_rows,
)
from facespace.linear.rows import BLOCK_VALUES
from facespace.linear.secular import Downdates
from facespace.linear.span import Span
from facespace.progress import track


def held_out_distances(
    span: Span, codes: Indices, shrinkage: float, components: Sequence[int | None]
) -> tuple[Floats, Indices]:
    """Squared distances (counts of components, n, n), and the number of axes behind each row.

    Row i compares face i with every face, on the first (None: all) discriminant axes fitted
    without face i, up to one factor for the whole row.
    """
    folds = _Folds(span, codes)
    count = len(span)
    distances = np.zeros((len(components), count, count), span.precision)
    used = np.zeros((len(components), count), np.intp)
    every = (folds.shrunk(i, shrinkage) for i in range(count)) if shrinkage else folds.classic()
    for face, scores in enumerate(track(every, "Leaving out each face", count)):
        squares = np.square(scores - scores[:, face, None])
        for index, most in enumerate(components):
            distances[index, face] = squares[:most].sum(axis=0)
            used[index, face] = len(squares[:most])
    return distances[..., span.originals], used


class _Folds:
    """Gives the scores (k, n) of all faces on the discriminants of each fold.

    Both forms follow `discriminant_axes`: whiten one scatter, then take the leading directions of
    the label means. That scatter is diagonal less one outer product, so whitening is cheap.
    """

    def __init__(self, span: Span, codes: Indices) -> None:
        self.span, self.codes = span, codes
        self.scatter = scatter = Scatter.of(span.scores, codes)
        spreads, turn = np.linalg.eigh(scatter.within)
        self.spreads = np.maximum(spreads, 0)
        # `turned` things are in the eigenbasis of the scatter within labels.
        self.turned_scores = span.scores @ turn
        self._turned_gallery = self.turned_scores.T.astype(span.precision)
        self.turned_means = scatter.means @ turn
        sizes = scatter.counts[codes]
        residuals = self.turned_scores - self.turned_means[codes]
        # A face's part in that scatter is the outer product of its row here.
        self.parts = residuals * np.sqrt((sizes > 1) * sizes / np.maximum(sizes - 1, 1))[:, None]
        self.degrees = np.maximum(scatter.degrees - (sizes > 1), 1)
        self.totals = span.totals_without_each

    def shrunk(self, face: int, shrinkage: float) -> Floats:
        part = self.parts[face]
        directions = min(self.span.width, self.degrees[face])
        added = ridge(shrinkage, self.spreads.sum() - part @ part, self.totals[face], directions)
        scale = 1 / np.sqrt((1 - shrinkage) * self.spreads + added)
        offsets = self._offsets(face, self.turned_means, self.turned_scores) * scale
        axes = _discriminants(offsets, np.sqrt(1 - shrinkage) * part * scale)
        return (axes * scale).astype(self.span.precision) @ self._turned_gallery

    def classic(self) -> Iterator[Floats]:
        span, ranks = self.span, self._within_ranks()
        count, rank = span.scores.shape
        first = ranks.min()
        step = max(1, BLOCK_VALUES // (rank * (rank - first + 1)))
        for start in range(0, count, step):
            faces = np.arange(start, min(start + step, count))
            downdates = Downdates(span, faces)
            # Only the few principal axes that a fold discards are solved for.
            last = np.empty((len(faces), rank - first, rank))
            for number in range(first, rank):
                last[:, number - first] = downdates.axis(number)[1]
            for face, axes in zip(faces.tolist(), last, strict=True):
                if ranks[face]:
                    yield self._classic(face, axes[ranks[face] - first :])
                else:
                    yield self.shrunk(face, 0)

    def _classic(self, face: int, discarded: Floats) -> Floats:
        scores, scale = self.span.scores, 1 / np.sqrt(self.span.values)
        barred = np.linalg.qr((discarded * scale).T).Q
        part = scores[face] * np.sqrt(len(scores) / (len(scores) - 1))
        rows = np.vstack([self._offsets(face, self.scatter.means, scores), part]) * scale
        rows -= rows @ barred @ barred.T
        return unit_rows(_discriminants(rows[:-1], rows[-1]) * scale) @ scores.T

    def _within_ranks(self) -> Indices:
        """The rank of each fold's scatter within labels, by Sylvester's law of inertia."""
        above = self.spreads - NEGLIGIBLE * self.totals[:, None]
        return (above > 0).sum(axis=1) - ((np.square(self.parts) / above).sum(axis=1) > 1)

    def _offsets(self, face: int, means: Floats, scores: Floats) -> Floats:
        code, counts, means = self.codes[face], self.scatter.counts.copy(), means.copy()
        counts[code] -= 1
        means[code] += (means[code] - scores[face]) / max(counts[code], 1)
        return label_offsets(counts, means)


def _discriminants(offsets: Floats, part: Floats) -> Floats:
    """The axes for these label offsets, where the scatter to whiten is I - part part^T."""
    root = max(1 - float(part @ part), NEGLIGIBLE**2) ** 0.5
    stretch = part / (root * (1 + root))

    def whiten(rows: Floats) -> Floats:
        return rows + np.outer(rows @ part, stretch)

    return whiten(leading_directions(whiten(offsets))[1])
