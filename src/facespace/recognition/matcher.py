"""How alike faces are to each person in a gallery.

Each descriptor averages a face's similarity to the person's mean and to their nearest photo, at the
shift of the face that fits that person best. The descriptors' weighted votes are summed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facespace.arrays import Array, Floats, Indices
from facespace.linear.whitening import label_starts
from facespace.recognition.descriptor import Features, Space
from facespace.recognition.method import Method

# In a large gallery, the people's means choose whose photos are looked at: those of twice as many
# people as are asked for, and of this many more.
_SPARE_PEOPLE = 4
_LARGE_GALLERY = 500


class Similarities(NamedTuple):
    """Up to 1, for each face: (faces, people) and (faces, photos). -inf where not compared."""

    people: Floats
    photos: Floats


@dataclass(frozen=True, eq=False)
class Matcher:
    """What is fitted from a gallery. `codes` number each photo's person from 0, in order.

    Recognizers of the first release have no `shortlists`, so that their answers stay the same.
    """

    method: Method
    spaces: tuple[Space, ...]
    codes: Indices
    held_out: Indices | None = None
    shortlists: bool = True

    @classmethod
    def fit(cls, method: Method, descriptions: Sequence[Floats], codes: Indices) -> "Matcher":
        """`descriptions` come from `method.describe`."""
        pairs = zip(method.descriptors, descriptions, strict=True)
        return cls(method, tuple(descriptor.fit(rows, codes) for descriptor, rows in pairs), codes)

    def without(self, photos: Indices) -> "Matcher":
        """A matcher that answers exactly as one fitted without these photos would."""
        spaces = tuple(space.without(photos) for space in self.spaces)
        return replace(self, spaces=spaces, held_out=photos)

    def compare(self, features: Features, top: int | None = None) -> Similarities:
        """Compare a few faces with everyone, or at least with each one's `top` nearest people."""
        descriptors = self.method.descriptors
        pairs = list(zip(descriptors, self.spaces, strict=True))
        queries = [space.queries(features[descriptor.feature]) for descriptor, space in pairs]
        means = [space.to_means(each) for space, each in zip(self.spaces, queries, strict=True)]
        count, everyone = len(queries[0]), len(self._starts)
        wanted = everyone if top is None or not self.shortlists else 2 * top + _SPARE_PEOPLE
        if len(self.codes) < _LARGE_GALLERY or 2 * wanted > everyone:
            return self._vote(queries, means, slice(None), self._starts)

        rough = sum(d.weight * each.max(axis=1) for d, each in zip(descriptors, means, strict=True))
        ranks = np.argpartition(-(rough + np.maximum.reduceat(self._bars, self._starts)), wanted)
        shapes = (count, everyone), (count, len(self.codes))
        result = Similarities(*(np.full(shape, -np.inf, np.float32) for shape in shapes))
        bounds = np.append(self._starts, len(self.codes))
        for face, people in enumerate(np.sort(ranks[:, :wanted])):
            photos = np.concatenate([np.arange(*bounds[person : person + 2]) for person in people])
            result.people[face, people], result.photos[face, photos] = self._vote(
                [each[face : face + 1] for each in queries],
                [each[face : face + 1, :, people] for each in means],
                photos,
                label_starts(self.codes[photos]),
            )
        return result

    def nearest_photos(self, similarities: Floats, people: Indices) -> Indices:
        """Each person's most alike photo, by similarities (photos,) or (people, photos)."""
        return np.where(self.codes == people[:, None], similarities, -np.inf).argmax(axis=1)

    def _vote(
        self, queries: list[Floats], means: list[Floats], photos: Indices | slice, starts: Indices
    ) -> Similarities:
        """Similarities to some people, whose photos begin at `starts` among those given."""
        people_votes, photo_votes = [], []
        for index, descriptor in enumerate(self.method.descriptors):
            each = self.spaces[index].to_photos(queries[index], photos)
            if self.held_out is not None:
                each += self._bars[photos]
            both = np.maximum.reduceat(each, starts, axis=2) + means[index]
            people_votes.append(descriptor.weight / 2 * both.max(axis=1))
            photo_votes.append(descriptor.weight * each.max(axis=1))
        return Similarities(np.sum(people_votes, axis=0), np.sum(photo_votes, axis=0))

    @cached_property
    def _starts(self) -> Indices:
        return label_starts(self.codes)

    @cached_property
    def _bars(self) -> Floats:
        """What is added to each photo's similarity: 0, or -inf if it is held out."""
        bars = np.zeros(len(self.codes), np.float32)
        if self.held_out is not None:
            bars[self.held_out] = -np.inf
        return bars

    def to_arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for index, space in enumerate(self.spaces):
            arrays |= space.to_arrays(f"expert{index}.")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], method: Method, codes: Indices) -> "Matcher":
        numbered = enumerate(method.descriptors)
        spaces = tuple(each.restore(arrays, f"expert{index}.", codes) for index, each in numbered)
        return cls(method, spaces, codes)
