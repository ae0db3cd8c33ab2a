"""Fisher's discriminant between two groups: on pixels, on shape and on appearance."""

from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Array, Floats, Pixels, evenly_spaced
from facespace.faces.sample import SAMPLE_ORIGIN
from facespace.imaging.montage import stretch
from facespace.models.axes import Direction, group_direction, group_means
from facespace.phrases import counted, joined
from facespace.report.document import (
    Axis,
    Block,
    Chart,
    Grid,
    Guide,
    Heading,
    Histogram,
    Note,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Scatter,
    Section,
    Series,
    Text,
    Unsupported,
)
from facespace.report.groupings import DiscriminantPlane, Grouping, groupings
from facespace.report.scoring import accuracy_table, duplicates_note, needing_variety
from facespace.report.study import Study

MOST_GROUPINGS = 3
MOST_PLACED = 1000
MOST_PLACED_DRAWN = 40
STEPS = np.array([-1, -0.5, 0, 0.5, 1])
MODEL_LABELLED = "This column of the sample is model-labelled; it is no part of the ORL database."
MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True, eq=False)
class Placed:
    """A face without a label: its score on the Fisher face, and on shape and appearance or NaN."""

    name: str
    image: Pixels
    score: float
    place: Floats


@needing_variety()
def build(study: Study) -> Section:
    found = groupings(study)
    if not found:
        raise Unsupported("a label or table column with two values, each of at least three people")
    blocks = _blocks(found[0])
    for number, grouping in enumerate(found[1:MOST_GROUPINGS], 2):
        blocks += [_renamed(block, f"_{number}") for block in _blocks(grouping)]
    if others := [str(grouping.column) for grouping in found[MOST_GROUPINGS:]]:
        blocks.append(Note(f"Not shown: {joined(others)}. Choose one with --labels TABLE:COLUMN."))
    return Section("Two groups", blocks)


def _renamed(block: Block, suffix: str) -> Block:
    if isinstance(block, Numbers):
        return Numbers({key + suffix: value for key, value in block.values.items()})
    return (
        replace(block, name=block.name + suffix)
        if isinstance(block, ResultTable | Chart)
        else block
    )


def _blocks(grouping: Grouping) -> list[Block]:
    train = grouping.study.train
    direction = group_direction(train.rows, grouping.sides(train))
    try:
        plane = DiscriminantPlane(grouping)
    except Unsupported as needs:
        placed = _place(grouping.study, direction, None)
        middle: list[Block] = [Note(f"Shape and appearance are left out. They need {needs}.")]
    else:
        placed = _place(grouping.study, direction, plane)
        middle = _shape_and_appearance(grouping, plane, placed)
    return [*_fisher_face(grouping, direction), *middle, *_unlabeled(grouping, placed)]


def _fisher_face(grouping: Grouping, direction: Direction) -> list[Block]:
    study, (low, high) = grouping.study, grouping.names
    train, test = study.train, study.test
    taught, truth = grouping.sides(train), grouping.sides(test)
    fitted, scores = direction.scores(train.rows), direction.scores(test.rows)
    right = (scores > 0) == truth
    blind = truth == (taught.mean() > 0.5)
    verdict = "" if right.sum() > blind.sum() else ", so raw pixels do no better here"
    people = len(set(test.people or test.names))
    whose = f", which show {people} other {'person' if people == 1 else 'people'}" * (
        people < len(test)
    )
    means = group_means(train.rows, taught)
    rows = {low: means[0], high: means[1], "Fisher face": stretch(direction.weights)}
    is_sample = study.faces.photos.origin == SAMPLE_ORIGIN
    both = np.concatenate([fitted, scores])
    across = Axis("Score on the Fisher face", low=both.min(), high=both.max())

    def histogram(name: str, caption: str, values: Floats, sides: Array) -> Histogram:
        groups = {low: values[~sides], high: values[sides]}
        return Histogram(name, caption, across, groups, guides=[Guide(x=0)])

    return [
        Heading(f"\u201c{low}\u201d or \u201c{high}\u201d"),
        Text(
            "Two groups have one Fisher face: the pattern of pixels that best separates them. "
            f"Scores on it are scaled so that the training mean of \u201c{low}\u201d is {MINUS}1 "
            f"and that of \u201c{high}\u201d is 1, and the sign decides. Fitted on "
            f"{counted(len(train), 'face')}, it is right for {right.sum():,} ({right.mean():.1%}) "
            f"of {counted(len(test), 'held-out face')}{whose}. Always guessing the "
            f"larger group gets {blind.sum():,}{verdict}."
        ),
        *[Note(MODEL_LABELLED)] * (grouping.column is not None and is_sample),
        *duplicates_note(study.faces, [study.parts]),
        PictureSet(
            "The two mean faces and the Fisher face. Being bright where it is light counts toward "
            f"\u201c{high}\u201d, and where it is dark, toward \u201c{low}\u201d.",
            [Picture(row.reshape(train.shape), caption) for caption, row in rows.items()],
            size="large",
        ),
        histogram("training", "The training faces, which the axis was fitted to.", fitted, taught),
        histogram("held_out", "The held-out faces, which are the real test.", scores, truth),
        accuracy_table(
            "accuracy",
            f"Held-out accuracy with the split {study.split}, beside a guess that needs no photo.",
            "Rule",
            test,
            {"Fisher face": right, "Always the larger group": blind},
        ),
        Numbers({"column": grouping.column, "values": grouping.values, "split": study.split}),
        Numbers({"correct": right.sum(), "total": len(right)}),
    ]


def _shape_and_appearance(
    grouping: Grouping, plane: DiscriminantPlane, placed: list[Placed]
) -> list[Block]:
    low, high = grouping.names
    taught, truth = grouping.sides(plane.study.train), grouping.sides(plane.study.test)
    scores = {"Shape": plane.test[:, 0], "Appearance": plane.test[:, 1], "Both": plane.test.sum(1)}
    right = {name: (values > 0) == truth for name, values in scores.items()}
    series = []
    for side, name in enumerate(grouping.names):
        fitted, held_out = plane.train[taught == side].T, plane.test[truth == side].T
        series.append(Series(f"{name}, training", *fitted, color=side))
        series.append(Series(f"{name}, held out", *held_out, color=side, mark="ring"))
    if known := [face for face in placed if np.isfinite(face.place).all()]:
        x, y = np.transpose([face.place for face in known])
        texts = [face.name for face in known] if len(known) <= 10 else None
        series.append(Series("Unlabeled", x, y, color=2, mark="diamond", texts=texts))
    moves = [(STEPS, 0 * STEPS), (0 * STEPS, STEPS), (STEPS, STEPS)]
    return [
        Heading("Shape or appearance?"),
        Text(
            "The Fisher face mixes where the features are with how they look. Here one "
            f"discriminant is fitted on {plane.model.shape.components} scores of the landmarks, "
            f"and one on {plane.model.appearance.components} scores of the faces warped to the "
            f"mean shape. Of {len(truth):,} held-out faces, shape alone gets "
            f"{right['Shape'].sum():,} right, appearance alone {right['Appearance'].sum():,}, and "
            f"the sum of the two scores {right['Both'].sum():,}."
        ),
        Grid(
            "The face midway between the groups, moved along each discriminant. The outer faces "
            "have moved as far as the two means lie apart, which exaggerates the difference.",
            [[Picture(image) for image in plane.moved(*move)] for move in moves],
            column_heads=[f"Toward {low}", "", "Midway", "", f"Toward {high}"],
            row_heads=list(scores),
        ),
        Scatter(
            "plane",
            "Each face as two numbers. The axes were fitted to the dots, and never saw the rings.",
            Axis("Shape discriminant"),
            Axis("Appearance discriminant"),
            series,
            guides=[Guide(x=0), Guide(y=0)],
        ),
        accuracy_table("parts", "Held-out accuracy.", "Discriminant", plane.study.test, right),
    ]


def _place(study: Study, direction: Direction, plane: DiscriminantPlane | None) -> list[Placed]:
    placed: list[Placed] = []
    for faces in filter(None, [study.faces.filter(label=""), study.unlabeled]):
        some = faces[evenly_spaced(len(faces), MOST_PLACED)]
        places = plane.place(some) if plane else np.full((len(some), 2), np.nan)
        placed += map(Placed, some.names, some.images, direction.scores(some.rows), places)
    return placed


def _unlabeled(grouping: Grouping, placed: list[Placed]) -> list[Block]:
    if not placed:
        return []
    sides = [grouping.values[int(face.score > 0)] for face in placed]
    tally = joined(
        [f"{sides.count(value):,} with \u201c{value}\u201d" for value in grouping.values]
    )
    header = ["Name", "Predicted", "Fisher face", "Shape", "Appearance"]
    rows = [
        (face.name, side, face.score, *(None if np.isnan(value) else value for value in face.place))
        for face, side in zip(placed, sides, strict=True)
    ]
    pictures = [Picture(face.image, f"{face.name}: {face.score:+.2f}") for face in placed]
    return [
        Heading("Faces without a label"),
        Text(
            f"These took no part in any fit. Of {counted(len(placed), 'such face')}, the Fisher "
            f"face puts {tally}. A score near 0 is no more than a toss-up."
        ),
        PictureSet("Each with its score on the Fisher face.", pictures[:MOST_PLACED_DRAWN]),
        ResultTable(
            "unlabeled",
            "Where they fall. Shape and appearance need landmarks like the other faces'.",
            header,
            rows,
            formats=dict.fromkeys(header[2:], "+.2f"),
        ),
    ]
