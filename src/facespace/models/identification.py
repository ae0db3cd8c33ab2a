"""A recognizer's answer for one face."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Candidate(NamedTuple):
    """An enrolled person, their distance from the face, and their photo that is nearest to it."""

    label: str
    distance: float
    photo: str


@dataclass(frozen=True)
class Identification:
    """`label` is None unless `status` is "named". `candidates` come nearest first.

    `box` is (x, y, width, height) in the photo, or None for a photo that is all crop. `others` are
    the answers for the photo's other faces, when only one answer was asked for.
    """

    file: str
    status: Literal["named", "unknown", "no face"]
    label: str | None = None
    candidates: tuple[Candidate, ...] = ()
    box: tuple[int, int, int, int] | None = None
    others: tuple["Identification", ...] = ()

    @property
    def distance(self) -> float | None:
        """The distance to the nearest person: 0 is identical, and about 1 unrelated."""
        return self.candidates[0].distance if self.candidates else None

    def __str__(self) -> str:
        return self.status if self.label is None else self.label
