"""The axes that tell two groups apart, and where faces fall on them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from facespace.arrays import Array, Floats
from facespace.faces.faceset import FaceSet
from facespace.imaging.missing import have_points
from facespace.linear.center import Center
from facespace.linear.discriminant import fit_discriminant
from facespace.linear.rows import Rows, as_rows
from facespace.linear.subspace import Subspace
from facespace.report.document import Unsupported
from facespace.report.groupings import Grouping
from facespace.report.study import LANDMARKS_NEEDED

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel


@dataclass(frozen=True, eq=False)
class Divide:
    """Fisher's axis, scaled so that the two training groups' `means` score -1 and 1."""

    axis: Subspace
    means: Floats

    @classmethod
    def fit(cls, data: Rows | Array, sides: Array) -> "Divide":
        """`sides` says which rows are of the group that scores 1."""
        rows = as_rows(data)
        space = fit_discriminant(rows, sides.astype(np.intp), None)
        low, high = (Center.of(rows.take(np.flatnonzero(side))).mean for side in (~sides, sides))
        basis = space.basis * float(2 / (space.basis[0] @ (high - low)))
        return cls(replace(space, mean=(low + high) / 2, basis=basis), np.stack([low, high]))

    def scores(self, data: Rows | Array) -> Floats:
        return self.axis.project(data)[:, 0]

    def moved(self, steps: Array) -> Floats:
        """The point between the means, moved along the axis by multiples of their distance."""
        direction = self.axis.basis[0] / np.linalg.norm(self.axis.basis[0])
        distance = np.linalg.norm(self.means[1] - self.means[0])
        return self.axis.mean + np.outer(steps * distance, direction)


class Plane:
    """A discriminant each for shape and for appearance, on the scores of an appearance model.

    `study` has the faces with landmarks; `train` and `test` (n, 2) are the places of its parts.
    """

    def __init__(self, grouping: Grouping) -> None:
        self.study = study = grouping.study.landmarked
        if not grouping.can_train_on(study.train):
            raise Unsupported(LANDMARKS_NEEDED)
        self.model: AppearanceModel = grouping.study.train_appearance
        parts = self._parts(study.train)
        self.shape, self.appearance = (Divide.fit(x, grouping.sides(study.train)) for x in parts)
        self.train, self.test = self._places(parts), self.place(study.test)

    def place(self, faces: FaceSet) -> Floats:
        """(n, 2) scores; NaN for faces that have no landmarks of the model's kind."""
        places = np.full((len(faces), 2), np.nan)
        if faces.scheme == self.model.scheme:
            usable = np.flatnonzero(have_points(faces.landmarks))
            if len(usable):
                places[usable] = self._places(self._parts(faces[usable]))
        return places

    def moved(self, shape_steps: Array, appearance_steps: Array) -> Floats:
        """Faces moved along the two discriminants, as in `Divide.moved`."""
        scores = self.shape.moved(shape_steps), self.appearance.moved(appearance_steps)
        return self.model.reconstruct(np.hstack(scores))

    def _parts(self, faces: FaceSet) -> list[Floats]:
        return np.hsplit(self.model.project(faces), [self.model.shape.components])

    def _places(self, parts: list[Floats]) -> Floats:
        return np.column_stack([self.shape.scores(parts[0]), self.appearance.scores(parts[1])])
