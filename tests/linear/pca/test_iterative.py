"""The solver for sets too large for a product matrix, made to run on small ones."""

import numpy as np
import pytest
from pictures import sample
from spectra import assert_exact, planted, true_variances

from facespace import FacespaceError, on_progress
from facespace.linear import pca, rows
from facespace.linear.eigenpairs import RitzPairs, descending_eigen
from facespace.linear.pca import direct, iterative

SHAPE = (1500, 300)


@pytest.fixture(autouse=True)
def only_iteration(monkeypatch):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 0)
    monkeypatch.setattr(direct, "LARGEST_SIDE", 0)
    monkeypatch.setattr(rows, "SUMMED_BLOCK_BYTES", 700_000)


@pytest.fixture(scope="module")
def faces():
    images = sample().images
    return np.vstack([images[:, y::5, x::5][:, :22, :18] for y in (0, 2) for x in (0, 1, 2)])


def test_faces_by_count_in_few_passes(faces):
    tasks = set()
    with on_progress(lambda task, *_: tasks.add(task)):
        subspace = pca.pca(faces, components=20)
    assert_exact(subspace, faces.reshape(len(faces), -1))
    assert 3 <= sum("pass" in task for task in tasks) <= 6


def test_the_same_axes_and_signs_as_the_direct_solver(faces, monkeypatch):
    iterated = pca.pca(faces, components=20)
    monkeypatch.undo()
    cosines = np.vecdot(iterated.basis, pca.pca(faces, components=20).basis)
    assert cosines.min() > 0.999


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_by_share(share):
    data = planted((1000, 800), np.arange(1, 800) ** -0.55)
    truth = true_variances(data)
    subspace = pca.pca(data, variance=share)
    assert subspace.components == np.searchsorted(np.cumsum(truth) / truth.sum(), share) + 1
    assert_exact(subspace, data)


@pytest.mark.parametrize(
    "data",
    [
        np.random.default_rng(0).normal(size=SHAPE),
        planted(SHAPE, np.repeat([2.0, 1.0], 100)),
        planted(SHAPE, 0.4 ** np.arange(30)),
        planted(SHAPE, np.r_[1000, 1 / np.arange(1, 200)]).astype(np.float32),
        planted(SHAPE, np.r_[[300] * 9, 1 - np.arange(250) / 1e4]),
        (planted(SHAPE, 100 / np.arange(1, 200)) + 1e5).astype(np.float32),
        (planted(SHAPE, 1e-25 / np.arange(1, 200))).astype(np.float32),
        (planted(SHAPE, 1e25 / np.arange(1, 200))).astype(np.float32),
        planted(SHAPE[::-1], 1 / np.arange(1, 200)),
    ],
    ids=["flat", "repeated", "steep", "one giant", "cliff", "offset", "tiny", "huge", "wide"],
)
def test_hard_spectra(data):
    subspace = pca.pca(data, components=12)
    assert subspace.components == 12
    assert_exact(subspace, data)


def test_duplicates_lower_the_rank(faces):
    data = faces[np.arange(1500) % 9].reshape(1500, -1)
    subspace = pca.pca(data, components=20)
    assert subspace.components == 8
    assert_exact(subspace, data)


def test_rounding_of_the_input_is_no_axis():
    assert pca.pca((planted(SHAPE, [9, 5, 2]) + 1000).astype(np.float32), most=9).components == 3


def test_an_outlier_does_not_blur_the_other_axes():
    data = planted(SHAPE, 0.8 ** np.arange(60))
    data[7] += 100 * np.random.default_rng(0).normal(size=SHAPE[1])
    truth = true_variances(data)[:8]
    np.testing.assert_allclose(pca.pca(data, components=8).variances, truth, rtol=1e-5)


@pytest.mark.parametrize("row", range(3))
def test_an_axis_that_the_sample_lacks_is_found(row):
    data = np.pad(planted(SHAPE, 1 / np.arange(1, 200)), ((0, 0), (0, 1)))
    data[row] = 0
    data[row, -1] = np.sqrt(len(data)) / 9.5
    assert_exact(pca.pca(data, components=12), data)


def test_a_rough_answer_is_never_returned(monkeypatch):
    data = np.random.default_rng(0).normal(size=SHAPE)
    monkeypatch.setattr(iterative, "MOST_PASSES", 3)
    with pytest.raises(FacespaceError, match="cannot be found exactly"):
        pca.pca(data, components=12)
    monkeypatch.setattr(direct, "LARGEST_SIDE", 300)
    assert_exact(pca.pca(data, components=12), data)


def test_identical_rows_are_refused():
    with pytest.raises(FacespaceError, match="all the same"):
        pca.pca(np.full(SHAPE, 7, np.uint8), components=3)


@pytest.mark.parametrize("power", [3, 5, 9])
def test_the_error_bound_holds_and_is_close(power):
    truth = 1 / np.arange(1, 201)
    space = np.linalg.qr((np.random.default_rng(0).normal(size=(25, 200)) * truth**power).T).Q.T
    images = space * truth
    pairs = RitzPairs.of(*descending_eigen(images @ space.T), space, images)
    actual, bound = truth[:10] / pairs.values[:10] - 1, pairs.errors(10)
    assert (actual <= bound + 1e-14).all()
    assert bound.max() < 10 * actual.max()
