import numpy as np
import pytest

import facespace as fs
from facespace import textbook


def by_covariance(X, k):
    mu = X.mean(axis=1)
    X -= mu[:, None]
    return np.linalg.eigh(np.cov(X)).eigenvectors[:, ::-1][:, :k], mu


def unnormalized(X, k):
    A = X - X.mean(axis=1, keepdims=True)
    return A @ np.linalg.eigh(A.T @ A).eigenvectors[:, ::-1][:, :k], X.mean(axis=1)


def test_right_functions_pass():
    rest = textbook.project_pca, textbook.reconstruct_pca, textbook.classify_nn
    result = textbook.check(by_covariance, *rest)
    assert result.passed
    assert len(result.checked) == 4


@pytest.mark.parametrize(
    ("name", "function", "finding"),
    [
        ("pca", unnormalized, "not normalized"),
        ("pca", lambda X, k: (np.linalg.svd(X, False).U[:, :k], X.mean(1)), "Mean not subtracted"),
        ("pca", lambda X, k: (np.linalg.eigh(np.cov(X))[1][:, :k], X.mean(1)), "Smallest"),
        ("pca", lambda X, k: (by_covariance(X, k)[0].T, 0), "should be (d, k)"),
        ("project_pca", lambda X, U, mu: U @ X, "stopped with ValueError"),
        ("reconstruct_pca", lambda x, U, mu, k: mu + U @ U.T @ (x - mu), "only the first k"),
        ("reconstruct_pca", lambda x, U, mu, k: U[:, :k] @ U[:, :k].T @ (x - mu), "added back"),
        ("classify_nn", lambda T, X, Y: Y[(T.T @ X).argmax(axis=1)], "values are wrong"),
        ("classify_nn", lambda T, X, Y: Y[abs(T.T[..., None] - X).sum(1).argmin(1)], "absolute"),
    ],
)
def test_a_mistake_is_named(name, function, finding):
    (found,) = textbook.check(**{name: function}).findings
    assert found.startswith(name)
    assert finding in found


def test_results_in_place_of_functions_are_refused():
    with pytest.raises(fs.FacespaceError, match="functions themselves"):
        textbook.check(np.eye(2))
