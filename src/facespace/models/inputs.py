"""What a model accepts as faces: a set, a path or a plain array."""

import logging
import os
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.loading import load
from facespace.faces.preparation import Preparation
from facespace.linear.rows import Rows, as_rows
from facespace.phrases import listing

log = logging.getLogger(__name__)
Faces: TypeAlias = FaceSet | Array | Sequence[Array] | str | os.PathLike[str]


def training_faces(faces: FaceSet) -> FaceSet:
    """The faces that may be trained on, with a note on those that have a blank label."""
    labeled = faces.labeled()
    if len(labeled) < len(faces):
        blank = [photo.name for photo in faces.photos if not photo.label]
        log.warning("Not trained on, having no label (%d): %s", len(blank), listing(blank))
    return labeled


def loaded(faces: Faces, like: Preparation | None = None) -> FaceSet | Array:
    """A set for a path or a list of paths, and an array for anything else that is not a set."""
    first = faces[0] if isinstance(faces, list | tuple) and faces else faces
    if isinstance(first, str | os.PathLike):
        return load(faces, like=like)  # type: ignore[arg-type]
    return faces if isinstance(faces, FaceSet) else _plain_array(faces)


def _plain_array(faces: Faces) -> Array:
    """An array as it is, be it NumPy's or Dask's, or a list of images stacked."""
    if hasattr(faces, "dtype"):
        return faces  # type: ignore[return-value]
    try:
        return np.asarray(faces)
    except ValueError:
        raise FacespaceError("The images differ in shape. Resize them to one size.") from None


def image_preparation(array: Array) -> Preparation | None:
    """The preparation of a stack of images; flat rows have none."""
    if array.ndim == 2:
        return None
    if array.ndim == 3 or (array.ndim == 4 and array.shape[3] == 3):
        return Preparation.of_shape(array.shape[1:])
    raise FacespaceError(
        f"An array of shape {array.shape} is not a set of faces. Give (faces, pixels), "
        "(faces, height, width) or (faces, height, width, 3)."
    )


def later_rows(faces: Faces, preparation: Preparation | None, width: int) -> tuple[Rows, bool]:
    """Faces as rows for a fitted model, and whether they were one face without a leading axis."""
    array = loaded(faces, preparation)
    if isinstance(array, FaceSet):
        return (array if preparation is None else array.prepared_as(preparation)).rows, False
    shapes = [(width,)] if preparation is None else [preparation.shape, (width,)]
    single = array.shape in shapes
    fits = array.shape[1:] in shapes or (preparation is None and array.ndim > 2)
    if not (single or fits) or array.dtype.kind not in "buif":
        raise FacespaceError(
            f"The model takes faces of shape {' or '.join(map(str, shapes))}, but the array holds "
            f"{array.dtype} of shape {array.shape}. Shapes are (height, width). To have a photo "
            "cropped and resized, give its path or a FaceSet."
        )
    return as_rows(array[None] if single else array), single
