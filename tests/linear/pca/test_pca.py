import logging
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import sample
from spectra import assert_exact, planted, true_variances

import facespace as fs
from facespace import FacespaceError
from facespace.linear import rows
from facespace.linear.pca import direct, pca, spectrum
from facespace.linear.pca.axis_count import components_for
from facespace.linear.products import centered_gram
from facespace.linear.rows import ArrayRows

SHAPES = [(60, 1500), (1500, 60)]


@pytest.fixture(scope="module")
def faces():
    return sample().rows.array()


@given(
    count=st.integers(2, 40),
    width=st.integers(1, 40),
    distinct=st.integers(2, 40),
    dtype=st.sampled_from([np.uint8, np.int16, np.int64, np.float16, np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_every_axis_agrees_with_the_svd(count, width, distinct, dtype, seed):
    originals = np.random.default_rng(seed).integers(0, 256, (distinct, width))
    originals[:2, 0] = 0, 255
    data = originals[np.arange(count) % distinct].astype(dtype)
    subspace = pca(data)
    assert subspace.components == min(count - 1, distinct - 1, width)
    assert_exact(subspace, data)
    np.testing.assert_allclose(subspace.reconstruct(subspace.project(data)), data, atol=1e-2)
    np.testing.assert_allclose(spectrum(data), subspace.variances)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("tall", [False, True])
def test_leading_axes_of_faces(faces, dtype, tall):
    data = (faces.T[:2000, :250] if tall else faces[:250, ::4]).astype(dtype)
    subspace = pca(data, components=40)
    assert_exact(subspace, data)
    assert subspace.basis.dtype == (np.float64 if dtype == np.float64 else np.float32)
    np.testing.assert_allclose(subspace.basis, pca(data).basis[:40], atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e5), (np.float64, 1e12)])
def test_a_large_offset_costs_nothing(shape, dtype, offset):
    data = (planted(shape, np.geomspace(300, 3, 50)) + offset).astype(dtype)
    assert_exact(pca(data, components=10), data)
    repeated = data[np.arange(len(data)) % 25]
    assert pca(repeated).components == 24
    assert_exact(pca(repeated), repeated)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dtype", "last"), [(np.float32, 1e-5), (np.float64, 2e-7)])
def test_a_steep_spectrum_is_exact_to_its_end(shape, dtype, last):
    data = planted(shape, np.geomspace(1, last, 14)).astype(dtype)
    for subspace in (pca(data), pca(data, components=14)):
        assert subspace.components == 14
        assert_exact(subspace, data)
    np.testing.assert_allclose(spectrum(data), true_variances(data)[:14], rtol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_scale_does_not_matter(shape, scale):
    data = (planted(shape, np.geomspace(1, 0.1, 20)) * scale).astype(np.float32)
    assert_exact(pca(data, components=5), data)


@pytest.mark.parametrize("shape", SHAPES)
def test_rounding_of_the_input_is_no_axis(shape):
    data = (planted(shape, [9, 5, 2]) + 1000).astype(np.float32)
    assert pca(data).components == 3


@pytest.mark.parametrize("shape", SHAPES)
def test_bright_images_that_barely_differ(shape):
    data = (254 + np.random.default_rng(0).integers(0, 2, (20, shape[1]))).astype(np.uint8)
    data = data[np.arange(shape[0]) % 20]
    assert pca(data).components == 19
    assert_exact(pca(data), data)


def test_one_changed_pixel_is_an_axis(faces):
    data = faces[np.r_[:30, 0]]
    data[-1, 5000] += 1
    assert pca(data).components == 30
    assert_exact(pca(data), data)


@pytest.mark.parametrize(
    "data",
    [np.eye(300), planted((260, 400), np.repeat([3.0, 1.0], 100)), planted((400, 260), [5, 4, 3])],
    ids=["all equal", "equal across the cut", "low rank"],
)
def test_repeated_and_zero_variances(data):
    subspace = pca(data.astype(np.float32), components=20)
    assert subspace.components == min(20, np.linalg.matrix_rank(data))
    assert_exact(subspace, data)


def test_share_on_a_large_matrix(faces):
    data = faces.reshape(-1, 1120)[:1200]
    truth = true_variances(data)
    subspace = pca(data, variance=0.93)
    assert subspace.components == np.searchsorted(np.cumsum(truth) / truth.sum(), 0.93) + 1
    np.testing.assert_allclose(subspace.variances, truth[: subspace.components], rtol=1e-6)


def test_a_share_that_is_held_exactly():
    assert components_for(np.array([0.7, 0.1, 0.1, 0.1]), 1.0, 0.8) == 2
    assert components_for(np.array([1.0, 1e-15]), 1.0, 1.0) == 2


def test_the_gram_matrix_of_8_bit_pixels_has_no_rounding():
    data = np.random.default_rng(0).choice(
        np.array([0, 1, 255], np.uint8), (16, 5000), p=[0.9, 0.05, 0.05]
    )
    centered = data - data.mean(axis=0)
    assert np.array_equal(centered_gram(data), centered @ centered.T)


@pytest.mark.parametrize("tall", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_blocks_and_subsets_change_nothing(faces, monkeypatch, tall, dtype):
    data = (faces.T[:900, :50] if tall else faces[:90, ::9]).astype(dtype)
    picked = np.random.default_rng(0).permutation(len(data))[: len(data) // 2]
    whole = pca(data[picked], components=8)
    monkeypatch.setattr(rows, "BLOCK_VALUES", 7000)
    monkeypatch.setattr(rows, "SUMMED_BLOCK_BYTES", 7000)
    blocked = pca(ArrayRows(data).take(picked), components=8)
    np.testing.assert_allclose(blocked.basis, whole.basis, atol=1e-6)
    np.testing.assert_allclose(blocked.project(data), whole.project(data), atol=1e-2)


def test_signs_do_not_depend_on_the_order(faces):
    mirrored = np.vstack([faces[:9], sample().images[:9, :, ::-1].reshape(9, -1)])
    for data in (faces[:30], mirrored):
        shuffled = np.random.default_rng(0).permutation(data)
        np.testing.assert_allclose(pca(shuffled).basis, pca(data).basis, atol=1e-5)
        assert_exact(pca(shuffled), data)


def test_three_images_give_two_axes_and_a_note(faces, caplog):
    with caplog.at_level(logging.WARNING):
        assert pca(faces[:3], most=20).components == 2
        assert not caplog.messages
        assert pca(faces[:3], components=20).components == 2
    assert "Kept 2 of the 20" in caplog.text


def test_few_large_images_need_little_memory():
    data = np.random.default_rng(0).integers(0, 256, (10, 256, 256), dtype=np.uint8)
    tracemalloc.start()
    components = pca(data).components
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert components == 9
    assert peak < 30e6


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_input_is_only_read(shape, dtype):
    data = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    data.flags.writeable = False
    assert pca(data, components=3).project(data).shape == (len(data), 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (np.ones((1, 4)), {}, "at least two faces"),
        (np.full((7, 9), 0.1), {}, "all the same"),
        (np.full((9, 3), 0.1, np.float32), {}, "all the same"),
        (np.full((7, 9), 3, np.uint8), {}, "all the same"),
        (np.array([[1, 2], [3, np.nan], [0, 0]]), {}, "NaN.*index 1"),
        (np.array([[np.inf, 2, 1], [3, 1, 1]], np.float32), {}, "infinite.*index 0"),
        (np.eye(3) * 1e200, {}, "too large"),
        (np.eye(3) * 1j, {}, "real numbers"),
        (np.eye(3), {"components": 0}, "at least 1"),
        (np.eye(3), {"components": 1.5}, "whole number"),
        (np.eye(3), {"variance": 95}, "at most 1"),
        (np.eye(3), {"variance": np.nan}, "at most 1"),
        (np.eye(3), {"components": 1, "variance": 0.5}, "not both"),
    ],
)
def test_bad_input_is_refused(data, options, words):
    with pytest.raises(FacespaceError, match=words):
        pca(data, **options)


def test_too_many_axes_of_a_huge_set_are_refused():
    side = direct.LARGEST_SIDE + 1
    with pytest.raises(FacespaceError, match="fewer `components`"):
        pca(ArrayRows(np.broadcast_to(np.uint8(0), (side, side))))


def test_orl_reference_values(data):
    orl = fs.load(data / "orl_faces")
    subspace = fs.eigenfaces(orl, variance=1).subspace
    variances, total = subspace.variances, subspace.total_variance
    assert variances[:3] == pytest.approx([2823910.06, 2069739.46, 1097046.14], abs=0.01)
    assert total == pytest.approx(16036242.26, abs=0.01)
    assert [components_for(variances, total, s) for s in (0.9, 0.95, 0.98)] == [111, 190, 279]

    train, test = orl.split("first:8")
    model = fs.eigenfaces(train, variance=0.9)
    assert model.components == 97
    assert model.variances[:3] == pytest.approx([2917171.9, 2045492.0, 1114408.1], abs=0.1)
    for people, expected in ((40, [65, 76, 76, 76, 77]), (15, [27, 29, 29, 29, 29])):
        known, probes, correct = train[: 8 * people], test[: 2 * people], []
        for count in (5, 10, 25, 50, 100):
            model = fs.eigenfaces(known, components=count)
            offsets = model.project(probes)[:, None] - model.project(known)
            nearest = np.square(offsets).sum(axis=2).argmin(axis=1)
            correct.append(np.count_nonzero(np.array(known.labels)[nearest] == probes.labels))
        assert correct == expected


def test_matlab_reference_values(data):
    small = fs.load(data / "mat" / "K_19x19x1x92.mat")
    model = fs.eigenfaces(small, variance=0.9)
    total = model.subspace.total_variance
    assert model.components == 28
    assert model.variances[:3] == pytest.approx([76727.72, 53751.59, 43851.58], abs=0.01)
    assert 100 * model.variances.cumsum()[:3] / total == pytest.approx(
        [17.83, 30.33, 40.52], abs=0.01
    )
    assert total - model.variances.sum() == pytest.approx(42169.10, abs=0.01)
    error = np.square(model.reconstruct(model.project(small)) - small.images).mean()
    assert error == pytest.approx(115.54, abs=0.01)


def test_ucla_reference_values(data):
    train, test = fs.load(data / "ucla_cs276a" / "face").split("first:150")
    model = fs.eigenfaces(train, components=50)
    assert model.variances[:3] == pytest.approx([10492737.4, 5990515.2, 3771233.1], abs=0.1)
    scores = model.project(test)
    errors = [
        np.square(model.reconstruct(scores[:, :k]) - test.images).mean() for k in (1, 5, 10, 20, 50)
    ]
    assert errors == pytest.approx([647.79, 399.91, 322.99, 256.48, 199.56], abs=0.01)


def test_harsh_lighting_is_exact(data):
    yale = fs.load(data / "yaleb", align="never").rows.array()[:, ::8]
    assert_exact(pca(yale, components=150), yale)
