"""Values computed apart from this code, with float64 NumPy, on the real data sets."""

import numpy as np
import pytest

import facespace as fs


@pytest.fixture(scope="module")
def four_people(data):
    return fs.load(data / "ece417")


@pytest.fixture(scope="module")
def sexes(data):
    folder = data / "ucla_cs276a"
    return fs.load(folder / "face", labels=folder / "sex.csv", landmarks=folder / "landmark_87")


def correct(faces, **options):
    return fs.evaluate(faces, **options).correct


@pytest.mark.parametrize(
    "size, expected",
    [((70, 90), [71, 64]), ((35, 45), [72, 63]), ((17, 22), [73, 65]), ((7, 9), [79, 67])],
)
def test_four_people_by_pixels(four_people, size, expected):
    faces = four_people.resized(size)
    assert [correct(faces, method="pixels", neighbors=count) for count in (1, 5)] == expected


@pytest.mark.parametrize(
    "variance, scaling, held_out, on_all, components",
    [
        (0.9, "unit", [71, 58], [71, 58], 58),
        (0.95, "unit", [71, 60], [71, 61], 68),
        (0.98, "unit", [71, 63], [71, 62], 75),
        (0.95, "singular", [75, 62], [77, 65], 68),
    ],
)
def test_four_people_by_eigenfaces(four_people, variance, scaling, held_out, on_all, components):
    options = {"method": "eigen", "variance": variance, "scaling": scaling}
    assert [correct(four_people, neighbors=count, **options) for count in (1, 5)] == held_out
    leaky = [fs.evaluate(four_people, neighbors=k, fit_on_all=True, **options) for k in (1, 5)]
    assert [result.correct for result in leaky] == on_all
    assert leaky[0].components == (components, components)


def test_four_people_by_random_projections(four_people):
    result = fs.evaluate(four_people, method="random", components=68, repeats=50)
    assert 80 * np.mean(result.accuracies) == pytest.approx(66, abs=1.5)
    assert 80 * np.ptp(result.accuracies) > 8


def test_four_people_by_fisherfaces(four_people):
    assert correct(four_people, method="fisher", shrinkage=0, fit_on_all=True) == 80
    assert 65 <= correct(four_people, method="fisher", shrinkage=0) <= 72
    assert correct(four_people, method="fisher") >= 72


def test_news_photos(data):
    faces = fs.load(data / "ece417_lfwsub")
    assert [correct(faces, method=method) for method in ("pixels", "eigen")] == [21, 20]


def test_orl(data):
    faces = fs.load(data / "orl_faces")
    for part, expected in (faces, [65, 76, 76, 76, 77]), (faces[:150], [27, 29, 29, 29, 29]):
        counts = (5, 10, 25, 50, 100)
        assert [correct(part, components=k, split="first:8") for k in counts] == expected
    assert correct(faces, method="eigen", components=50, split="loo") == 393


def test_sex_by_the_classic_discriminant(sexes):
    options = {"method": "fisher", "shrinkage": 0, "classifier": "mean", "split": "last:10"}
    on_pixels = [correct(sexes, pca_components=k, **options) for k in (10, 20, 50, 151)]
    assert on_pixels == [18, 19, 20, 19]
    assert correct(sexes, features="shape", pca_components=10, **options) == 15
    assert abs(correct(sexes, features="appearance", pca_components=10, **options) - 17) <= 1


def test_sex_by_default_fisherfaces(sexes):
    result = fs.evaluate(sexes, method="fisher", split="last:10")
    assert (result.total, len(result.unlabeled)) == (20, 4)
    assert result.correct >= 19
