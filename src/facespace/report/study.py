"""The faces, the split and the models that the sections share, each made once, when first used."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from facespace.arrays import Indices
from facespace.errors import FacespaceError
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import DEFAULT_SPLIT
from facespace.models.face_model import FaceModel, eigenfaces
from facespace.report.document import Note, Unsupported
from facespace.report.options import Options

if TYPE_CHECKING:
    from facespace.models.appearance import AppearanceModel

T = TypeVar("T")

MOST_DRAWN = 100
MOST_COMPONENTS = 500
MOST_LANDMARKED = 600
FEWEST_LANDMARKED = 3
LANDMARKS_NEEDED = "faces in which landmarks can be found, or landmark files (--landmarks)"


class shared(Generic[T]):
    """Like `cached_property`, with a lock for each value: sections are built in several threads."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, study: Any, owner: type | None = None) -> T:
        name, values = self.compute.__name__, vars(study)
        with values.setdefault(f"{name} lock", threading.Lock()):
            if name not in values:
                values[name] = self.compute(study)
        return values[name]


def spread(total: int, most: int = MOST_DRAWN) -> Indices:
    """All indices below `total`, or `most` of them at even steps."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def sampling_note(drawn: int, total: int, what: str = "faces") -> list[Note]:
    """A note that only some were drawn, or nothing if all were."""
    return [Note(f"Drawn here: {drawn:,} of the {total:,} {what}.")] if drawn < total else []


def component_steps(largest: int) -> list[int]:
    """Component counts for a curve: every one at first, then ever wider steps, up to `largest`."""
    steps = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 400)
    return [step for step in steps if step < largest] + [largest]


class Study:
    """Everything a section may ask for. What the data cannot give raises `Unsupported`.

    `faces` is all that was read, blank labels included; `unlabeled` is the extra set, if any.
    """

    def __init__(self, faces: FaceSet, options: Options, unlabeled: FaceSet | None = None) -> None:
        self.faces = faces
        self.options = options
        self.unlabeled = unlabeled

    @property
    def split(self) -> str:
        """The split behind the held-out figures."""
        return self.options.split or DEFAULT_SPLIT

    @shared
    def parts(self) -> tuple[Indices, Indices]:
        """Where the training and the held-out faces stand in `faces`."""
        try:
            return self.faces.fold_indices(self.split, self.options.seed)[0]
        except FacespaceError:
            if self.options.split:
                raise
        # With one photo per label, whole labels are held out instead.
        count = len(self.faces)
        if count < 3:
            raise Unsupported("at least three faces, so that one can be held out")
        train, test = np.split(np.arange(count), [count - max(1, count // 5)])
        return train, test

    @shared
    def train(self) -> FaceSet:
        """The faces that models are fitted on for held-out figures."""
        return self.faces[self.parts[0]]

    @shared
    def test(self) -> FaceSet:
        """The held-out faces. With one photo per label, their labels are not in `train`."""
        return self.faces[self.parts[1]]

    @property
    def described(self) -> FaceSet:
        """The faces that descriptive figures use: all, or the training part of a chosen split."""
        return self.train if self.options.split else self.faces

    @shared
    def eigenfaces(self) -> FaceModel:
        """Eigenfaces of `described`: every axis, up to MOST_COMPONENTS."""
        return self.train_eigenfaces if self.options.split else self._eigenfaces(self.faces)

    @shared
    def train_eigenfaces(self) -> FaceModel:
        """Eigenfaces of `train`: every axis, up to MOST_COMPONENTS."""
        return self._eigenfaces(self.train)

    def _eigenfaces(self, faces: FaceSet) -> FaceModel:
        most = max(MOST_COMPONENTS, self.options.components or 0)
        try:
            return eigenfaces(faces, components=min(most, len(faces) - 1, faces.rows.shape[1]))
        except FacespaceError as error:
            raise Unsupported("at least two faces that differ") from error

    @shared
    def landmarked(self) -> "Study":
        """The same study, split alike, of the faces that have landmarks (a sample of a large set).

        Use its `faces`, `described`, `train` and `test` with the appearance models.
        """
        chosen = spread(len(self.faces), MOST_LANDMARKED)
        faces = self.faces if len(chosen) == len(self.faces) else self.faces[chosen]
        usable = np.isfinite(faces.landmarks).any(axis=(1, 2))
        if usable.sum() < max(FEWEST_LANDMARKED, len(faces) / 2):
            raise Unsupported(LANDMARKS_NEEDED)
        study = Study(faces[usable], self.options, self.unlabeled)
        train, test = (np.flatnonzero(np.isin(chosen[usable], part)) for part in self.parts)
        if len(train) < 2 or len(test) < 1:
            raise Unsupported(LANDMARKS_NEEDED)
        vars(study)["parts"] = train, test
        return study

    @shared
    def appearance(self) -> "AppearanceModel":
        """The appearance model of `landmarked.described`."""
        from facespace.models.appearance import appearance_model

        return (
            self.train_appearance if self.options.split else appearance_model(self.landmarked.faces)
        )

    @shared
    def train_appearance(self) -> "AppearanceModel":
        """The appearance model of `landmarked.train`."""
        from facespace.models.appearance import appearance_model

        return appearance_model(self.landmarked.train)
