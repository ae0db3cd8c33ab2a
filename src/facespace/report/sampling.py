"""How a report makes do with less of a large set: fewer faces, fewer pixels, fewer counts."""

from facespace.faces.faceset import FaceSet
from facespace.imaging.resample import scaled_size
from facespace.report.document import Note

MOST_DRAWN = 100
REDUCED_SIDE = 256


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
