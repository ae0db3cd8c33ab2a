"""Find misplaced landmarks by their shape: points that are not where the other points put them.

Each shape is judged by a model that has not seen it. A point is doubtful if it is both much
farther from its expected place than that point is in other shapes, and far enough to matter.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np

from facespace.arrays import Floats, Indices, Points
from facespace.imaging.similarity import apply, is_mirrored, misfit
from facespace.landmarks.covariance import mirrored
from facespace.landmarks.scheme import MOST_MISFIT
from facespace.landmarks.shape_model import Examples, ShapeModel, are_shapes, pose_of
from facespace.phrases import counted, joined, listing

log = logging.getLogger(__name__)

# With fewer shapes of a scheme that facespace does not know, nothing is usual yet.
FEWEST_SHAPES = 5
# Time grows with the cube of this.
MOST_POINTS = 1000
_FOLDS = 5
# A point is doubtful beyond this many deviations, and this share of the shape's size, combined.
_DEVIATIONS = 4.0
_LEAST_DISTANCE = 0.11
_MOST_NAMED = 6
LEAST_AGREEMENT = 0.5


@dataclass(frozen=True)
class Doubt:
    """How doubtful a set of landmarks is. From a score of 1 it has a reason, and perhaps points."""

    score: float = 0.0
    reason: str = ""
    points: tuple[int, ...] = ()

    @property
    def doubtful(self) -> bool:
        return self.score >= 1


def review_shapes(shapes: Points) -> list[Doubt]:
    """The doubt about each of (n, p, 2) shapes. Missing points are passed over."""
    doubts = [Doubt()] * len(shapes)
    usable = np.flatnonzero(are_shapes(shapes))
    if not len(usable) or shapes.shape[1] > MOST_POINTS:
        return doubts
    shapes = shapes[usable]
    examples = Examples.of(shapes)
    if len(examples.changes) < FEWEST_SHAPES:
        return doubts
    example_folds = np.arange(len(examples.changes)) % _FOLDS
    folds, own = np.zeros(len(shapes), int), examples.owners >= 0
    folds[examples.owners[own]] = example_folds[own]
    models = [ShapeModel.fit(examples, np.flatnonzero(example_folds != f)) for f in range(_FOLDS)]
    usual = [
        model.surprises(examples.changes[example_folds == f]) for f, model in enumerate(models)
    ]
    limits = _limits(np.concatenate(usual), examples.twins)
    for index, shape, fold in zip(usable, shapes, folds, strict=True):
        doubts[index] = _judged(shape, models[fold], limits)
    return doubts


def with_agreement(doubt: Doubt, agreement: float) -> Doubt:
    """The doubt about a shape, given also how well it suits its picture, where 1 is usual."""
    score = (1 - agreement) / (1 - LEAST_AGREEMENT)
    if score < 1:
        return replace(doubt, score=max(doubt.score, score))
    reason = "The picture does not show at these points what it shows there in other photos."
    return Doubt(doubt.score + 2 * score, f"{reason} {doubt.reason}".strip(), doubt.points)


def name_doubtful(names: Sequence[str], shapes: Points, agreements: Iterable[float] = ()) -> None:
    """Warn of the doubtful ones among (n, p, 2) shapes, the worst first."""
    doubts = map(with_agreement, review_shapes(shapes), chain(agreements, repeat(1.0)))
    ranked = sorted(zip(doubts, names, strict=True), key=lambda pair: -pair[0].score)
    if doubtful := [(name, doubt) for doubt, name in ranked if doubt.doubtful]:
        log.warning(
            "The landmarks of %s look doubtful: %s. See them with `facespace landmarks`.",
            counted(len(doubtful), "photo"),
            listing(
                (name + f" ({point_names(d.points)})" * bool(d.points) for name, d in doubtful), 8
            ),
        )


def point_names(points: Sequence[int]) -> str:
    """`point 3` or `points 3, 8 and 12`."""
    return f"point{'s' * (len(points) > 1)} {joined([str(point) for point in points])}"


def _limits(surprises: Points, twins: Indices | None) -> Floats:
    """For each point, the (2, 2) matrix A for which a surprise s is doubtful from s'As = 1."""
    count = len(surprises)
    surprises = mirrored(surprises, twins).swapaxes(0, 1)
    lengths = np.linalg.norm(surprises, axis=2, keepdims=True) + 1e-9
    # The doubtful shapes are among the examples, and must not widen the limits much.
    surprises = surprises * np.minimum(1, 3 * np.median(lengths, axis=1, keepdims=True) / lengths)
    spread = surprises.mT @ surprises / surprises.shape[1]
    # Few examples understate how far good points stray, as in Student's t.
    deviations = _DEVIATIONS * (1 + 4 / count)
    return np.linalg.inv(deviations**2 * spread + _LEAST_DISTANCE**2 * np.eye(2))


def _judged(shape: Points, model: ShapeModel, limits: Floats) -> Doubt:
    if is_mirrored(*_present(shape, model.mean)):
        return Doubt(10, "The points are a mirror image of the usual ones, or upside down.")
    change = apply(pose_of(shape, model.mean), shape) - model.mean
    missing = np.flatnonzero(np.isnan(change[:, 0])).tolist()
    strays: list[int] = []
    scores: list[float] = []
    # A stray point drags the expected places of its neighbors along, so each is set aside in turn.
    while len(strays) <= _MOST_NAMED:
        unknown = np.array(missing + strays, int)
        expected = model.expected(change, unknown) if len(unknown) else change
        surprises = model.surprises(expected)
        ratios = np.sqrt(np.einsum("pi,pij,pj->p", surprises, limits, surprises))
        scores.append(float(ratios.max()))
        if scores[-1] < 1 or len(unknown) + 3 > len(shape):
            break
        strays.append(int(np.where(ratios >= 1, model.deviations(surprises), 0).argmax()))
    if not strays:
        return Doubt(min(scores[0], 0.99))
    named, places = tuple(strays[:_MOST_NAMED]), model.mean + change
    if len(strays) > _MOST_NAMED:
        other_order = misfit(shape, model.mean) > MOST_MISFIT
        cause = "in another order" if other_order else "out of place"
        return Doubt(
            scores[0], f"Many points are {cause}, most of all {point_names(named)}.", named
        )
    if len(strays) == 2:
        belong = (model.mean + expected)[strays]
        if (
            np.linalg.norm(places[strays[::-1]] - belong)
            < np.linalg.norm(places[strays] - belong) / 2
        ):
            return Doubt(scores[0], f"The {point_names(sorted(named))} seem to be swapped.", named)
    verb = (
        "is far from where the other points put it"
        if len(named) == 1
        else ("are far from where the other points put them")
    )
    return Doubt(scores[0], f"{point_names(named).capitalize()} {verb}.", named)


def _present(shape: Points, mean: Points) -> tuple[Points, Points]:
    present = ~np.isnan(shape[:, 0])
    return shape[present], mean[present]
