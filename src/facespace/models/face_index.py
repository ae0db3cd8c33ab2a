"""Look up the nearest of some faces in a model's subspace, one image at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.faces.inputs import Faces, as_faces
from facespace.models.face_model import FaceModel


class Neighbor(NamedTuple):
    """The nearest face, and its distance in the subspace."""

    name: str
    label: str
    distance: float


class FaceIndex:
    """The classic eigenface or Fisherface recognizer. It always names someone, however far.

    `Recognizer` is more accurate, and can say "unknown".

    Parameters
    ----------
    model : FaceModel
        The space in which faces are compared.
    faces : faces
        A path, a list of paths, a `PhotoSet`, a `FaceSet`, stimuli or an array.

    Examples
    --------
    >>> model = fs.eigenfaces(fs.sample()[:50], components=10)
    >>> fs.FaceIndex(model, fs.sample()[:50]).nearest(fs.sample().images[12]).label
    's2'
    """

    def __init__(self, model: FaceModel, faces: Faces) -> None:
        faces = as_faces(faces, model.preparation)
        if not len(faces):
            raise FacespaceError("An index needs at least one face.")
        self._model, self._shape = model, model.image_shape
        self._names, self._labels = faces.names, faces.labels
        self._basis = model.basis
        self._scores = model.project(faces)
        self._halves = np.vecdot(self._scores, self._scores) / 2
        self._mean_scores = model.basis @ model.mean

    def nearest(self, face: Faces) -> Neighbor:
        """The neighbor of one image in the model's frame, or of a path or set with one photo."""
        scores = self._scores_of(face)
        index = int((self._halves - self._scores.dot(scores)).argmin())
        offset = self._scores[index] - scores
        return Neighbor(self._names[index], self._labels[index], float(offset.dot(offset)) ** 0.5)

    def _scores_of(self, face: Faces) -> Floats:
        if isinstance(face, np.ndarray) and face.shape == self._shape and face.dtype == np.uint8:
            # These need no checks, which would take as long as the product.
            return self._basis.dot(face.ravel().astype(self._basis.dtype)) - self._mean_scores
        scores = np.atleast_2d(self._model.project(face))
        if len(scores) != 1:
            raise FacespaceError(f"nearest takes one face, not {len(scores)}. Call it for each.")
        return scores[0]
