import numpy as np
import pytest

from facespace import FacespaceError
from facespace.textbook import classify_nn, pca, project_pca, reconstruct_pca

X = np.random.default_rng(0).integers(0, 256, (40, 12), dtype=np.uint8)


def test_agrees_with_the_svd_of_the_centered_columns():
    U, mu = pca(X, 5)
    assert (U.shape, mu.shape) == ((40, 5), (40, 1))
    np.testing.assert_allclose(mu, X.mean(axis=1, keepdims=True))
    expected = np.linalg.svd(X - mu).U[:, :5]
    np.testing.assert_allclose(np.abs(U.T @ expected), np.eye(5), atol=1e-10)
    np.testing.assert_allclose(project_pca(X, U, mu), U.T @ (X - mu))
    rebuilt = mu + expected[:, :3] @ expected[:, :3].T @ (X - mu)
    np.testing.assert_allclose(reconstruct_pca(X, U, mu, 3), rebuilt)


@pytest.mark.parametrize("x", [X[:, 0], X[:, :1]], ids=["vector", "column"])
def test_one_face_keeps_its_shape(x):
    U, mu = pca(X, 11)
    assert project_pca(x, U, mu.ravel()).shape == (11, *x.shape[1:])
    np.testing.assert_allclose(reconstruct_pca(x, U, mu, 11), x, atol=1e-9, strict=False)
    assert np.array_equal(reconstruct_pca(x, U, mu, 0), mu.reshape(x.shape))


def test_labels_come_from_the_nearest_column():
    gallery = np.array([[0, 170, 255]], np.uint8)
    queries = np.array([[84, 86, 250, 10]], np.uint8)
    assert classify_nn(queries, gallery, ["a", "b", "c"]).tolist() == ["a", "b", "c", "a"]
    assert classify_nn(queries, gallery, [[7], [8], [9]]).tolist() == [[7], [8], [9], [7]]


def test_mistakes_are_named():
    U, mu = pca(X, 5)
    with pytest.raises(FacespaceError, match="transpose"):
        project_pca(X.T, U, mu)
    with pytest.raises(FacespaceError, match="5 columns"):
        reconstruct_pca(X[:, 0], U, mu, 6)
    with pytest.raises(FacespaceError, match="12 columns but Y has 3"):
        classify_nn(X, X, [1, 2, 3])
    with pytest.raises(FacespaceError, match="NaN"):
        classify_nn(X * np.nan, X, range(12))
