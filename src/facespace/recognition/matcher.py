"""The method called "best": how alike a crop is to each person in a gallery.

Two experts vote. The coarse one forgives pose and a careless crop; the fine one ignores shading.
Each whitens its descriptions and takes cosines, to a person's mean and to their nearest photo, at
the shift of the probe that fits that person best.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from facespace.arrays import Array, Floats, Indices, Pixels
from facespace.imaging.gradients import GradientDescriptor
from facespace.linear.whitening import (
    Whitening,
    label_means,
    label_starts,
    remove_rows,
    rewhitening,
)
from facespace.parallel import serial_blas

# Crops are described this many at a time, which keeps their direction maps in the cache.
_BATCH = 8
_TINY = 1e-8
# Faces reach this cosine with a gallery's mean layout, even badly cropped; few textures do.
_TYPICAL = 0.47


class Descriptor(Protocol):
    """What describes a face: a frozen dataclass of plain settings, listed in `DESCRIPTORS`."""

    @property
    def shift_lengths(self) -> Floats:
        """How far each shifted description moves the crop, as a share of it."""

    def describe(self, crops: Pixels, *, shifted: bool = False) -> Floats:
        """Unit vectors (crops, shifts, width). The first shift is none."""

    def blank(self) -> Floats:
        """The description of an image that shows nothing."""


DESCRIPTORS: dict[str, type[Any]] = {"gradients": GradientDescriptor}


class Expert(NamedTuple):
    """One way to compare faces: a description, its whitening, and the weight of its vote.

    `shift_cost` is the similarity lost per crop width of shift.
    """

    descriptor: Descriptor
    between_share: float
    ridge: float
    shift_cost: float
    weight: float

    def to_settings(self) -> dict[str, Any]:
        kind = next(name for name, kind in DESCRIPTORS.items() if isinstance(self.descriptor, kind))
        return self._asdict() | {"descriptor": [kind, vars(self.descriptor)]}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> "Expert":
        kind, fields = settings["descriptor"]
        return cls(**settings | {"descriptor": DESCRIPTORS[kind](**fields)})


# Files that name no experts were made with these, so they must not change.
GRADIENT_EXPERTS = (
    Expert(
        GradientDescriptor(9, 6, 16, step=0.1),
        between_share=0.25,
        ridge=0.004,
        shift_cost=0.0,
        weight=0.45,
    ),
    Expert(
        GradientDescriptor(16, 10, 12, step=0.065, shading_blur=1.6),
        between_share=0.1,
        ridge=0.008,
        shift_cost=0.3,
        weight=0.55,
    ),
)


class Likeness(NamedTuple):
    """Similarities from -1 to 1 of each probe: (probes, people) and (probes, photos)."""

    people: Floats
    photos: Floats


def describe(crops: Pixels, experts: Sequence[Expert] = GRADIENT_EXPERTS) -> list[Floats]:
    """Each expert's unshifted descriptions (crops, width), from which a matcher is fitted."""
    with serial_blas:
        return [
            np.vstack([expert.descriptor.describe(batch)[:, 0] for batch in _batches(crops)])
            for expert in experts
        ]


def _batches(crops: Pixels) -> list[Pixels]:
    return [crops[start : start + _BATCH] for start in range(0, len(crops), _BATCH)]


@dataclass(frozen=True, eq=False)
class _Space:
    """One expert's whitened gallery. `codes` are sorted, and the last row is the blank."""

    expert: Expert
    whitening: Whitening
    photos: Floats
    codes: Indices

    @cached_property
    def _starts(self) -> Indices:
        return label_starts(self.codes)

    @cached_property
    def _counts(self) -> list[int]:
        return np.bincount(self.codes).tolist()

    @cached_property
    def _targets(self) -> Floats:
        """The photos, then the people's means."""
        return np.vstack([self.photos, label_means(self.photos, self.codes)])

    @cached_property
    def _squares(self) -> Floats:
        return np.vecdot(self._targets, self._targets)

    @cached_property
    def _shift_costs(self) -> Floats:
        return self.expert.shift_cost * self.expert.descriptor.shift_lengths

    def compare(self, crops: Pixels, without: Indices | None) -> Likeness:
        shifted = self.expert.descriptor.describe(crops, shifted=True)
        rows = self.whitening.apply(shifted.reshape(-1, shifted.shape[-1]))
        if without is None:
            cosines = _cosines(self._targets @ rows.T, self._squares, np.vecdot(rows, rows))
        else:
            cosines = self._held_out_cosines(rows, without)
        photos, means = cosines[: len(self.codes)], cosines[len(self.codes) :]
        people = (np.maximum.reduceat(photos, self._starts) + means) / 2
        return Likeness(self._at_best_shift(people[:-1]), self._at_best_shift(photos[:-1]))

    def _at_best_shift(self, cosines: Floats) -> Floats:
        shifted = cosines.reshape(len(cosines), -1, len(self._shift_costs))
        return np.subtract(shifted.T, self._shift_costs[:, None, None], order="C").max(axis=0)

    def _held_out_cosines(self, rows: Floats, without: Indices) -> Floats:
        """Cosines (targets, rows) as a fit without these photos gives them; theirs are -inf."""
        share, count = self.expert.between_share, len(self.codes)
        center, total = remove_rows(self.photos[without], np.zeros_like(rows[0]), count)
        lost, means = [share**0.5 * total], {}
        for code in set(self.codes[without].tolist()):
            own = self.photos[without[self.codes[without] == code]]
            mean, within = remove_rows(own, self._targets[count + code], self._counts[code])
            means[count + code] = mean
            lost.append((1 - share) ** 0.5 * within)
        extra = rewhitening(np.vstack(lost))

        # One product with the gallery gives its change of length as well as the comparisons.
        centered = rows - center
        queries = centered + (centered @ extra.T) @ extra
        axes = np.vstack([queries, extra, center])
        products, squares = self._targets @ axes.T, self._squares.copy()
        for index, mean in means.items():
            products[index], squares[index] = axes @ mean, mean @ mean
        squares += center @ center - 2 * products[:, -1]
        products -= axes @ center
        gained = products[:, len(rows) : -1]
        squares += np.vecdot(gained, gained)
        cosines = _cosines(products[:, : len(rows)], squares, np.vecdot(queries, centered))
        cosines[without] = -np.inf
        return cosines


def _cosines(products: Floats, target_squares: Floats, probe_squares: Floats) -> Floats:
    cosines = products * np.maximum(target_squares, _TINY)[:, None] ** -0.5
    cosines *= np.maximum(probe_squares, _TINY) ** -0.5
    return cosines


@dataclass(frozen=True, eq=False)
class Matcher:
    """What is fitted from a gallery whose photos are in order of their people."""

    spaces: tuple[_Space, ...]

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats],
        codes: Indices,
        experts: Sequence[Expert] = GRADIENT_EXPERTS,
    ) -> "Matcher":
        """`descriptions` come from `describe`; `codes` number the people from 0, in order."""
        codes = np.append(codes, codes[-1] + 1)
        spaces = []
        for expert, described in zip(experts, descriptions, strict=True):
            # As one more person, the blank also gives a gallery of one something to differ from.
            rows = np.vstack([described, expert.descriptor.blank()])
            whitening = Whitening.fit(rows, codes, expert.between_share, expert.ridge)
            photos = whitening.apply(rows)
            photos[:, -1] = 0
            spaces.append(_Space(expert, whitening, photos, codes))
        return cls(tuple(spaces))

    @property
    def codes(self) -> Indices:
        """The person in each photo."""
        return self.spaces[0].codes[:-1]

    @property
    def experts(self) -> list[Expert]:
        return [space.expert for space in self.spaces]

    def looks_typical(self, crop: Pixels) -> bool:
        """Whether the crop has the layout that the gallery's faces share, as few textures do."""
        coarse = self.spaces[0]
        descriptor = coarse.expert.descriptor
        assert isinstance(descriptor, GradientDescriptor)
        layouts = descriptor.layout(descriptor.describe(crop[None], shifted=True)[0])
        return bool((layouts @ descriptor.layout(coarse.whitening.subspace.mean)).max() > _TYPICAL)

    def similarities(self, crops: Pixels, without: Indices | None = None) -> Floats:
        """How alike each crop is to each person, (crops, people)."""
        return np.vstack([self.compare(batch, without).people for batch in _batches(crops)])

    def nearest_photos(self, crops: Pixels, without: Indices | None = None) -> Indices:
        """For each crop, the most alike photo of the most alike person."""
        nearest = []
        for batch in _batches(crops):
            people, photos = self.compare(batch, without)
            theirs = self.codes == people.argmax(axis=1)[:, None]
            nearest.append(np.where(theirs, photos, -np.inf).argmax(axis=1))
        return np.concatenate(nearest)

    def compare(self, crops: Pixels, without: Indices | None = None) -> Likeness:
        """Compare a few crops with the gallery, exactly as if it lacked the photos `without`."""
        votes = [(space.expert.weight, space.compare(crops, without)) for space in self.spaces]
        return Likeness(
            np.sum([weight * vote.people for weight, vote in votes], axis=0),
            np.sum([weight * vote.photos for weight, vote in votes], axis=0),
        )

    def to_arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {"codes": self.spaces[0].codes}
        for index, space in enumerate(self.spaces):
            arrays |= space.whitening.to_arrays(f"expert{index}.")
            arrays[f"expert{index}.photos"] = space.photos
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], experts: Sequence[Expert]) -> "Matcher":
        return cls(
            tuple(
                _Space(
                    expert,
                    Whitening.from_arrays(arrays, f"expert{index}."),
                    arrays[f"expert{index}.photos"],
                    arrays["codes"],
                )
                for index, expert in enumerate(experts)
            )
        )
