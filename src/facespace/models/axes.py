"""Directions in a face space: a model's own axes, and the one between two groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.linear.center import Center
from facespace.linear.fisher import fit_discriminant
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace
from facespace.models.face_model import FaceModel
from facespace.phrases import listing

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel


@dataclass(frozen=True, eq=False)
class Direction:
    """A line through `origin` (d,), among pixels or among a model's scores.

    A vector x lies at `(x - origin) @ weights` on it, and one unit of movement adds `step`.
    """

    origin: Floats
    weights: Floats
    step: Floats

    def scores(self, data: Rows | Array) -> Floats:
        """Where each of n vectors lies on the line, (n,)."""
        return Subspace(self.origin, self.weights[None], np.ones(1), 0.0).project(data)[:, 0]

    def moved(self, amounts: Array) -> Floats:
        """The origin moved by each of n amounts, (n, d)."""
        return self.origin + np.outer(amounts, self.step)


def axis_names(model: "FaceModel | AppearanceModel") -> list[str]:
    """The name of each score, as in a table of scores."""
    if isinstance(model, FaceModel):
        counts = {"axis": model.components}
    else:
        counts = {"shape": model.shape.components, "appearance": model.appearance.components}
    return [f"{kind}_{axis}" for kind, count in counts.items() for axis in range(1, count + 1)]


def named_direction(model: "AppearanceModel", *axes: str) -> Direction:
    """From the mean face, one standard deviation along each of the named axes."""
    names = axis_names(model)
    if unknown := [name for name in axes if name not in names]:
        raise FacespaceError(
            f"The model has no axis {listing(unknown)}. "
            f"Name one from shape_1 to shape_{model.shape.components} or from appearance_1 to "
            f"appearance_{model.appearance.components}."
        )
    step = np.where(np.isin(names, axes), np.sqrt(model.variances), 0.0)
    return Direction(np.zeros_like(step), step / (step @ step), step)


def group_means(data: Rows | Array, sides: Array) -> Floats:
    """The means (2, d) of the rows where `sides` is false, and where it is true."""
    rows = as_rows(data)
    return np.stack([Center.of(rows.take(np.flatnonzero(side))).mean for side in (~sides, sides)])


def group_direction(data: Rows | Array, sides: Array, shrinkage: float | None = None) -> Direction:
    """Fisher's axis, on which the two groups' means score -1 and 1. A step is their distance."""
    low, high = group_means(data, sides)
    axis = fit_discriminant(as_rows(data), sides.astype(np.intp), shrinkage).basis[0]
    weights = axis * float(2 / (axis @ (high - low)))
    step = weights * (np.linalg.norm(high - low) / np.linalg.norm(weights))
    return Direction((low + high) / 2, weights, step)
