"""What the sections that score predictions have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from facespace.arrays import Array, Indices, evenly_spaced
from facespace.errors import FacespaceError
from facespace.evaluation.interval import CONFIDENCE, accuracy_interval
from facespace.evaluation.protocol import describe_duplicates, describe_unscored, straddling
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import Fold
from facespace.report.document import Code, Note, ResultTable, Unsupported
from facespace.report.study import Study

LABELS_NEEDED = "two labels, and a label with at least two photos"
FEWEST_PER_LABEL = 10


def require_labels(faces: FaceSet) -> None:
    counts = Counter(filter(None, faces.labels))
    if len(counts) < 2 or max(counts.values()) < 2:
        raise Unsupported(LABELS_NEEDED)


@contextmanager
def needing_variety() -> Iterator[None]:
    """Leave a section out if one of its many fits finds nothing to learn from."""
    try:
        yield
    except Unsupported:
        raise
    except FacespaceError as error:
        raise Unsupported("more photos that differ, within and between labels") from error


def label_nouns(faces: FaceSet) -> tuple[str, str]:
    """What one label, and several, are called."""
    named = faces.people is None and len(set(faces.labels) - {""}) > 2
    return ("person", "people") if named else ("label", "labels")


def label_sample(labels: Sequence[str], most: int) -> Indices:
    """All faces, or up to `most`: fewer labels rather than too few photos of each."""
    if len(labels) <= most:
        return np.arange(len(labels))
    members = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    each = max(FEWEST_PER_LABEL, most // len(members))
    # Labels with a single photo can never be recognized, so they come last.
    groups = sorted(members.values(), key=lambda group: len(group) == 1)
    chosen = [group[at] for group in groups for at in evenly_spaced(len(group), each)]
    return np.sort(chosen[:most])


def unscored_note(names: Sequence[str]) -> list[Note]:
    """A note on the faces that no method could name, if there are any."""
    return [Note(describe_unscored(names))] if names else []


def split_code(study: Study, fold: Fold | None = None) -> Code:
    """The cell that gives a notebook `train` and `test`: the study's, or a `fold` of its faces."""
    train, test = (study.positions[part] for part in fold or study.parts)
    return Code("tools.split", {"train": train, "test": test, "split": study.split})


def duplicates_note(faces: FaceSet, folds: Sequence[Fold]) -> list[Note]:
    groups = straddling(faces, folds)
    return [Note(f"{describe_duplicates(groups)}.")] if groups else []


def accuracy_table(
    name: str, caption: str, kind: str, faces: FaceSet, right: dict[str, Array]
) -> ResultTable:
    """A row for each way of predicting `faces`, given which of them it got right."""
    rows: list[list[Any]] = [
        [way, int(hits.sum()), len(hits), hits.mean(), *accuracy_interval(hits, faces.people)]
        for way, hits in right.items()
    ]
    header = [kind, "Correct", "Of", "Accuracy", f"{CONFIDENCE:.0%} interval from", "to"]
    return ResultTable(name, caption, header, rows, formats=dict.fromkeys(header[3:], ".1%"))
