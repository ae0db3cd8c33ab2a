"""Pixels, eigenfaces, random projections and Fisherfaces side by side."""

from typing import Any

import numpy as np

from facespace.evaluation.limits import FOLDS
from facespace.evaluation.pipeline import DEFAULT_VARIANCE
from facespace.faces.faceset import FaceSet
from facespace.imaging.montage import stretch
from facespace.linear.fisher import DEFAULT_SHRINKAGE, fit_discriminant, label_codes
from facespace.phrases import counted
from facespace.report.comparison import NEIGHBORS, Comparison, FeatureResult, compare
from facespace.report.document import (
    Axis,
    Block,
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
)
from facespace.report.sampling import sampling_note
from facespace.report.scoring import (
    duplicates_note,
    label_nouns,
    label_sample,
    needing_variety,
    require_labels,
)
from facespace.report.study import Study

MOST_FACES = 1500
MOST_LEFT_OUT = 800
MOST_COLUMNS = 6
MOST_FISHERFACES = 20
MOST_PLOTTED_LABELS = 6
VOTES = [f"{count}-NN" for count in NEIGHBORS]


@needing_variety()
def build(study: Study) -> Section:
    require_labels(study.faces)
    labeled = study.faces.labeled()
    faces = labeled[label_sample(labeled.labels, MOST_FACES)]
    split, how = _split(faces)
    folds = faces.fold_indices(split, study.options.seed)
    results = compare(faces, folds, study.options.seed)
    entries, sampled = results.entries, len(faces) < len(labeled)
    leader = max(entries[:-1], key=lambda entry: entry.held_out[0].sum())
    return Section(
        "Every method side by side",
        [
            Text(
                f"{how} Every fitted step is refitted without the faces being tested. 1-NN takes "
                "the label of the nearest face; 5-NN lets the nearest five vote, and more while "
                f"the vote is tied. With 1-NN, all pixels get {_count(results.pixels[0])} of "
                f"{len(faces):,} right. Of the classic features the best here is "
                f"\u201c{leader.name}\u201d, with {_count(leader)}. The method of facespace's "
                f"recognizer, which does not compare raw pixels, gets {_count(results.best)}."
            ),
            *[Note(f"This section uses {len(faces):,} of the {len(labeled):,} faces.")] * sampled,
            *duplicates_note(faces, folds),
            _overview(entries),
            *_differences(results, len(faces)),
            *_random(results),
            *_per_label(faces, entries),
            *_fisherfaces(faces, study.options.seed),
            Numbers(
                {
                    "split": split,
                    "total": len(faces),
                    "correct": {entry.name: _counts(entry) for entry in entries},
                }
            ),
        ],
    )


def _split(faces: FaceSet) -> tuple[str, str]:
    """The split, and a sentence that describes it."""
    units = len(faces.fold_indices("loo"))
    if units < len(faces):
        count = min(units, FOLDS)
        return f"kfold:{count}", (
            f"The people are dealt into {count} folds, and each fold is tested against the rest, "
            "so that no one is both trained on and tested."
        )
    if len(faces) > MOST_LEFT_OUT:
        return f"kfold:{FOLDS}", (
            f"Leave-one-out would take long on {len(faces):,} faces, so they are dealt into "
            f"{FOLDS} folds, and each fold is tested against the rest."
        )
    return "loo", "Each face in turn is left out and tested against all the others."


def _count(entry: FeatureResult) -> str:
    return f"{entry.held_out[0].sum():,g}"


def _counts(entry: FeatureResult) -> dict[str, Any]:
    counts = dict(zip(VOTES, entry.held_out.sum(axis=1), strict=False))
    if entry.fitted_on_all is not None:
        counts["fitted_on_all"] = dict(zip(VOTES, entry.fitted_on_all.sum(axis=1), strict=True))
    return counts


def _overview(entries: list[FeatureResult]) -> ResultTable:
    header = ["Features", "Values", *VOTES, *(f"{vote}, fitted on all" for vote in VOTES)]
    rows: list[list[Any]] = []
    for entry in entries:
        on_all = [] if entry.fitted_on_all is None else entry.fitted_on_all.mean(axis=1)
        row = [entry.name, entry.values, *entry.held_out.mean(axis=1), *on_all]
        rows.append(row + [None] * (len(header) - len(row)))
    top = max(row[2] for row in rows)
    return ResultTable(
        "methods",
        "Accuracy of each kind of features. Sizes are width by height, and PCA keeps the given "
        "share of the variance. The last two columns are not held-out scores.",
        header,
        rows,
        formats={"Values": ",d", **dict.fromkeys(header[2:], ".2%")},
        bold=[at for at, row in enumerate(rows) if row[2] == top],
    )


def _differences(results: Comparison, total: int) -> list[Block]:
    plain, singular, fisher = results.eigen[DEFAULT_VARIANCE], results.singular, results.fisher[-1]

    def both(entry: FeatureResult) -> str:
        on_all = _counts(entry)["fitted_on_all"][VOTES[0]]
        return f"{on_all:,} right when fitted on all and {_count(entry)} when held out"

    return [
        Heading("Why published numbers differ"),
        Text(
            "Many courses fit PCA or LDA once on all faces, and leave a face out only when looking "
            "for its neighbors. PCA never sees a label, so this tends to matter little: of "
            f"{total:,} faces it gets {both(plain)}. LDA is told the label of the very face that "
            f"it is then tested on, and gets {both(fisher)}. Only the held-out figure says what "
            "to expect of a new photo."
        ),
        Text(
            "Eigenfaces that come from the Gram matrix do not have length 1 until they are "
            "normalized. Skipping that step multiplies each score by its singular value, so the "
            "first few axes count for more. This \u201csingular\u201d scaling is another distance, "
            f"which suits some sets and not others. Here it gets {both(singular)}."
        ),
    ]


def _random(results: Comparison) -> list[Block]:
    counts = np.array([entry.held_out.sum(axis=1) for entry in results.random])
    first, pca = counts[:, 0], results.eigen[DEFAULT_VARIANCE]
    return [
        Heading("Random projections"),
        Text(
            "Random axes know nothing of faces, yet they roughly keep distances. With as many of "
            f"them as PCA keeps ({pca.values}), {len(counts)} draws get from {first.min():,} to "
            f"{first.max():,} faces right with 1-NN, {first.mean():,.1f} on average, where PCA "
            f"gets {_count(pca)}."
        ),
        ResultTable(
            "random",
            "Accuracy of each draw.",
            ["Draw", *VOTES],
            [(entry.name, *entry.held_out.mean(axis=1)) for entry in results.random],
            formats=dict.fromkeys(VOTES, ".2%"),
        ),
    ]


def _per_label(faces: FaceSet, entries: list[FeatureResult]) -> list[Block]:
    labels, codes = list(dict.fromkeys(faces.labels)), label_codes(faces.labels)
    one, _ = label_nouns(faces)
    sizes = np.bincount(codes)
    shares = [[np.bincount(codes, hits) / sizes for hits in entry.held_out] for entry in entries]
    blocks: list[Block] = [Heading(f"Per {one}")]
    if len(labels) <= MOST_COLUMNS:
        for at, vote in enumerate(VOTES):
            rows = [(e.name, *s[at]) for e, s in zip(entries, shares, strict=True) if at < len(s)]
            formats = dict.fromkeys(labels, ".1%")
            caption = f"Held-out accuracy for each {one}, with {vote}."
            name = f"per_label_{NEIGHBORS[at]}nn"
            blocks.append(ResultTable(name, caption, ["Features", *labels], rows, formats=formats))
        return blocks
    long = [
        (entry.name, label, sizes[code], *[*(each[code] for each in votes), None][: len(VOTES)])
        for entry, votes in zip(entries, shares, strict=True)
        for code, label in enumerate(labels)
    ]
    table = ResultTable(
        "per_label",
        f"For each kind of features, the {one} on whom 1-NN does worst, if it errs at all.",
        ["Features", one.capitalize(), "Faces", *VOTES],
        long,
        formats=dict.fromkeys(VOTES, ".1%"),
        shown=[
            at * len(labels) + int(votes[0].argmin())
            for at, votes in enumerate(shares)
            if votes[0].min() < 1 or at == 0
        ],
    )
    return [*blocks, table]


def _fisherfaces(faces: FaceSet, seed: int) -> list[Block]:
    codes, labels = label_codes(faces.labels), list(dict.fromkeys(faces.labels))
    units = len(faces.fold_indices("loo"))
    train, test = faces.fold_indices(f"kfold:{min(units, FOLDS)}", seed)[0]
    space = fit_discriminant(faces.rows.take(train), codes[train], None)
    scores = space.truncated(2).project(faces.rows)
    pictures = [
        Picture(stretch(axis.reshape(faces.shape)), str(number))
        for number, axis in enumerate(space.basis[:MOST_FISHERFACES], 1)
    ]
    _, many = label_nouns(faces)
    plotted = labels[:MOST_PLOTTED_LABELS]
    across = Axis("Score on Fisherface 1")
    chart: Block
    if space.components == 1:
        groups = {label: scores[test[codes[test] == at], 0] for at, label in enumerate(plotted)}
        chart = Histogram("fisher", "The held-out faces on the one axis.", across, groups)
    else:
        series = []
        for at, label in enumerate(plotted):
            fitted, held_out = (scores[part[codes[part] == at]].T for part in (train, test))
            series.append(Series(label, *fitted, color=at))
            series.append(Series(f"{label}, held out", *held_out, color=at, mark="ring"))
        whose = f"The first {len(plotted)} {many}" if len(plotted) < len(labels) else "The faces"
        caption = (
            f"{whose} on the first two axes. Training faces (dots) gather more tightly than "
            "held-out ones (rings), which is what flatters a score that is fitted on all."
        )
        chart = Scatter("fisher", caption, across, Axis("Score on Fisherface 2"), series)
    return [
        Heading("Fisherfaces"),
        Text(
            f"LDA seeks the axes along which {many} lie far apart, compared with how much each "
            f"one's photos vary. There is at most one axis fewer than there are {many}: "
            f"{space.components} here, fitted on {counted(len(train), 'face')}. Shrinking the "
            f"scatter within labels by {DEFAULT_SHRINKAGE:.0%} toward a sphere keeps the axes "
            "from fitting noise."
        ),
        PictureSet("The Fisherfaces, each scaled to run from 0 to 255.", pictures),
        *sampling_note(len(pictures), space.components, "Fisherfaces"),
        chart,
    ]
