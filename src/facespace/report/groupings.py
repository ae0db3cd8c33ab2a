"""Find the ways in which a study's faces fall into two groups."""

from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Floats
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.landmarks.missing import have_points
from facespace.models.axes import group_direction
from facespace.photos.labels import PARTS
from facespace.report.document import Unsupported
from facespace.report.study import LANDMARKS_NEEDED, Study

FEWEST_TRAINING_EACH = 2


@dataclass(frozen=True, eq=False)
class Grouping:
    """A study whose faces are labeled with two `values`. `column` is None for the set's labels."""

    column: str | None
    values: list[str]
    study: Study

    @property
    def names(self) -> list[str]:
        return [f"{self.column}: {value}" if self.column else value for value in self.values]

    def sides(self, faces: FaceSet) -> Array:
        """Which of these faces are of the second group."""
        return np.array(faces.labels) == self.values[1]

    def can_train_on(self, faces: FaceSet) -> bool:
        return all(faces.labels.count(value) >= FEWEST_TRAINING_EACH for value in self.values)


def groupings(study: Study) -> list[Grouping]:
    """The labels and the table columns that have two values, and enough faces to split."""
    columns: dict[tuple[str, ...], str | None] = {tuple(study.faces.labels): None}
    for name, column in study.faces.table.items():
        columns.setdefault(tuple(column), name)
    found = []
    for cells, heading in columns.items():
        values = sorted(set(cells) - {""})
        if len(values) == 2 and not {value.casefold() for value in values} <= PARTS.keys():
            found.append(
                Grouping(heading, values, _relabeled(study, heading) if heading else study)
            )
    return list(filter(_can_split, found))


def _relabeled(study: Study, column: str) -> Study:
    faces, options = study.faces.relabeled(column), study.options
    people = [person for person in faces.people or () if person]
    if study.faces.people is None and len(set(people)) < len(people):
        # The chosen split divides each person's photos, and here people must stay whole.
        options = replace(options, split=None)
    return Study(faces, options, study.unlabeled)


def _can_split(grouping: Grouping) -> bool:
    try:
        return grouping.can_train_on(grouping.study.train)
    except FacespaceError:
        return False


class DiscriminantPlane:
    """A discriminant each for shape and for appearance, on the scores of an appearance model.

    `study` has the faces with landmarks; `train` and `test` (n, 2) are the places of its parts.
    """

    def __init__(self, grouping: Grouping) -> None:
        self.study = study = grouping.study.landmarked
        if not grouping.can_train_on(study.train):
            raise Unsupported(LANDMARKS_NEEDED)
        self.model = grouping.study.train_appearance
        parts = self._parts(study.train)
        self.shape, self.appearance = (
            group_direction(x, grouping.sides(study.train)) for x in parts
        )
        self.train, self.test = self._places(parts), self.place(study.test)

    def place(self, faces: FaceSet) -> Floats:
        """(n, 2) scores; NaN for faces that have no landmarks of the model's kind."""
        places = np.full((len(faces), 2), np.nan)
        if self.model.scheme.matches(faces.scheme):
            usable = np.flatnonzero(have_points(faces.landmarks))
            if len(usable):
                places[usable] = self._places(self._parts(faces[usable]))
        return places

    def moved(self, shape_steps: Array, appearance_steps: Array) -> Floats:
        """Faces moved along the two discriminants, as in `Direction.moved`."""
        scores = self.shape.moved(shape_steps), self.appearance.moved(appearance_steps)
        return self.model.reconstruct(np.hstack(scores))

    def _parts(self, faces: FaceSet) -> list[Floats]:
        return np.hsplit(self.model.project(faces), [self.model.shape.components])

    def _places(self, parts: list[Floats]) -> Floats:
        return np.column_stack([self.shape.scores(parts[0]), self.appearance.scores(parts[1])])
