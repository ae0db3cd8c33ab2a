from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import sample

import facespace as fs
from facespace.imaging.lattice import Lattice
from facespace.imaging.warp import Warper

WIDTH, HEIGHT = 48, 40
BASE = np.array([[10.0, 8], [38, 8], [40, 30], [24, 35], [8, 30], [18, 17], [30, 17], [24, 26]])
WIDENING = (BASE - BASE.mean(axis=0)) * [1, 0]


@cache
def planted(color=False):
    """Faces that vary along one axis of shape and one of appearance."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    blob = np.exp(-((x - 24) ** 2 + (y - 20) ** 2) / 60)
    shapes = BASE + random.uniform(-0.12, 0.12, (14, 1, 1)) * WIDENING
    flat = 60 + 2 * x + random.uniform(-50, 50, (14, 1, 1)) * blob
    flat = flat[..., None] * [1, 0.8, 0.5] if color else flat
    warper = Warper(fs.appearance_model(faces_of(flat, shapes), components=1).mesh)
    images = [warper.from_mean(*pair) for pair in zip(flat, shapes, strict=True)]
    return np.rint(images).astype(np.uint8), shapes


def faces_of(images, shapes):
    return fs.FaceSet.from_arrays(images, landmarks=shapes)


@pytest.mark.parametrize("color", [False, True])
def test_two_planted_axes_rebuild_new_faces(color):
    images, shapes = planted(color)
    model = fs.appearance_model(faces_of(images[:10], shapes[:10]), variance=0.95)
    assert (model.shape.components, model.appearance.components) == (1, 1)
    assert abs(model.shape.basis[0] @ WIDENING.ravel()) == pytest.approx(np.linalg.norm(WIDENING))
    scores = model.project(faces_of(images[10:], shapes[10:]))
    assert_allclose(model.reconstruct_landmarks(scores), shapes[10:], atol=1e-6)
    assert np.mean((model.reconstruct(scores) - images[10:]) ** 2) < 1
    assert_allclose(model.reconstruct(scores[0]), model.reconstruct(scores)[0], atol=1e-3)
    assert_allclose(model.reconstruct([]), model.mean_image, atol=1e-3)


@pytest.mark.parametrize("mask", ["none", "face"])
def test_training_scores_and_samples_have_the_stated_variances(mask):
    faces = faces_of(*planted())
    model = fs.appearance_model(faces, components=3, mask=mask)
    assert_allclose(model.project(faces).var(axis=0, ddof=1), model.variances, rtol=0.02)
    assert_allclose(model.sample(4000).var(axis=0), model.variances, rtol=0.1)
    assert_array_equal(model.sample(3, seed=1), model.sample(3, seed=1))


@pytest.mark.parametrize("color", [False, True])
def test_outside_the_mask_is_the_mean_and_the_file_leaves_it_out(color, tmp_path):
    images, shapes = planted(color)
    images = images.copy()
    images[:, :2] = np.arange(0, 252, 18).reshape(-1, *[1] * (images.ndim - 1))
    faces = faces_of(images, shapes)
    assert fs.appearance_model(faces).mask is None
    model = fs.appearance_model(faces, mask="face")
    scores = model.project(faces)
    flat = model.appearance.reconstruct(scores[:, model.shape.components :]).reshape(images.shape)
    assert_allclose(flat[:, 0], 117, atol=0.5)
    assert_allclose(flat[:, model.mask == 1], model.shape_free(faces)[:, model.mask == 1], atol=0.1)
    assert model.to_stored().arrays["appearance.basis"].size < 0.7 * model.appearance.basis.size
    fs.save(model, tmp_path / "model")
    again = fs.load_model(tmp_path / "model")
    assert_array_equal(again.reconstruct(again.project(faces)), model.reconstruct(scores))
    assert repr(again) == repr(model)


def test_missing_points_are_filled_and_blank_faces_named(caplog):
    images, shapes = planted()
    holed = shapes.copy()
    holed[2, 1] = holed[5] = np.nan
    faces = faces_of(images, holed)
    model = fs.appearance_model(faces, shape_components=1)
    assert "Not trained on, having no landmarks (1): 6" in caplog.text
    filled = model.shapes(faces)
    assert_allclose(filled[2], shapes[2], atol=0.2)
    assert_array_equal(filled[5], model.mean_shape)
    assert "filled in from the shape model (1): 3" in caplog.text
    assert "Given the mean shape, having no landmarks (1): 6" in caplog.text


def test_a_set_past_the_memory_budget_gives_the_same_model(monkeypatch):
    faces = faces_of(*planted())
    expected = fs.appearance_model(faces, mask="face")
    monkeypatch.setenv("FACESPACE_MEMORY_MB", "0")
    assert_array_equal(fs.appearance_model(faces, mask="face").variances, expected.variances)


def test_refusals():
    images, shapes = planted()
    model = fs.appearance_model(faces_of(images, shapes))
    for call, cause in [
        (lambda: model.project(faces_of(images, shapes[:, :5])), "8 given points.*5 given"),
        (lambda: model.project(fs.FaceSet.from_arrays(images)), "no landmark files"),
        (lambda: model.project(images), "no landmark files"),
        (lambda: model.reconstruct(np.zeros(model.components + 1)), "for shape"),
        (lambda: model.reconstruct([np.nan]), "finite"),
        (lambda: fs.appearance_model(faces_of(images, shapes), mask="oval"), "auto, face or none"),
        (lambda: fs.appearance_model(faces_of(images[:1], shapes[:1])), "at least two"),
        (lambda: fs.appearance_model(faces_of(images, shapes[:, :2])), "at least 3"),
        (lambda: fs.appearance_model(faces_of(images, shapes * 0 + BASE)), "same landmarks"),
    ]:
        with pytest.raises(fs.FacespaceError, match=cause):
            call()


def test_found_landmarks_and_the_notebook_view():
    model = fs.appearance_model(sample()[:40:4], shape_components=3, components=5)
    assert model.project(sample()[50]).shape == (1, 8)
    assert model.truncated(2).components == 7
    assert repr(model).startswith("AppearanceModel(3 shape and 5 appearance axes")
    assert "<img" in model._repr_html_()


@pytest.mark.parametrize("margin", [0, 40])
def test_flows_move_the_face_as_the_mesh_does(margin):
    """With a wide margin the mesh's border follows the face; without one it is pinned."""
    images, shapes = planted()
    images = np.pad(images, ((0, 0), (margin,) * 2, (margin,) * 2), "reflect")
    model = fs.appearance_model(faces_of(images, shapes + margin))
    assert model.mesh.pinned == (margin == 0)
    moved = model.mean_shape + 0.1 * WIDENING
    height, width = images.shape[1:]
    x = np.mgrid[:height, :width][1].astype(np.float32)
    expected = Warper(model.mesh).to_mean(x, moved) - x
    scores = (0.1 * WIDENING).ravel() @ model.flows.from_landmarks
    flow = Lattice((height, width), 3).interpolate(np.tensordot(scores, model.flows.axes, 1))
    inner = np.s_[4:-4, 4:-4]
    assert abs(flow[0] - expected)[inner].mean() < 0.15 * abs(expected[inner]).mean()


def test_the_course_data(data):
    folder = data / "ucla_cs276a"
    train, test = fs.load(folder / "face", landmarks=folder / "landmark_87").split("first:150")
    model = fs.appearance_model(train, shape_components=10, components=10)
    scores = model.project(test)
    for count, expected in (1, 3.990), (5, 2.861), (10, 2.348):
        offsets = model.reconstruct_landmarks(scores[:, :count]) - test.landmarks
        assert np.linalg.norm(offsets, axis=2).mean() == pytest.approx(expected, abs=5e-4)
    assert np.mean((model.reconstruct(scores) - test.images) ** 2) <= 250
