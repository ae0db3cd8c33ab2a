"""The method called "best" as a closed-set classifier, for evaluation and for scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats, Indices, Pixels
from facespace.faces.faceset import FaceSet
from facespace.faces.preparation import Preparation
from facespace.formats.names import StrPath
from facespace.linear.fisher import label_codes
from facespace.parallel import map_threads, serial_blas
from facespace.recognition.crops import plain_crop
from facespace.recognition.descriptor import Features, take
from facespace.recognition.gradients import BATCH
from facespace.recognition.matcher import Matcher
from facespace.recognition.method import Method
from facespace.recognition.trials import Trial, run_trials


def predict_folds(
    faces: FaceSet, folds: Sequence[tuple[Indices, Indices]], network: StrPath | None = None
) -> list[Indices]:
    """For each test face of each fold, the index of the training photo that it is matched to."""
    method = Method.suited_to(faces.preparation, network)
    features, codes = method.extract_all(faces), label_codes(faces.labels)
    trained = np.zeros(len(faces), bool)
    for train, _ in folds:
        trained[train] = True
    members = np.flatnonzero(trained)[np.argsort(codes[trained], kind="stable")]
    people = np.unique(codes[members], return_inverse=True)[1]
    trials = [
        Trial(np.asarray(test), np.flatnonzero(~np.isin(members, train, kind="table")))
        for train, test in folds
    ]
    descriptions = method.describe(take(features, members))
    matches = members[run_trials(method, descriptions, people, features, trials, "Testing").photos]
    return np.split(matches, np.cumsum([len(trial.tried) for trial in trials])[:-1])


@dataclass(frozen=True, eq=False)
class BestClassifier:
    """The method for plain stacks of images. `classes` are the distinct labels, sorted."""

    classes: Array
    matcher: Matcher

    @classmethod
    def fit(cls, images: Pixels, labels: Sequence[object] | Array) -> "BestClassifier":
        """Learn from images (n, height, width[, 3]) that are cropped alike, on any scale."""
        classes, codes = np.unique(np.asarray(labels), return_inverse=True)
        order, method = np.argsort(codes, kind="stable"), Method()
        descriptions = method.describe(take(_plain_crops(images), order))
        return cls(classes, Matcher.fit(method, descriptions, codes[order]))

    def predict(self, images: Pixels) -> Array:
        """The most alike class of each image."""

        def similarities(start: int) -> Floats:
            return self.matcher.compare(_plain_crops(images[start : start + BATCH]), 1).people

        with serial_blas:
            rows = list(map_threads(similarities, range(0, len(images), BATCH)))
        return self.classes[np.vstack(rows).argmax(axis=1)]


def _plain_crops(images: Pixels) -> Features:
    frame = Preparation.of_shape(images.shape[1:])
    return {"crops": np.array([plain_crop(image, frame) for image in images])}
