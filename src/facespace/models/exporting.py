"""A model as named arrays for other programs."""

from typing import Literal

import numpy as np

from facespace.arrays import Array
from facespace.linear.subspace import Subspace
from facespace.models.appearance import AppearanceModel
from facespace.models.face_model import FaceModel


def exported_arrays(
    model: FaceModel | AppearanceModel, order: Literal["C", "F"] = "C"
) -> dict[str, Array]:
    """The mean, basis and variances, with faces and shapes flattened in this order."""
    if isinstance(model, FaceModel):
        shape = model.image_shape
        return {**_flattened(model.subspace, shape, order, ""), "image_shape": np.array(shape)}
    shape = model.preparation.shape
    return {
        **_flattened(model.appearance, shape, order, ""),
        "image_shape": np.array(shape),
        **_flattened(model.shape, model.mean_shape.shape, order, "shape_"),
    }


def _flattened(
    subspace: Subspace, shape: tuple[int, ...], order: Literal["C", "F"], prefix: str
) -> dict[str, Array]:
    places = np.arange(len(subspace.mean)).reshape(shape).ravel(order)
    return {
        f"{prefix}mean": subspace.mean[places],
        f"{prefix}basis": subspace.basis[:, places],
        f"{prefix}variances": subspace.variances,
    }
