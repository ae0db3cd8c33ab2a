"""The vectors that a method reads: pixels, landmarks, or pixels warped to the mean shape."""

import numpy as np

from facespace.arrays import Array, Indices, Points
from facespace.evaluation.trials import Vectors
from facespace.faces.faceset import FaceSet
from facespace.linear.pca import pca
from facespace.linear.rows import Rows, as_rows


def is_fixed(faces: FaceSet, features: str) -> bool:
    """Whether each face's vector owes nothing to the other faces."""
    return features == "pixels" or (features == "shape" and _is_complete(faces))


def vectors_of(faces: FaceSet, features: str) -> Vectors:
    """The vectors, or a function that makes them from what it learns of the training faces."""
    if features == "pixels":
        return faces.rows
    if features == "appearance":
        return lambda train: as_rows(_shape_free(faces, train))

    def shapes(train: Indices) -> Rows:
        return as_rows(_shapes(faces, train)[0])

    return shapes(np.arange(len(faces))) if is_fixed(faces, features) else shapes


def _is_complete(faces: FaceSet) -> bool:
    return bool(np.isfinite(faces.landmarks).all())


def _shapes(faces: FaceSet, train: Indices) -> tuple[Points, Points]:
    """Every face's landmarks, filled in from the training shapes, and the mean of those."""
    from facespace.imaging.missing import fill_missing
    from facespace.models.appearance_shapes import completed, with_landmarks

    complete = _is_complete(faces)  # Asked first, so that all faces are searched in one go.
    taught = fill_missing(with_landmarks(faces[train]).landmarks)
    shapes = faces.landmarks if complete else completed(faces, pca(taught))
    return shapes.astype(np.float64), taught.mean(axis=0)


def _shape_free(faces: FaceSet, train: Indices) -> Array:
    from facespace.imaging.mask import face_mask
    from facespace.imaging.mesh import build_mesh
    from facespace.imaging.warp import Warper
    from facespace.models.appearance_images import pack_inside, warp_to_mean

    shapes, mean = _shapes(faces, train)
    size = faces.preparation.size
    flat = warp_to_mean(faces, shapes, Warper(build_mesh(mean, size)))
    return pack_inside(flat, face_mask(mean, size)) if faces.preparation.aligned else flat
