import pickle

import numpy as np
import pytest
from pictures import sample
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import facespace as fs
from facespace.sklearn import Eigenfaces, FaceClassifier, Fisherfaces


@pytest.fixture(scope="module")
def images():
    return sample().images[:80, ::2, ::2]


@pytest.fixture(scope="module")
def labels():
    return np.array(sample().labels[:80])


@pytest.mark.parametrize(
    "estimator",
    [
        Eigenfaces(),
        Eigenfaces(0.9, whiten=True),
        Fisherfaces(),
        FaceClassifier(),
        FaceClassifier(method="eigen", n_neighbors=3),
        FaceClassifier(method="pixels"),
    ],
    ids=repr,
)
def test_passes_the_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_components", [12, 0.8])
def test_eigenfaces_stand_in_for_pca(images, n_components, whiten):
    rows = images.reshape(80, -1).astype(float)
    ours = Eigenfaces(n_components, whiten=whiten).fit(rows)
    theirs = PCA(n_components, whiten=whiten, svd_solver="full").fit(rows)
    fitted = "components_ mean_ explained_variance_ explained_variance_ratio_ singular_values_"
    for name in fitted.split():
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, 1e-9)
    scores = theirs.transform(rows)
    np.testing.assert_allclose(ours.transform(rows), scores, atol=1e-7)
    np.testing.assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores))


def test_classic_fisherfaces_point_along_the_discriminants():
    rng = np.random.default_rng(0)
    classes = np.arange(90) % 3
    rows = rng.normal(size=(90, 6)) @ rng.normal(size=(6, 6)) + rng.normal(size=(3, 6))[classes]
    ours = Fisherfaces(shrinkage=0).fit_transform(rows, classes)
    theirs = LinearDiscriminantAnalysis().fit_transform(rows, classes)
    assert np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) == pytest.approx([1, 1])


@pytest.mark.parametrize("kind", [Eigenfaces, Fisherfaces])
def test_stacks_give_what_rows_give(images, labels, kind):
    rows = images.reshape(80, -1)
    stacked, flat = kind(5).fit(list(images), labels), kind(5).fit(rows, labels)
    assert np.array_equal(stacked.transform(images), flat.transform(rows))
    assert np.array_equal(stacked.transform(rows), flat.transform(images))
    assert stacked.inverse_transform(np.zeros((2, 5))).shape == (2, 56, 46)
    assert flat.inverse_transform(np.zeros((2, 5))).shape == (2, 56 * 46)
    assert stacked.get_feature_names_out()[-1] == f"{kind.__name__.lower()}4"
    with pytest.raises(ValueError, match=r"shape \(46, 56\)"):
        stacked.transform(images.transpose(0, 2, 1))


def test_the_fitted_model_can_be_saved(images, tmp_path):
    estimator = Eigenfaces(4).fit(np.stack([images] * 3, axis=-1))
    fs.save(estimator.model_, tmp_path / "m.facespace")
    loaded = fs.load_model(tmp_path / "m.facespace")
    assert loaded.preparation.shape == (56, 46, 3)
    assert np.array_equal(loaded.basis, estimator.components_)


def test_grid_search_over_a_pipeline(images, labels):
    pipeline = make_pipeline(Eigenfaces(), Fisherfaces(), KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, {"eigenfaces__n_components": [1, 20]}, cv=2).fit(images, labels)
    assert search.best_params_ == {"eigenfaces__n_components": 20}
    assert search.best_score_ > 0.9


def test_eigen_classifier_is_pca_and_a_nearest_neighbor(images, labels):
    rows, folds = images.reshape(80, -1), StratifiedKFold(5)
    peer = make_pipeline(PCA(3, svd_solver="full"), KNeighborsClassifier(1))
    ours = cross_val_score(FaceClassifier(3, method="eigen"), images, labels, cv=folds)
    assert ours.tolist() == cross_val_score(peer, rows, labels, cv=folds).tolist()


def test_classifier_uses_the_best_method_on_images(images, labels):
    stacked = FaceClassifier().fit(images[::2], labels[::2])
    flat = FaceClassifier(image_shape=(56, 46)).fit(images[::2].reshape(40, -1), labels[::2])
    assert stacked.method_ == flat.method_ == "best"
    assert stacked.score(images[1::2], labels[1::2]) > 0.95
    copy = pickle.loads(pickle.dumps(flat))
    assert np.array_equal(copy.predict(images[1::2].reshape(40, -1)), stacked.predict(images[1::2]))


def test_automatic_method_follows_the_input(images, labels):
    rows = images.reshape(80, -1)
    assert FaceClassifier().fit(rows, labels).method_ == "fisher"
    assert FaceClassifier(n_neighbors=3).fit(images, labels).method_ == "fisher"
    assert FaceClassifier(0.9).fit(images, labels).method_ == "eigen"
    assert FaceClassifier().fit(rows[::10], labels[::10]).method_ == "eigen"


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (Eigenfaces(0), "at least 1"),
        (Eigenfaces(1.5), "at most 1"),
        (Eigenfaces("mle"), "share"),
        (Fisherfaces(0.5), "at least 1"),
        (Fisherfaces(shrinkage=2), "between 0 and 1"),
        (FaceClassifier(method="lbph"), "Choose from"),
        (FaceClassifier(method="best"), "needs images"),
        (FaceClassifier(n_neighbors=0), "at least 1"),
        (FaceClassifier(image_shape=(3, 3)), "2576 pixels"),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused(images, labels, estimator, words):
    with pytest.raises(ValueError, match=words):
        estimator.fit(images.reshape(80, -1), labels)
