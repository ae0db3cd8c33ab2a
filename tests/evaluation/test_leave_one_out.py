"""The shared leave-one-out gives the predictions of fitting a model for every fold."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pictures import sample
from scipy.spatial.distance import cdist

import facespace as fs
from facespace.evaluation.recipe import SCALINGS, Recipe
from facespace.evaluation.trials import try_recipes
from facespace.linear.discriminant import label_codes

RECIPES = [
    Recipe(method="pixels"),
    *(Recipe(method="eigen", components=count) for count in (1, 7, 100)),
    *(Recipe(method="eigen", variance=share) for share in (0.5, 0.9, 1.0)),
    Recipe(method="eigen", scaling="singular"),
    Recipe(method="eigen", scaling="whiten", components=12),
    *(Recipe(method="fisher", components=k, shrinkage=s) for k in (2, None) for s in (None, 0)),
    Recipe(method="fisher", pca_components=8, shrinkage=0),
    Recipe(method="random", components=6, seed=3),
    Recipe(method="random", variance=0.9),
]


def plain_scores(recipe, images, train, labels):
    """Every face's scores under a model that the public functions fit on `train`."""
    fitted = images[train]
    if recipe.method == "pixels":
        return images.reshape(len(images), -1).copy()
    if recipe.method == "fisher":
        if recipe.pca_components:
            images = fs.eigenfaces(fitted, components=recipe.pca_components).project(images)
        options = {"components": recipe.components, "shrinkage": recipe.shrinkage}
        return fs.fisherfaces(images[train], labels[train], **options).project(images)
    size = {"components": recipe.components} if recipe.components else {}
    model = fs.eigenfaces(fitted, **size or {"variance": recipe.variance or 0.95})
    if recipe.method == "random":
        model = fs.random_projection(fitted, components=model.components, seed=recipe.seed)
    return model.project(images) * model.variances ** (SCALINGS[recipe.scaling] / 2)


def plain_prediction(scores, face, train, labels, neighbors):
    distances = cdist(scores[[face]], scores[train])[0]
    ranked = labels[train][distances.argsort(kind="stable")]
    while (top := Counter(ranked[:neighbors]).most_common(2))[1:] and top[0][1] == top[1][1]:
        neighbors += 1
    return top[0][0]


def assert_equal_to_refits(faces, recipes, checked):
    labels, codes = np.array(faces.labels), label_codes(faces.labels)
    every = [replace(recipe, neighbors=count) for recipe in recipes for count in (1, 5)]
    guesses = try_recipes(faces.rows, codes, faces.fold_indices("loo"), every)
    # Copies are equally near, and the first wins; rounding must not tell them apart.
    duplicates = faces.duplicates()
    for face in checked:
        train = np.delete(np.arange(len(faces)), face)
        for recipe in recipes:
            scores = plain_scores(recipe, faces.images, train, labels)
            for first, *copies in duplicates:
                scores[copies] = scores[first]
            for count in 1, 5:
                found = labels[guesses[replace(recipe, neighbors=count)].matches[face]]
                assert found == plain_prediction(scores, face, train, labels, count), (face, recipe)


def test_with_copies_and_labels_that_have_one_photo():
    chosen = [10 * person + photo for person in range(5) for photo in range(5)]
    faces = sample()[[*chosen, 60, 70, 0, 11]].resized((23, 28))
    # One copy keeps its label, and one is filed under another person.
    faces = fs.FaceSet.from_arrays(faces.images, [*faces.labels[:-1], "s3"])
    assert_equal_to_refits(faces, RECIPES, range(len(faces)))


def test_with_more_faces_than_pixels():
    faces = sample()[:40].resized((4, 5))
    assert_equal_to_refits(faces, RECIPES, range(0, 40, 2))


def test_on_the_four_people(data):
    faces = fs.load(data / "ece417")
    recipes = [
        Recipe(method="eigen"),
        Recipe(method="fisher"),
        Recipe(method="fisher", shrinkage=0),
    ]
    assert_equal_to_refits(faces, recipes, range(len(faces)))


@pytest.mark.parametrize("shrinkage", [None, 0])
def test_noise_with_random_labels_scores_by_chance_unless_fitted_on_all(shrinkage):
    generator = np.random.default_rng(0)
    held_out, on_all = [], []
    for _ in range(20):
        images = generator.integers(0, 256, (40, 10, 10), np.uint8)
        faces = fs.FaceSet.from_arrays(images, generator.permutation(40) % 4)
        held_out.append(fs.evaluate(faces, method="fisher", shrinkage=shrinkage).accuracy)
        on_all.append(
            fs.evaluate(faces, method="fisher", shrinkage=shrinkage, fit_on_all=True).accuracy
        )
    assert np.mean(held_out) == pytest.approx(1 / 4, abs=0.06)
    assert np.mean(on_all) > 0.9
