"""The method called "best" as a closed-set classifier, for evaluation and for scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facespace.arrays import Array, Floats, Indices, Pixels
from facespace.faces.faceset import FaceSet
from facespace.faces.preparation import Preparation
from facespace.linear.fisher import label_codes
from facespace.parallel import serial_blas
from facespace.progress import track
from facespace.recognition.crops import crop_all, crops_of
from facespace.recognition.matcher import Matcher, describe

# A fold that holds out more photos than this is quicker to fit anew than to take out of one fit.
_MOST_HELD_OUT = 24


def predict_folds(faces: FaceSet, folds: Sequence[tuple[Indices, Indices]]) -> list[Indices]:
    """For each test face of each fold, the index of the training photo that it is matched to."""
    crops, codes = crops_of(faces), label_codes(faces.labels)
    descriptions = describe(crops)

    def fit(chosen: Indices) -> tuple[Indices, Matcher]:
        members = chosen[np.argsort(codes[chosen], kind="stable")]
        people = np.unique(codes[members], return_inverse=True)[1]
        return members, Matcher.fit([rows[members] for rows in descriptions], people)

    labeled = np.flatnonzero([bool(label) for label in faces.labels])
    shared = None
    matches = []
    for train, test in track(folds, "Testing", len(folds)):
        if len(folds) > 1 and 0 < len(labeled) - len(train) <= _MOST_HELD_OUT:
            members, matcher = shared = shared or fit(labeled)
            held_out = np.ones(len(faces), bool)
            held_out[train] = False
            without = np.flatnonzero(held_out[members])
        else:
            (members, matcher), without = fit(np.asarray(train)), None
        with serial_blas:
            matches.append(members[matcher.nearest_photos(crops[test], without)])
    return matches


@dataclass(frozen=True, eq=False)
class BestClassifier:
    """The method for plain stacks of images. `classes` are the distinct labels, sorted."""

    classes: Array
    matcher: Matcher

    @classmethod
    def fit(cls, images: Pixels, labels: Sequence[object] | Array) -> "BestClassifier":
        """Learn from images (n, height, width[, 3]) that are cropped alike, on any scale."""
        classes, codes = np.unique(np.asarray(labels), return_inverse=True)
        order = np.argsort(codes, kind="stable")
        return cls(classes, Matcher.fit(describe(_plain_crops(images)[order]), codes[order]))

    def similarities(self, images: Pixels) -> Floats:
        """How alike each image is to each class, (n, classes), from -1 to 1."""
        return self.matcher.similarities(_plain_crops(images))

    def predict(self, images: Pixels) -> Array:
        """The most alike class of each image."""
        return self.classes[self.similarities(images).argmax(axis=1)]


def _plain_crops(images: Pixels) -> Pixels:
    return crop_all(images, Preparation.of_shape(images.shape[1:]))
