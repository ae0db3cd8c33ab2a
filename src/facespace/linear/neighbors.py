"""Nearest neighbors by Euclidean distance, and their vote."""

from collections.abc import Callable, Sequence

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.linear.rows import BLOCK_VALUES, Rows, as_rows

# Nearly every tied vote is settled within this many further neighbors.
SPARE_NEIGHBORS = 12


def squared_distances(a: Array, b: Array) -> Floats:
    """The float64 squared distance (len(a), len(b)) of every row of `a` from every row of `b`."""
    # Any row of the data serves as an origin that avoids cancellation, and keeps integers exact.
    origin = b[0].astype(np.float64)
    a, b = a - origin, b - origin
    distances = a @ b.T
    distances *= -2
    distances += np.vecdot(a, a)[:, None]
    distances += np.vecdot(b, b)
    return np.maximum(distances, 0, out=distances)


def smallest(values: Floats, count: int) -> Indices:
    """The columns of the `count` smallest values of each row, in order; the first of equals."""
    if count == 1:
        return values.argmin(axis=1)[:, None]
    if 4 * count >= values.shape[1]:
        return values.argsort(axis=1, kind="stable")[:, :count]
    limits = np.partition(values, count - 1, axis=1)[:, count - 1, None]
    rows, columns = np.nonzero(values <= limits)
    ordered = columns[np.lexsort((values[rows, columns], rows))]
    return ordered[np.searchsorted(rows, np.arange(len(values)))[:, None] + np.arange(count)]


def nearest(queries: Rows | Array, gallery: Rows | Array, count: int = 1) -> tuple[Indices, Floats]:
    """For each query, the indices of its `count` nearest gallery rows and their distances.

    Both results are (queries, count), nearest first; fewer columns if the gallery is smaller.
    The distances are not squared. Memory does not grow with the product of the two sizes.
    """
    gallery = as_rows(gallery)
    found = list(as_rows(queries).map(lambda block, _: _search(block, gallery, count)))
    indices, squares = (np.concatenate(part) for part in zip(*found, strict=True))
    return indices, np.sqrt(squares)


def _search(queries: Array, gallery: Rows, count: int) -> tuple[Indices, Floats]:
    def search_block(block: Array, span: slice) -> tuple[Indices, Floats]:
        step = max(1, BLOCK_VALUES // len(block))
        indices, squares = [], []
        for start in range(0, len(queries), step):
            distances = squared_distances(queries[start : start + step], block)
            indices.append(smallest(distances, count))
            squares.append(np.take_along_axis(distances, indices[-1], axis=1))
        return np.concatenate(indices) + span.start, np.concatenate(squares)

    blocks = gallery.map(search_block)
    best, best_squares = next(blocks)
    for indices, squares in blocks:
        best, best_squares = np.hstack([best, indices]), np.hstack([best_squares, squares])
        kept = smallest(best_squares, count)
        best = np.take_along_axis(best, kept, axis=1)
        best_squares = np.take_along_axis(best_squares, kept, axis=1)
    return best, best_squares


def vote(ranked: Indices, neighbors: int) -> tuple[Indices, Array]:
    """Vote among the first `neighbors` labels of each row, adding more while the vote is tied.

    `ranked` holds label codes, nearest first. Returns the column of the winning label's nearest
    member, and whether the vote was settled. If not, the label that took the lead first wins.
    """
    places = np.arange(ranked.shape[1])
    order = ranked.argsort(axis=1, kind="stable")
    starts = np.diff(np.take_along_axis(ranked, order, axis=1), prepend=-1) != 0
    tally = np.empty_like(order)
    np.put_along_axis(tally, order, places + 1 - _latest(starts), axis=1)
    lead = np.maximum.accumulate(tally, axis=1)
    took_lead = _latest(np.diff(lead, prepend=0) > 0)
    unique = took_lead == _latest(tally == lead)
    unique[:, : min(neighbors, len(places)) - 1] = False
    settled = unique.any(axis=1)
    rows = np.arange(len(ranked))
    winners = ranked[rows, took_lead[rows, np.where(settled, unique.argmax(axis=1), -1)]]
    return (ranked == winners[:, None]).argmax(axis=1), settled


def _latest(marks: Array) -> Indices:
    """For each place in a row, the last marked place up to it."""
    return np.maximum.accumulate(marks * np.arange(marks.shape[1]), axis=1)


def match(
    queries: Rows | Array, gallery: Rows | Array, codes: Indices, neighbors: Sequence[int]
) -> Indices:
    """For each count of neighbors and each query, the nearest gallery row of the winning label."""
    rows = as_rows(queries)
    return elect(
        lambda which, count: nearest(rows.take(which), gallery, count)[0],
        len(rows),
        codes,
        neighbors,
    )


def elect(
    rank: Callable[[Indices, int], Indices], queries: int, codes: Indices, neighbors: Sequence[int]
) -> Indices:
    """Like `match`, where `rank(which, count)` lists the nearest rows of those queries."""
    matches = np.empty((len(neighbors), queries), np.intp)
    pending = np.arange(queries)
    count = 1 if max(neighbors) == 1 else max(neighbors) + SPARE_NEIGHBORS
    while len(pending):
        ranked = rank(pending, count)
        tied = np.zeros(len(pending), bool)
        for row, voters in zip(matches, neighbors, strict=True):
            places, settled = vote(codes[ranked], voters)
            row[pending] = ranked[np.arange(len(pending)), places]
            tied |= ~settled
        if ranked.shape[1] < count:
            break
        pending, count = pending[tied], 8 * count
    return matches
