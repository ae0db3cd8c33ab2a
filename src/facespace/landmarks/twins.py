"""Which landmark is which one's twin across the face's midline."""

import logging

import numpy as np

from facespace.arrays import Floats, Indices, Points
from facespace.errors import FacespaceError
from facespace.imaging import similarity
from facespace.linear.neighbors import squared_distances

log = logging.getLogger(__name__)

MOST_POINTS = 2000
_TILTS = np.radians(np.arange(-90, 90, 5))
# The misfit of a shape and its relabeled mirror image, in units of the shape's spread.
_MOST_MISFIT = 0.5


def match_twins(shape: Points) -> Indices:
    """The optimal assignment of a shape's points to those of its mirror image."""
    from scipy.optimize import linear_sum_assignment

    if len(shape) > MOST_POINTS:
        raise FacespaceError(
            f"{len(shape):,} landmarks are too many to pair up. Give at most {MOST_POINTS:,}."
        )
    centered = shape - shape.mean(axis=0)
    normals = np.column_stack([np.cos(_TILTS), np.sin(_TILTS)])
    mirrors = [centered - 2 * np.outer(centered @ normal, normal) for normal in normals]
    mirror = min(mirrors, key=lambda each: squared_distances(centered, each).min(axis=1).sum())
    for _ in range(3):
        costs = squared_distances(centered, mirror)
        twins = linear_sum_assignment(costs)[1]
        mirror = similarity.apply(similarity.fit_similarity(mirror[twins], centered), mirror)
    if similarity.misfit(shape[twins] * (-1, 1), shape) > _MOST_MISFIT:
        raise FacespaceError(
            "The landmarks do not pair up across the face. Use frontal photos and a scheme with "
            "the same points on both sides, such as that of --landmarks auto."
        )
    return _mutual(twins, costs)


def _mutual(twins: Indices, costs: Floats) -> Indices:
    """The assignment as its own inverse: points in longer cycles take their nearest free twin."""
    loose = np.flatnonzero(twins[twins] != np.arange(len(twins)))
    if len(loose):
        log.warning(
            "%d landmarks have no clear twin across the face and are paired with the nearest. "
            "Give more faces at once, whose mean shape pairs up better.",
            len(loose),
        )
    while len(loose):
        among = costs[np.ix_(loose, loose)]
        pair = loose[list(np.unravel_index(among.argmin(), among.shape))]
        twins[pair] = pair[::-1]
        loose = np.setdiff1d(loose, pair)
    return twins
