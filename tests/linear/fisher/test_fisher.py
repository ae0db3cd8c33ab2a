import tracemalloc

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facespace.errors import FacespaceError
from facespace.linear import fisher as discriminant
from facespace.linear import rows
from facespace.linear.fisher import fisher


def clusters(count, width, labels, seed=0):
    generator = np.random.default_rng(seed)
    codes = np.arange(count) % labels
    noise = generator.normal(size=(count, width)) * np.linspace(0.3, 3, width)
    return noise + generator.normal(size=(labels, width))[codes] + 50, codes.astype(str)


def assert_same_axes(found, expected, tolerance=1e-8):
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(expected, axis=1)
    np.testing.assert_allclose(np.abs(np.vecdot(found, expected)) / lengths, 1, atol=tolerance)


@pytest.mark.parametrize("count, width", [(24, 60), (90, 12), (40, 3)])
@pytest.mark.parametrize("shrinkage", [1e-4, 0.1, 1])
def test_axes_solve_the_generalized_eigenproblem_in_pixel_space(count, width, shrinkage):
    data, labels = clusters(count, width, 5)
    means = np.array([data[labels == label].mean(axis=0) for label in labels])
    within, between = (x.T @ x for x in (data - means, means - data.mean(axis=0)))
    sphere = np.eye(width) * within.trace() / min(width, count - 5)
    shrunk = ((1 - shrinkage) * within + shrinkage * sphere) / (count - 5)
    expected = eigh(between, shrunk)[1].T[::-1][:4]
    model = fisher(data, labels, shrinkage=shrinkage)
    signs = np.sign(np.vecdot(model.basis, expected))[:, None]
    np.testing.assert_allclose(model.basis, signs * expected, atol=1e-8)
    np.testing.assert_allclose(model.variances, model.project(data).var(axis=0, ddof=1))
    assert model.total_variance == pytest.approx(data.var(axis=0, ddof=1).sum())


@pytest.mark.parametrize("count, width", [(24, 60), (90, 12)])
def test_no_shrinkage_is_pca_then_lda(count, width):
    data, labels = clusters(count, width, 4)
    principal = PCA(min(count - 4, width), svd_solver="full").fit(data)
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(principal.transform(data), labels)
    basis = fisher(data, labels, shrinkage=0).basis
    assert_same_axes(basis, lda.scalings_.T[:3] @ principal.components_)
    np.testing.assert_allclose(np.linalg.norm(basis, axis=1), 1)


def test_a_planted_difference_is_found_under_larger_noise():
    data = np.random.default_rng(0).normal(size=(400, 6)) * [30, 20, 10, 1, 10, 10]
    data[:200, 3] += 8
    basis = fisher(data, ["a"] * 200 + ["b"] * 200).basis
    assert_same_axes(basis, np.eye(6)[[3]], tolerance=0.01)


def test_shrinkage_means_the_same_at_every_resolution():
    data, labels = clusters(20, 30, 4)
    doubled = np.repeat(data, 4, axis=1)
    scores = (np.abs(fisher(x, labels).project(x)) for x in (data, doubled))
    np.testing.assert_allclose(*scores, atol=1e-8)


@pytest.mark.parametrize("shrinkage", [None, 0])
def test_shuffled_faces_give_the_same_signs(shrinkage):
    data, labels = clusters(30, 50, 4)
    order = np.random.default_rng(1).permutation(30)
    shuffled = fisher(data[order], labels[order], shrinkage=shrinkage)
    expected = fisher(data, labels, shrinkage=shrinkage)
    np.testing.assert_allclose(shuffled.basis, expected.basis, atol=1e-7)


@pytest.mark.parametrize(
    "faces, labels, shrinkage, axes",
    [
        ([0, 1, 2, 3, 4], "00123", None, 3),
        ([0, 1, 2, 3, 4], "00123", 0, 1),
        ([0, 0, 1, 1, 2, 2], "aabbcc", None, 2),
        ([0, 0, 1, 1, 2, 2], "aabbcc", 0, 2),
        ([0, 1, 0, 1, 2, 3], "aabbcc", None, 1),
        ([0, 0, 1, 2, 3, 3], "aaabbb", 0, 1),
    ],
)
def test_lone_photos_and_copies_give_the_axes_that_exist(faces, labels, shrinkage, axes):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 40), np.uint8)[faces]
    model = fisher(pixels, list(labels), shrinkage=shrinkage)
    assert model.components == axes
    assert np.isfinite(model.basis).all()
    assert (model.variances > 0).all()


@pytest.mark.parametrize(
    "labels, options, message",
    [
        ("aaaa", {}, "only 'a'"),
        (["", "", "", ""], {}, "have none"),
        ("abcd", {}, "each of the 4 labels .* one training photo"),
        ("aab", {}, "4 faces but 3 labels"),
        ("aabb", {"shrinkage": 2}, "between 0 and 1"),
        ("aabb", {"shrinkage": float("nan")}, "between 0 and 1"),
        ("aabb", {"components": 0}, "at least 1"),
        ("aabb", {"components": 1.5}, "whole number"),
    ],
)
def test_refusals_say_what_was_found(labels, options, message):
    with pytest.raises(FacespaceError, match=message):
        fisher(clusters(4, 9, 2)[0], list(labels), **options)


def test_labels_with_the_same_mean_are_refused():
    data = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    with pytest.raises(FacespaceError, match="same mean"):
        fisher(data, list("aabb"))


def test_two_labels_have_one_axis_and_a_note(caplog):
    assert fisher(*clusters(12, 20, 2), components=2).components == 1
    assert "Kept 1 of the 2" in caplog.text


def test_large_images_need_no_pixels_by_pixels_matrix():
    pixels = np.random.default_rng(0).integers(0, 256, (10, 256, 256), np.uint8)
    tracemalloc.start()
    model = fisher(pixels, list("aaaaabbbbb"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.basis.shape == (1, 256 * 256)
    assert peak < 50e6


def test_a_large_set_is_read_in_blocks_and_reduced_first(monkeypatch):
    data, labels = clusters(120, 8, 4)
    wide = data @ np.linalg.qr(np.random.default_rng(2).normal(size=(70, 8))).Q.T
    expected = fisher(data, labels).project(data)
    monkeypatch.setattr(discriminant, "EXACT_RANK", 50)
    monkeypatch.setattr(discriminant, "REDUCED_RANK", 8)
    monkeypatch.setattr(rows, "BLOCK_VALUES", 7 * 70)
    found = fisher(wide, labels).project(wide)
    assert subspace_angles(found, expected).max() < 1e-6
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-6)


def test_a_span_from_a_sample_tells_labels_apart_as_the_exact_axes_do(monkeypatch):
    rng = np.random.default_rng(0)
    deviations, codes = 1 / np.arange(1, 301), np.arange(3000) % 4
    data = (rng.normal(size=(3000, 300)) + rng.normal(size=(4, 300))[codes] / 2) * deviations
    centered = data - data.mean(axis=0)
    leading = centered @ np.linalg.eigh(centered.T @ centered)[1][:, -40:]
    labels = list(map(str, codes))
    expected = fisher(leading, labels).variances.sum()
    monkeypatch.setattr(discriminant, "EXACT_RANK", 50)
    monkeypatch.setattr(discriminant, "REDUCED_RANK", 40)
    assert fisher(data, labels).variances.sum() == pytest.approx(expected, rel=0.03)
