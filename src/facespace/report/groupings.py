"""Find the ways in which a study's faces fall into two groups."""

from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.labels import PARTS
from facespace.report.study import Study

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
