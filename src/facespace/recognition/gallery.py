"""The enrolled photos. Everything else in a recognizer is computed from these alone."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facespace.arrays import Indices, Pixels, read_only
from facespace.formats.names import natural_key
from facespace.photos.labels import one_spelling

log = logging.getLogger(__name__)


class EnrolledPhoto(NamedTuple):
    """One enrolled photo."""

    label: str
    name: str
    crop: Pixels


def as_typed(label: str) -> str:
    """A label as a keyboard gives it; macOS stores the accents in folder names otherwise."""
    return unicodedata.normalize("NFC", label).strip()


@dataclass(frozen=True, eq=False)
class Gallery:
    """The label, name and crop of each photo, in an order that enrollment's does not affect."""

    labels: tuple[str, ...]
    names: tuple[str, ...]
    crops: Pixels

    @classmethod
    def of(cls, entries: Sequence[EnrolledPhoto]) -> "Gallery":
        """A photo given twice for one person is kept once, under its first name."""
        kept: dict[tuple[str, bytes], EnrolledPhoto] = {}
        spellings = one_spelling([entry.label for entry in entries])
        for given, label in zip(entries, spellings, strict=True):
            entry = given._replace(label=label)
            if kept.setdefault((entry.label, entry.crop.tobytes()), entry) is not entry:
                log.warning("%s is left out: %s has that photo already.", entry.name, entry.label)
        order = sorted(kept, key=lambda key: (natural_key(key[0]), key[1]))
        labels, names, crops = zip(*(kept[key] for key in order), strict=True)
        return cls(labels, names, read_only(np.array(crops)))

    def entries(self) -> list[EnrolledPhoto]:
        return list(map(EnrolledPhoto, self.labels, self.names, self.crops))

    def contested(self) -> Indices:
        """The photos that are enrolled for more than one person, with a note on each."""
        firsts: dict[bytes, int] = {}
        found = set()
        for index, crop in enumerate(self.crops):
            first = firsts.setdefault(crop.tobytes(), index)
            if first != index:
                found |= {first, index}
                log.warning(
                    "One photo is enrolled for both %s (%s) and %s (%s). Forget the wrong one.",
                    self.labels[first],
                    self.names[first],
                    self.labels[index],
                    self.names[index],
                )
        return np.array(sorted(found), np.intp)
