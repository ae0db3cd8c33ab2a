"""Learn a cascade from crops, their true points and held-out first guesses.

Every photo is also placed by regressions that never saw it. Those held-out results set how far
the next step looks and how much each point's votes are trusted, and they give the reported error.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facespace.arrays import Floats, Indices, Pixels, Points
from facespace.landmarks.covariance import local_covariance, mirrored, point_distances
from facespace.landmarks.finder import features
from facespace.landmarks.finder.cascade import Cascade, Step, Votes, plus_blocks
from facespace.landmarks.finder.features import SHAPE_SIDE, describe, sample
from facespace.landmarks.finder.ridge import FOLDS, fold_products, ridge_weights
from facespace.parallel import map_threads

_LEVELS = ((3, 2), (3, 1), (2, 0))
# Places sampled around each true point: this many in all, within limits for each photo.
_SAMPLES, _FEWEST_SAMPLES, _MOST_SAMPLES = 1200, 5, 30
# In units of a point's usual error: how far samples lie, and how near one counts as a match.
_SAMPLE_SPREAD = 1.3
_MATCH_WIDTH = 0.8
_LEAST_REACH = 0.7
# The deviation of the grid's turn, in radians, and of the logarithm of its size.
_JITTER = 0.06
_PENALTY = 0.05
# A vote's covariance starts as this multiple of its spread, plus this share of its error's.
_DOUBT, _NOISE = 1.5, 0.1
_TRUST_ROUNDS = 4
_MIRROR = np.array([-1, 1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """n crops with (n, p, 2) true points and first guesses, and the fold that each is held out in.

    With `twins`, each point also learns from the mirror image of its twin.
    """

    crops: Sequence[Pixels]
    truth: Points
    guesses: Points
    folds: Indices
    twins: Indices | None


def learn_cascade(data: TrainingSet, rng: np.random.Generator) -> tuple[Cascade, Points]:
    """The cascade, and the (n, p, 2) points that it finds in each crop when that is held out."""
    mean, errors = data.truth.mean(axis=0), data.truth - data.guesses
    covariances = [
        local_covariance(errors[data.folds != fold], mean, data.twins).astype(np.float32)
        for fold in range(FOLDS + 1)
    ]
    steps, points = [], data.guesses
    for number, levels in enumerate(_LEVELS, 1):
        task = f"Learning step {number} of {len(_LEVELS)}"
        by_fold = _regressions(data, levels, _reach(data, points), rng, task)
        votes = _held_out_votes(data, by_fold, points)
        step = _trusted(by_fold[FOLDS], data, votes, covariances)
        held_out = zip(votes, data.guesses, data.folds, strict=True)
        points = np.array([step.combine(v, guess, covariances[f]) for v, guess, f in held_out])
        steps.append(step)
    usual_match = max(float(np.median([each.match.mean() for each in votes])), 0.05)
    return Cascade(tuple(steps), covariances[FOLDS], usual_match), points


def _reach(data: TrainingSet, points: Points) -> Floats:
    """The deviation of each point's error along an axis."""
    errors = mirrored(points - data.truth, data.twins)
    return np.maximum(np.sqrt((errors**2).mean(axis=(0, 2))), _LEAST_REACH)


def _regressions(
    data: TrainingSet, levels: tuple[int, int], reach: Floats, rng: np.random.Generator, task: str
) -> list[Step]:
    """The step without each fold, then with all of them. Their votes have no covariance yet."""
    photos, count = data.truth.shape[:2]
    samples = int(np.clip(_SAMPLES // photos, _FEWEST_SAMPLES, _MOST_SAMPLES))
    ways = rng.normal(0, _SAMPLE_SPREAD, (photos, count, samples, 2)).astype(np.float32)
    ways[:, :, : samples // 5] *= 0.2
    turns = np.exp(rng.normal(0, _JITTER, (photos, samples, 2)).view(np.complex128)[..., 0])

    def look(photo: int) -> Pixels:
        turned = (ways[photo].view(np.complex64) * turns[photo, :, None]).view(np.float64)
        places = data.truth[photo, :, None] - reach[:, None, None] * turned
        return sample(describe(data.crops[photo]), levels, places, turns[photo])

    seen = np.empty((count, photos, samples, features.WIDTH), np.uint8)
    for photo, each in enumerate(map_threads(look, range(photos))):
        seen[:, photo] = each
    match = np.exp(-0.5 * (ways**2).sum(axis=3, keepdims=True) / _MATCH_WIDTH**2)
    targets = np.concatenate([ways, match], axis=3).swapaxes(0, 1)
    twins = np.arange(count) if data.twins is None else data.twins
    order = features.mirror_order()
    weights = np.empty((FOLDS + 1, count, features.WIDTH, 3), np.float32)
    bias = np.empty((FOLDS + 1, count, 3), np.float32)

    def regress(point: int) -> None:
        sides = [point] if data.twins is None else [point, twins[point]]
        inputs, outputs = seen[sides] / np.float32(255), targets[sides]
        # Each side keeps its own mean, since people do not mark the two sides quite alike.
        centers, means = inputs.mean(axis=(1, 2)), outputs.mean(axis=(1, 2))
        inputs -= centers[:, None, None]
        outputs -= means[:, None, None]
        inputs[1:], outputs[1:] = inputs[1:].take(order, axis=3), outputs[1:] * _MIRROR
        products = fold_products(inputs.swapaxes(0, 1), outputs.swapaxes(0, 1), data.folds)
        fitted = ridge_weights(*products, _PENALTY * samples * len(sides))
        weights[:, twins[point]] = fitted[:, order] * _MIRROR
        weights[:, point] = fitted
        bias[:, sides] = means - (centers[:, None] @ weights[:, sides])[:, :, 0]

    list(map_threads(regress, np.flatnonzero(twins >= np.arange(count)).tolist(), task))
    unset = np.zeros(count), np.zeros((count, 2, 2))
    return [
        Step(levels, *each, reach, *unset) for each in zip(weights.mT.copy(), bias, strict=True)
    ]


def _held_out_votes(data: TrainingSet, by_fold: list[Step], points: Points) -> list[Votes]:
    def vote(photo: int) -> Votes:
        return by_fold[data.folds[photo]].vote(describe(data.crops[photo]), points[photo])

    return list(map_threads(vote, range(len(points))))


def _trusted(step: Step, data: TrainingSet, votes: list[Votes], covariances: list[Floats]) -> Step:
    """The step with each point's vote covariance scaled down the gradient of the held-out error."""
    voted = np.array([each.points for each in votes])
    errors = mirrored(voted - data.truth, data.twins).swapaxes(0, 1)
    noise = _NOISE * errors.mT @ errors / errors.shape[1] + 1e-3 * np.eye(2)
    usual = _DOUBT * np.mean([each.spread for each in votes], axis=0) + noise
    mean = data.truth.mean(axis=0)
    near = np.exp(-point_distances(mean) / (0.03 * SHAPE_SIDE))
    near += 0 if data.twins is None else near[data.twins]
    scales = np.ones(len(mean))
    for _ in range(_TRUST_ROUNDS):
        blocks, slopes = scales[:, None, None] * usual, np.zeros(len(mean))
        for fold in range(FOLDS):
            held = data.folds == fold
            gain = np.linalg.solve(plus_blocks(covariances[fold], blocks), covariances[fold])
            asked = (voted - data.guesses)[held]
            moves = (asked.reshape(-1, mean.size) @ gain).reshape(asked.shape)
            misses = moves - (data.truth - data.guesses)[held]
            misses /= np.linalg.norm(misses, axis=2, keepdims=True) + 1e-9
            blame = (misses.reshape(-1, mean.size) @ gain.T).reshape(asked.shape)
            slopes -= (blame * (asked - moves)).sum(axis=(0, 2))
        scales *= np.exp(-0.5 * np.sign(near @ slopes))
    return replace(step, doubt=_DOUBT * scales, noise=scales[:, None, None] * noise)
