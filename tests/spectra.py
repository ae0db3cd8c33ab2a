"""Matrices with a planted spectrum, and the check of a subspace against a float64 SVD."""

import numpy as np


def planted(shape, deviations, seed=0):
    """Centered rows with exactly these standard deviations, along random axes."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(shape[0], len(deviations)))
    scores = np.linalg.qr(scores - scores.mean(axis=0)).Q * np.sqrt(shape[0] - 1)
    axes = np.linalg.qr(rng.normal(size=(shape[1], len(deviations)))).Q.T
    return (scores * deviations) @ axes


def centered(data):
    shifted = data - data[0].astype(np.float64)
    return shifted - shifted.mean(axis=0)


def true_variances(data):
    return np.linalg.svd(centered(data), compute_uv=False) ** 2 / (len(data) - 1)


def assert_exact(subspace, data):
    truth, basis = true_variances(data), subspace.basis.astype(np.float64)
    kept = truth[: subspace.components]
    np.testing.assert_allclose(subspace.variances, kept, rtol=1e-4)
    np.testing.assert_allclose(subspace.total_variance, truth.sum(), rtol=1e-5)
    np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-4)
    np.testing.assert_allclose((centered(data) @ basis.T).var(axis=0, ddof=1), kept, rtol=1e-4)
    mean = data.mean(axis=0, dtype=np.float64)
    np.testing.assert_allclose(subspace.mean, mean, rtol=1e-12, atol=1e-6 * truth.sum() ** 0.5)
    assert np.array_equal(basis.max(axis=1), np.abs(basis).max(axis=1))
