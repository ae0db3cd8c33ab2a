"""What was read: the faces, their labels, and what was skipped."""

from collections import Counter
from collections.abc import Sequence

from facespace.arrays import Indices, evenly_spaced
from facespace.faces.faceset import FaceSet
from facespace.phrases import counted
from facespace.report.document import (
    Block,
    Heading,
    Note,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Section,
    Text,
)
from facespace.report.sampling import sampling_note
from facespace.report.study import Study

MOST_IN_MONTAGE = 400
MOST_LISTED = 1000
ROWS_ON_PAGE = 10


def build(study: Study) -> Section:
    faces = study.faces
    count, values = faces.rows.shape
    labels = Counter(filter(None, faces.labels))
    drawn = evenly_spaced(count, MOST_IN_MONTAGE)
    pictures = [
        Picture(image, str(index + 1))
        for index, image in zip(drawn, faces[drawn].images, strict=True)
    ]
    return Section(
        "The faces",
        [
            Text(
                f"This report is about {counted(count, 'face')}, {faces.preparation}. "
                f"{_labeling(count, labels)}"
            ),
            Text(
                f"Read row by row, a face is a list of {values:,} numbers from 0 (black) to 255 "
                f"(white): one point in a space of {values:,} dimensions. Together the faces are "
                f"a data matrix of {count:,} by {values:,} numbers."
            ),
            PictureSet(
                "The faces, with the numbers they have throughout.",
                pictures,
                size="small" if count > 24 else "medium" if count > 4 else "large",
            ),
            *sampling_note(len(drawn), count),
            *_names(faces, drawn),
            *_labels(labels),
            *_skipped(faces),
            *_duplicates(faces),
            Numbers(
                {
                    "count": count,
                    "width": faces.preparation.width,
                    "height": faces.preparation.height,
                    "values_per_face": values,
                    "label_count": len(labels),
                    "without_label": count - labels.total(),
                    "skipped": len(faces.skipped),
                }
            ),
        ],
    )


def _short_table(
    name: str, caption: str, header: list[str], rows: Sequence[Sequence[object]]
) -> ResultTable:
    return ResultTable(name, caption, header, rows, shown=range(min(len(rows), ROWS_ON_PAGE)))


def _names(faces: FaceSet, drawn: Indices) -> list[Block]:
    header = ["Face", "Name", "Label"][: 3 if any(faces.labels) else 2]
    rows = [(i + 1, faces.names[i], faces.labels[i])[: len(header)] for i in drawn]
    if all(row[1:] == (str(row[0]),) for row in rows):
        return []
    return [_short_table("names", "The name behind each number.", header, rows)]


def _labeling(count: int, labels: Counter[str]) -> str:
    if not labels:
        return "No labels were given."
    fewest, most = min(labels.values()), max(labels.values())
    each = counted(most, "face") if fewest == most else f"{fewest:,} to {most:,} faces"
    blank = count - labels.total()
    rest = f", which leaves {blank:,} without one" if blank else ""
    if len(labels) == 1:
        return f"There is one label, on {each}{rest}."
    return f"There are {len(labels):,} labels with {each} each{rest}."


def _labels(labels: Counter[str]) -> list[Block]:
    if len(set(labels.values())) < 2:
        return []
    caption = "The labels, most frequent first."
    return [_short_table("labels", caption, ["Label", "Faces"], labels.most_common(MOST_LISTED))]


def _skipped(faces: FaceSet) -> list[Block]:
    if not faces.skipped:
        return [Note("No image was skipped.")]
    rows = [(skipped.name, skipped.reason) for skipped in faces.skipped]
    caption = f"{counted(len(rows), 'file')} could not be used."
    return [Heading("What was skipped"), ResultTable("skipped", caption, ["Name", "Reason"], rows)]


def _duplicates(faces: FaceSet) -> list[Block]:
    repeats = [(copy, first) for first, *copies in faces.duplicates() for copy in copies]
    if not repeats:
        return []
    rows = [(faces.names[copy], faces.names[first]) for copy, first in repeats[:MOST_LISTED]]
    return [
        Heading("The same picture twice"),
        Text(
            f"The set holds {counted(len(repeats), 'exact repeat')} of another picture. A repeat "
            "adds no axis, and flatters every held-out figure if it falls on the other side of "
            "the split."
        ),
        _short_table("duplicates", "Pictures that repeat another.", ["Name", "Same as"], rows),
        Numbers({"repeats": len(repeats)}),
    ]
