"""Name each held-out face by its eigenface scores."""

import numpy as np

from facespace.arrays import Array, Indices, evenly_spaced
from facespace.evaluation.classifiers import HIDDEN_UNITS
from facespace.evaluation.pipeline import CLASSIFIERS, Pipeline
from facespace.evaluation.trials import Guesses, try_pipelines
from facespace.faces.faceset import FaceSet
from facespace.faces.splits import Fold
from facespace.linear.fisher import label_codes
from facespace.linear.pca.axis_count import components_for
from facespace.phrases import counted
from facespace.report.document import (
    Axis,
    Block,
    Guide,
    Heading,
    Lines,
    Note,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Section,
    Series,
    Text,
    Unsupported,
)
from facespace.report.sampling import MOST_DRAWN, component_steps, sampling_note
from facespace.report.scoring import (
    accuracy_table,
    duplicates_note,
    label_nouns,
    label_sample,
    needing_variety,
    require_labels,
)
from facespace.report.study import Study

MOST_TRAINING = 2400
MOST_TESTED = 1000
SHARE = 0.9
LABEL_STEPS = (2, 5, 10, 15, 20, 30, 50, 100, 200)
COMPONENTS_BY_LABELS = (5, 10, 25, 50, 100)


@needing_variety()
def build(study: Study) -> Section:
    require_labels(study.faces)
    faces, fold = _faces(study)
    codes, tested = label_codes(faces.labels), faces[fold[1]]
    space = study.train_eigenfaces.subspace
    largest = min(space.components, len(fold[0]) - 1)
    usual = components_for(space.variances, space.total_variance, SHARE)
    chosen = min(study.options.components or usual, largest)
    curve = {k: Pipeline(method="eigen", components=k) for k in component_steps(largest)}
    classifiers = {
        name: Pipeline(method="eigen", components=chosen, classifier=name, seed=study.options.seed)
        for name in ("knn", "mlp", "svm")
    }
    pixels = Pipeline(method="pixels")
    pipelines = dict.fromkeys([*curve.values(), *classifiers.values(), pixels])
    guesses = try_pipelines(faces.rows, codes, [fold], list(pipelines))
    right = {pipeline: each.right(codes) for pipeline, each in guesses.items()}
    hits = right[classifiers["knn"]]
    left_out = len(faces) < sum(map(len, study.parts))
    return Section(
        "Recognition",
        [
            Text(
                f"The eigenfaces are fitted on {counted(len(fold[0]), 'training face')} alone. "
                "Each held-out face gets the label of the training face whose scores are nearest "
                f"to its own. With {counted(chosen, 'eigenface')}, that is right for "
                f"{hits.sum():,} of {len(hits):,} ({hits.mean():.1%}). Comparing all "
                f"{faces.rows.shape[1]:,} pixel values instead gets {right[pixels].sum():,} right."
            ),
            *[Note(f"This section uses {len(faces):,} of the {len(study.faces):,} faces.")]
            * left_out,
            *duplicates_note(faces, [fold]),
            *_curve({k: right[pipeline] for k, pipeline in curve.items()}, right[pixels]),
            *_matches(faces, guesses[classifiers["knn"]], hits, chosen),
            Heading("Other classifiers"),
            Text(
                f"The same {counted(chosen, 'score')} can feed any classifier: here a neural net "
                f"with one hidden layer of {HIDDEN_UNITS} units, and a linear support vector "
                "machine. Both learn from the labels which scores matter, where the nearest "
                f"neighbor counts them all alike. With {counted(len(hits), 'face')} to test on, "
                "a difference well inside the intervals may be chance."
            ),
            accuracy_table(
                "classifiers",
                "Three classifiers on the same scores.",
                "Classifier",
                tested,
                {CLASSIFIERS[name].capitalize(): right[each] for name, each in classifiers.items()},
            ),
            *_by_labels(faces, codes, fold, largest),
            Numbers({"components": chosen, "correct": hits.sum(), "total": len(hits)}),
        ],
    )


def _faces(study: Study) -> tuple[FaceSet, Fold]:
    """The training and held-out faces, or a sample of them, and which are which."""
    labels = np.array(study.faces.labels)
    train, test = study.parts
    if len(train) > MOST_TRAINING:
        train = train[label_sample(study.train.labels, MOST_TRAINING)]
        test = test[np.isin(labels[test], labels[train])]
    test = test[evenly_spaced(len(test), MOST_TESTED)]
    if not np.isin(labels[test], labels[train]).any():
        raise Unsupported("a split that trains on the labels that it tests")
    both = np.union1d(train, test)
    return study.faces[both], (np.searchsorted(both, train), np.searchsorted(both, test))


def _curve(right: dict[int, Array], pixels: Array) -> list[Block]:
    counts, shares = list(right), [hits.mean() for hits in right.values()]
    return [
        Lines(
            "accuracy",
            "Accuracy on the held-out faces against the number of eigenfaces.",
            Axis("Eigenfaces, k", log=counts[-1] > 20),
            Axis("Recognized", percent=True, low=0, high=1),
            [Series("Nearest neighbor", counts, shares)],
            guides=[Guide("All pixels", y=pixels.mean())],
        ),
        ResultTable(
            "accuracy",
            "The same in numbers.",
            ["Eigenfaces", "Correct", "Of", "Accuracy"],
            [(k, hits.sum(), len(hits), hits.mean()) for k, hits in right.items()],
            formats={"Accuracy": ".1%"},
            shown=[
                at for at, k in enumerate(counts) if k in (1, 2, *COMPONENTS_BY_LABELS, counts[-1])
            ],
        ),
    ]


def _matches(faces: FaceSet, guesses: Guesses, right: Array, components: int) -> list[Block]:
    order = np.argsort(right, kind="stable")
    pairs = np.column_stack([guesses.tested, guesses.matches])[order]
    names, labels = faces.names, faces.labels
    pictures = [
        Picture(image, labels[index], mistake=not correct)
        for pair, correct in zip(pairs[:MOST_DRAWN], right[order], strict=False)
        for index, image in zip(pair, faces[pair].images, strict=True)
    ]
    mistakes = len(right) - int(right.sum())
    return [
        Heading("Each face beside its match"),
        PictureSet(
            f"Each held-out face (left) and the nearest training face (right) on "
            f"{counted(components, 'eigenface')}. "
            + ("Mistakes come first and are marked." if mistakes else "All are right."),
            pictures,
            size="small",
            together=2,
        ),
        *sampling_note(len(pictures) // 2, len(pairs), "held-out faces"),
        ResultTable(
            "matches",
            "The mistakes." if 0 < mistakes <= 20 else "The first of these pairs.",
            ["Held-out face", "Label", "Nearest face", "Its label"],
            [(names[face], labels[face], names[match], labels[match]) for face, match in pairs],
            shown=range(min(mistakes or 3, 20, len(pairs))),
        ),
    ]


def _by_labels(faces: FaceSet, codes: Indices, fold: Fold, largest: int) -> list[Block]:
    everyone = int(codes.max()) + 1
    counts = [k for k in COMPONENTS_BY_LABELS if k <= largest] or [largest]
    pipelines = [Pipeline(method="eigen", components=k) for k in counts]
    results = {}
    for size in [*(step for step in LABEL_STEPS if step < everyone), everyone]:
        members = np.flatnonzero(codes < size)
        train, test = (np.flatnonzero(np.isin(members, part)) for part in fold)
        if len(train) > 1 and len(test):
            guesses = try_pipelines(
                faces.rows.take(members), codes[members], [(train, test)], pipelines
            )
            results[size] = [guesses[pipeline].right(codes[members]) for pipeline in pipelines]
    if len(results) < 2:
        return []
    _, many = label_nouns(faces)
    sizes = list(results)
    few = 15 if 15 in sizes[:-1] else sizes[(len(sizes) - 1) // 2]
    shown = min(len(counts), 3) - 1
    return [
        Heading(f"More {many}"),
        Text(
            f"Here the eigenfaces are fitted again on the first few {many} only. More {many} give "
            "the eigenfaces more to learn from, but also give each face more others to be taken "
            f"for. With {counted(counts[shown], 'eigenface')}, accuracy is "
            f"{results[few][shown].mean():.1%} among {few} {many} and "
            f"{results[everyone][shown].mean():.1%} among {everyone}."
        ),
        Lines(
            "people",
            f"Accuracy against the number of {many}. Where there are fewer than k eigenfaces, "
            "all are used.",
            Axis(many.capitalize()),
            Axis("Recognized", percent=True, high=1),
            [
                Series(f"k = {k}", sizes, [hits[at].mean() for hits in results.values()])
                for at, k in enumerate(counts)
                if at in (0, shown)
            ],
        ),
        ResultTable(
            "people",
            "Held-out faces recognized, by the number of eigenfaces k.",
            [many.capitalize(), "Held out", *(f"k = {k}" for k in counts)],
            [
                (size, len(hits[0]), *(each.sum() for each in hits))
                for size, hits in results.items()
            ],
        ),
    ]
