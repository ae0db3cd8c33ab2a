"""How a report makes do with less of a large set: fewer faces, fewer pixels, fewer counts."""

import numpy as np

from facespace.arrays import Indices
from facespace.faces.faceset import FaceSet
from facespace.imaging.resample import scaled_size
from facespace.report.document import Note

MOST_DRAWN = 100
REDUCED_SIDE = 256


def evenly_spaced(total: int, most: int = MOST_DRAWN) -> Indices:
    """All indices below `total`, or `most` of them at even steps."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


def reduced(faces: FaceSet) -> FaceSet:
    """The faces with REDUCED_SIDE pixels on their longer side."""
    size = faces.preparation.size
    return faces.resized(scaled_size(size, REDUCED_SIDE / max(size)))


def sampling_note(drawn: int, total: int, what: str = "faces") -> list[Note]:
    """A note that only some were drawn, or nothing if all were."""
    return [Note(f"Drawn here: {drawn:,} of the {total:,} {what}.")] if drawn < total else []


def component_steps(largest: int) -> list[int]:
    """Component counts for a curve: every one at first, then ever wider steps, up to `largest`."""
    steps = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 400)
    return [step for step in steps if step < largest] + [largest]
