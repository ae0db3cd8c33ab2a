"""Check that the labels and the folds give a meaningful score."""

import logging
from collections.abc import Sequence

import numpy as np

from facespace.arrays import Indices
from facespace.errors import FacespaceError
from facespace.evaluation.pipeline import Pipeline
from facespace.evaluation.trials import tested_faces
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import Fold
from facespace.linear.fisher import check_labels, label_codes
from facespace.phrases import listing

log = logging.getLogger(__name__)


def check_labeled(faces: FaceSet) -> None:
    """Refuse a set in which there is nothing to tell apart."""
    distinct = set(faces.labels) - {""}
    if len(distinct) < 2:
        found = f"all have the label {distinct.pop()!r}" if distinct else "have no labels"
        raise FacespaceError(
            f"An accuracy needs at least two labels, but these faces {found}. Put each label's "
            "photos in a folder of their own, or give --labels TABLE:COLUMN. For an array, use "
            "FaceSet.from_arrays(images, labels)."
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


def check_folds(faces: FaceSet, folds: Sequence[Fold], pipeline: Pipeline) -> None:
    """Refuse folds on which the pipeline cannot work, and note the faces that cannot be right."""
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
    if pipeline.neighbors > fewest:
        raise FacespaceError(
            f"--neighbors {pipeline.neighbors} is more than the {fewest} training faces. Use fewer."
        )
    if pipeline.method == "fisher":
        trained = used if len(folds) > 1 or pipeline.fit_on_all else folds[0][0]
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
