"""What the points of well-known landmark schemes mean. A scheme is known by its point count."""

from dataclasses import dataclass

import numpy as np

from facespace.arrays import Indices
from facespace.detection import scheme as found


@dataclass(frozen=True, eq=False)
class Scheme:
    """For each eye, the points that center on its pupil; for each point, its mirror twin."""

    eyes: Indices
    twins: Indices


def _twins(count: int, mirrored: list[tuple[int, ...]], parallel: list[tuple[int, ...]]) -> Indices:
    """From (first point, its twin, pairs) of runs whose twins count down, or count up."""
    twins = np.arange(count)
    for runs, direction in ((mirrored, -1), (parallel, 1)):
        for first, twin, pairs in runs:
            left, right = first + np.arange(pairs), twin + direction * np.arange(pairs)
            twins[left], twins[right] = right, left
    return twins


# fmt: off
_WEBMORPH = Scheme(np.array([[0], [1]]), _twins(
    189,
    [(0, 1, 1), (2, 10, 1), (3, 17, 7), (18, 27, 5), (28, 33, 3), (34, 43, 5), (44, 49, 3),
     (71, 82, 6), (83, 86, 2), (87, 93, 3), (94, 98, 2), (99, 103, 2), (104, 108, 2), (125, 133, 4),
     (134, 144, 5), (145, 157, 6), (176, 178, 1), (179, 182, 2), (183, 184, 1)],
    [(50, 56, 5), (61, 66, 5), (109, 112, 3), (115, 120, 5), (158, 161, 3), (164, 167, 3),
     (170, 172, 2), (185, 187, 2)],
))
_IBUG = Scheme(np.arange(36, 48).reshape(2, 6), _twins(
    68,
    [(0, 16, 8), (17, 26, 5), (31, 35, 2), (36, 45, 4), (40, 47, 2), (48, 54, 3), (55, 59, 2),
     (60, 64, 2), (65, 67, 1)],
    [],
))
# fmt: on
_IN_EYE = found.eye_centers(np.eye(len(found.TEMPLATE))[:, found.KEPT]) > 0
_FOUND = Scheme(np.nonzero(_IN_EYE)[1].reshape(2, -1), found.MIRRORED)

KNOWN = {len(scheme.twins): scheme for scheme in (_WEBMORPH, _IBUG, _FOUND)}
