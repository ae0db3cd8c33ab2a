"""The landmarks that an appearance model works on: one scheme, and no point missing."""

import logging

import numpy as np

from facespace.arrays import Array, Points
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.landmarks.missing import complete_shape
from facespace.landmarks.scheme import Scheme, mesh_scheme
from facespace.linear.subspace import Subspace
from facespace.phrases import listing

log = logging.getLogger(__name__)

_FEWEST_POINTS = 3


def require_scheme(faces: FaceSet, scheme: Scheme) -> None:
    if scheme.matches(faces.scheme):
        return
    has = str(faces.scheme) if faces.has_given_landmarks else "no landmark files"
    has += " in another order" * (len(faces.scheme) == len(scheme) and faces.has_given_landmarks)
    if scheme is mesh_scheme():
        fitted, remedy = "landmarks that facespace found", "Add --landmarks auto"
    else:
        fitted, remedy = str(scheme), "Give files of the model's scheme with --landmarks"
    raise FacespaceError(
        f"The model was fitted on {fitted}, but these faces have {has}, and an appearance model "
        f"takes only its own landmark scheme. {remedy}, or fit a model on these faces."
    )


def with_landmarks(faces: FaceSet) -> FaceSet:
    """The faces to fit on; those without landmarks are named and left out."""
    for photo in faces.photos:
        photo.check_landmarks()
    if faces and faces.landmarks.shape[1] < _FEWEST_POINTS:
        raise FacespaceError(
            f"The faces have {faces.scheme}, and a shape needs at least {_FEWEST_POINTS}. "
            "Give more, or have them found with --landmarks auto."
        )
    usable = _usable(faces.landmarks) if faces else np.zeros(0, bool)
    if usable.sum() < 2:
        raise FacespaceError(
            f"An appearance model needs at least two faces with landmarks, and {usable.sum()} of "
            f"these {len(faces)} have any. Give more faces, or their points with --landmarks."
        )
    if not usable.all():
        _note("Not trained on, having no landmarks", faces, ~usable)
        faces = faces[usable]
    if not (np.nan_to_num(faces.landmarks) != np.nan_to_num(faces.landmarks[0])).any():
        raise FacespaceError(
            "Every face has the same landmarks, so there is no shape to model. Give each its own, "
            "or fit plain eigenfaces."
        )
    return faces


def completed(faces: FaceSet, shape: Subspace) -> Points:
    """The faces' landmarks, with each missing point where the shape model expects it."""
    mean = shape.mean.reshape(-1, 2)
    shapes = np.array(faces.landmarks if faces else [], np.float64).reshape(-1, *mean.shape)
    usable = _usable(shapes)
    partial = usable & np.isnan(shapes).any(axis=(1, 2))
    axes = shape.basis * np.sqrt(shape.variances)[:, None]
    for index in np.flatnonzero(partial):
        shapes[index] = complete_shape(shapes[index], mean, axes)
    shapes[~usable] = mean
    _note("Missing landmarks filled in from the shape model", faces, partial)
    _note("Given the mean shape, having no landmarks", faces, ~usable)
    return shapes


def _usable(shapes: Points) -> Array:
    """Whether each shape has two distinct points, which fix its position, size and rotation."""
    return (np.fmax.reduce(shapes, axis=1) > np.fmin.reduce(shapes, axis=1)).any(axis=1)


def _note(what: str, faces: FaceSet, chosen: Array) -> None:
    if chosen.any():
        names = [faces.names[index] for index in np.flatnonzero(chosen)]
        log.warning("%s (%d): %s", what, len(names), listing(names))
