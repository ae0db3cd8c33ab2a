import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from facespace import FacespaceError, Subspace, parallel
from facespace.linear import tiles
from facespace.linear.pca import pca

RNG = np.random.default_rng(0)


def oblique(width=30, count=5, dtype=np.float64):
    basis = RNG.normal(size=(count, width)).astype(dtype)
    return Subspace(RNG.normal(size=width), basis, np.ones(count), 1.0, orthonormal=False)


@pytest.mark.parametrize("count", [0, 1, 3, 2500])
def test_project(count):
    subspace, data = oblique(1100), RNG.integers(0, 256, (count, 1100), dtype=np.uint8)
    np.testing.assert_allclose(subspace.project(data), (data - subspace.mean) @ subspace.basis.T)


def test_project_copies_only_tiles():
    subspace, data = oblique(10_000, dtype=np.float32), np.zeros((3000, 10_000), np.uint8)
    tracemalloc.start()
    with threadpool_limits(2):
        subspace.project(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 2


def test_scores_are_centered_though_float32_cannot_hold_the_mean():
    data = (RNG.normal(size=(50, 400)) + 1e6).astype(np.float32)
    assert np.abs(pca(data, components=5).project(data).mean(axis=0)).max() < 1e-5


@pytest.mark.parametrize("count", [2, 5])
def test_reconstruction_is_least_squares(count):
    subspace, data = oblique(), RNG.normal(size=(4, 30))
    axes = subspace.basis[:count]
    weights = np.linalg.lstsq(axes.T, (data - subspace.mean).T)[0]
    rebuilt = subspace.reconstruct(subspace.project(data)[:, :count])
    np.testing.assert_allclose(rebuilt, subspace.mean + weights.T @ axes)


def test_round_trip_through_arrays():
    subspace = oblique().truncated(3)
    again = Subspace.from_arrays(subspace.to_arrays("shape."), "shape.")
    assert (again.components, again.orthonormal, again.total_variance) == (3, False, 1.0)
    assert np.array_equal(again.basis, subspace.basis)
    assert not again.basis.flags.writeable


def test_misfits_are_refused():
    with pytest.raises(FacespaceError, match="takes 30 values"):
        oblique().project(np.zeros((1, 31)))
    with pytest.raises(FacespaceError, match=r"NaN.*index 1"):
        oblique().project(np.zeros((2, 30)) + np.array([[0], [np.nan]]))
    with pytest.raises(FacespaceError, match="at most 5 scores"):
        oblique().reconstruct(np.zeros((1, 6)))


def test_products_do_not_depend_on_the_number_of_threads():
    block, shift = RNG.random((1100, 1030), np.float32), RNG.random(1030, np.float32)
    weights = RNG.random((3, 1100), np.float32)
    results = []
    for count in (1, 3):
        with threadpool_limits(count):
            cross = tiles.mirror(tiles.cross(block, shift, np.float32))
            results.append(np.vstack([cross, tiles.combine(weights, block, shift)]))
    assert np.array_equal(*results)
    shifted = (block - shift).astype(float)
    np.testing.assert_allclose(results[0], np.vstack([shifted.T, weights]) @ shifted, atol=1e-3)


def test_blas_gets_its_threads_back_after_overlapping_work():
    def work(_):
        parallel.spread(lambda item: 1 / item, range(50, -1, -1), lambda *_: None)

    with threadpool_limits(3):
        with parallel.serial_blas as before:
            pass
        with ThreadPoolExecutor(4) as pool:
            errors = [pool.submit(work, number) for number in range(8)]
        assert all(isinstance(error.exception(), ZeroDivisionError) for error in errors)
        with parallel.serial_blas as after:
            assert after == before
