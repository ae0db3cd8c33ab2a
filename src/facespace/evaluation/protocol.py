"""Choose a split that can be afforded, and check that it gives a meaningful score."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facespace.arrays import Indices
from facespace.errors import FacespaceError
from facespace.evaluation.features import is_fixed
from facespace.evaluation.recipe import CLASSIFIERS, Recipe
from facespace.evaluation.trials import is_downdated, needs_no_refit, tested_faces
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import Fold
from facespace.linear.discriminant import check_labels, label_codes
from facespace.phrases import listing

log = logging.getLogger(__name__)

FOLDS = 5
# The most faces that leave-one-out takes: as the default split, and when it is asked for.
# Where whole people are left out, the limit is on the root of faces times people.
DOWNDATED_LIMITS = 1000, 3000
REFITTED_LIMITS = 200, 1000
REWARPED_LIMITS = 100, 500
# A neural net or a support vector machine holds all its inputs, and the latter pairs them all.
MOST_LEARNED_FACES = 20_000
MOST_LEARNED_PIXELS = 2**27
# The method "best" keeps about 40 kB for each face.
MOST_BEST_FACES = 20_000


def affordable(faces: FaceSet, recipe: Recipe, chosen: bool) -> Recipe:
    """The recipe, unless its method is too large for the set and was not `chosen` by the user."""
    if recipe.method != "best" or len(faces) <= MOST_BEST_FACES:
        return recipe
    limit = f"The method best takes up to {MOST_BEST_FACES:,} faces, not {len(faces):,}"
    if chosen:
        raise FacespaceError(f"{limit}. Use --method fisher or eigen.")
    log.warning("%s, so Fisherfaces are used instead.", limit)
    return replace(recipe, method="fisher")


def choose_split(faces: FaceSet, recipe: Recipe, split: str | None) -> str:
    """`split`, unless it is an unaffordable leave-one-out; by default that, or else folds."""
    _check_classifier(faces, recipe)
    if split is not None and split.strip().lower() != "loo":
        return split
    folds = len(faces.fold_indices("loo"))
    one_each, fixed = folds == len(faces), is_fixed(faces, recipe.features)
    if one_each and needs_no_refit(recipe, fixed):
        return "loo"
    if recipe.method == "best" or (one_each and is_downdated(recipe, fixed)):
        usual, most = DOWNDATED_LIMITS
    elif recipe.features == "appearance" and not recipe.fit_on_all:
        usual, most = REWARPED_LIMITS
    else:
        usual, most = REFITTED_LIMITS
    if folds <= FOLDS or folds * len(faces) <= (most if split else usual) ** 2:
        return "loo"
    cost = f"Leave-one-out would fit {folds:,} times on {len(faces):,} faces"
    if split:
        raise FacespaceError(
            f"{cost}; with these options it is limited to {most:,} times {most:,}. "
            f"Use --split kfold:{FOLDS}, which also tests every face once."
        )
    remedy = " --split loo does it anyway." if folds * len(faces) <= most**2 else ""
    log.warning("%s, so %d folds are used instead.%s", cost, FOLDS, remedy)
    return f"kfold:{FOLDS}"


def _check_classifier(faces: FaceSet, recipe: Recipe) -> None:
    if recipe.classifier not in ("mlp", "svm"):
        return
    name, (count, width) = CLASSIFIERS[recipe.classifier], faces.rows.shape
    if count > MOST_LEARNED_FACES:
        raise FacespaceError(
            f"The {name} takes up to {MOST_LEARNED_FACES:,} faces, not {count:,}. "
            "Use --classifier knn or mean."
        )
    unprojected = recipe.method == "pixels" and recipe.features != "shape"
    if unprojected and count * width > MOST_LEARNED_PIXELS:
        raise FacespaceError(
            f"The {name} takes up to {MOST_LEARNED_PIXELS:,} pixels in all, not {count * width:,}. "
            "Use --method eigen, or a smaller --size."
        )


def check_labeled(faces: FaceSet) -> None:
    """Refuse a set in which there is nothing to tell apart."""
    distinct = set(faces.labels) - {""}
    if len(distinct) < 2:
        found = f"all have the label {distinct.pop()!r}" if distinct else "have no labels"
        raise FacespaceError(
            f"An accuracy needs at least two labels, but these faces {found}. Put each label's "
            "photos in a folder of their own, or give --labels TABLE:COLUMN."
        )


def sides(folds: Sequence[Fold], count: int) -> Indices:
    """For each face, the fold that tests it, counted from 1; 0 if it only trains, -1 if unused."""
    if len(folds) == count:
        return np.arange(1, count + 1)
    numbers = np.full(count, -1)
    numbers[folds[0][0]] = 0
    for number, (_, test) in enumerate(folds, 1):
        numbers[test] = number
    return numbers


def check_folds(faces: FaceSet, folds: Sequence[Fold], recipe: Recipe) -> None:
    """Refuse folds on which the recipe cannot work, and note the faces that cannot be right."""
    numbers, tested = sides(folds, len(faces)), tested_faces(folds, len(faces))
    codes, used = label_codes(faces.labels), np.flatnonzero(numbers >= 0)
    places = np.unique(np.column_stack([codes, numbers])[used], axis=0)
    hopeless = tested[np.bincount(places[:, 0])[codes[tested]] < 2]
    names = listing(dict.fromkeys(faces.labels[index] for index in hopeless))
    if len(hopeless) == len(tested):
        raise FacespaceError(
            f"No tested face has a training photo of its own label ({names}), so none could be "
            "right. Give each label two photos, or label the faces by a column that they share."
        )
    if len(hopeless):
        log.warning(
            "Counted as wrong, having no training photo of their label (%d): %s",
            *(len(hopeless), names),
        )
    fewest = len(used) - np.bincount(numbers[tested]).max()
    if recipe.neighbors > fewest:
        raise FacespaceError(
            f"--neighbors {recipe.neighbors} is more than the {fewest} training faces. Use fewer."
        )
    if recipe.method == "fisher":
        trained = used if len(folds) > 1 or recipe.fit_on_all else folds[0][0]
        check_labels([faces.labels[index] for index in trained])


def straddling(faces: FaceSet, folds: Sequence[Fold]) -> list[tuple[str, ...]]:
    """The names of identical photos of which one is tested while another is trained on."""
    numbers = sides(folds, len(faces))
    groups = (group for group in faces.duplicates() if len(set(numbers[group]) - {-1}) > 1)
    return [tuple(faces.names[index] for index in group) for group in groups]


def describe_duplicates(groups: Sequence[Sequence[str]]) -> str:
    return (
        f"The same photo is both trained on and tested, which flatters the score ({len(groups)}): "
        f"{listing(' = '.join(group) for group in groups)}"
    )
