from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from facespace.linear import neighbors
from facespace.linear.neighbors import (
    NeighborIndex,
    match,
    match_others,
    nearest,
    squared_distances,
    vote,
)


def plain_vote(labels, count):
    """The winner as the textbook finds it, or None if the tie is never broken."""
    for size in range(min(count, len(labels)), len(labels) + 1):
        (winner, most), *rest = Counter(labels[:size]).most_common()
        if not rest or rest[0][1] < most:
            return winner
    return None


def test_eight_bit_pixels_do_not_wrap_around():
    black, gray = np.array([[0]], np.uint8), np.array([[170]], np.uint8)
    assert nearest(black, gray)[1] == 170
    assert nearest(gray, black)[1] == 170


def test_a_large_offset_costs_no_precision():
    points = np.random.default_rng(0).normal(size=(20, 3))
    found = squared_distances(points[:5] + 1e8, points + 1e8)
    np.testing.assert_allclose(found, cdist(points[:5], points, "sqeuclidean"), atol=1e-6)


@given(st.integers(0, 99), st.integers(1, 70))
def test_tiles_give_the_order_of_one_stable_sort(seed, count):
    generator = np.random.default_rng(seed)
    gallery, queries = (generator.integers(0, 4, (n, 3), np.uint8) for n in (60, 11))
    distances = cdist(queries, gallery)
    expected = distances.argsort(axis=1, kind="stable")[:, :count]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbors, "TILE_ROWS", 17)
        patch.setattr(neighbors, "QUERY_ROWS", 4)
        indices, found = nearest(queries, gallery, count)
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_allclose(found, np.take_along_axis(distances, expected, axis=1))
    np.testing.assert_array_equal(NeighborIndex(gallery).nearest(queries, count)[0], expected)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(1, 14))
def test_the_vote_grows_until_one_label_wins(labels, count):
    (place,), (settled,) = vote(np.array([labels]), count)
    winner = plain_vote(labels, count)
    assert settled == (winner is not None)
    if settled:
        assert place == labels.index(winner)


def test_a_tie_is_followed_however_far_it_goes():
    gallery, codes = np.arange(200.0)[:, None], np.arange(200)
    codes[150] = 70
    assert match(np.array([[-1.0]]), gallery, codes, [1, 5]).tolist() == [[0], [70]]


def test_a_tie_that_never_ends_goes_to_the_nearest():
    assert match(np.array([[2.2]]), np.arange(4.0)[:, None], np.arange(4), [3]) == 2


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_a_row_is_not_its_own_neighbor_but_its_copy_is(dtype):
    generator = np.random.default_rng(1)
    rows = generator.integers(0, 5, (40, 4)).astype(dtype)
    rows[[7, 30]] = rows[2]
    codes = generator.integers(0, 4, 40)
    distances = cdist(rows, rows) + np.diag(np.full(40, np.inf))
    ranked = distances.argsort(axis=1, kind="stable")[:, :-1]
    first, fifth = match_others(rows, codes, [1, 5])
    np.testing.assert_array_equal(first, ranked[:, 0])
    assert codes[fifth].tolist() == [plain_vote(codes[row].tolist(), 5) for row in ranked]
