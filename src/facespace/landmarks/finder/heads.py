"""Which faces the bundled finder suits. It learned from whole heads that look at the camera."""

import numpy as np

from facespace.arrays import Points, Size
from facespace.imaging.similarity import apply, fit_similarity
from facespace.landmarks.detection.face_mesh import KEPT, TEMPLATE

# In the frame of the mesh's template, the crown, the ears and the neck of a usual head.
_EXTREMES = np.array([[0.406, 0.05], [0.07, 0.57], [0.742, 0.57], [0.406, 0.96]])
_NOSE = np.flatnonzero(KEPT == 197)[0]
_SIDES = np.flatnonzero(np.isin(KEPT, (234, 454)))
# About 20 degrees.
MOST_TURN = 0.4


def turn(mesh: Points) -> float:
    """From 92 mesh points, how far the nose is off the middle: 0 in front, 1 at the outline."""
    left, right = mesh[_SIDES]
    across = right - left
    return float(abs(2 * (mesh[_NOSE] - left) @ across / (across @ across) - 1))


def is_whole(mesh: Points, size: Size) -> bool:
    """Whether an image shows the crown, the ears and the neck of the face with these 92 points."""
    extremes = apply(fit_similarity(TEMPLATE[KEPT], mesh), _EXTREMES)
    return bool(((extremes > -0.5) & (extremes < size)).all())


def is_whole_and_frontal(mesh: Points, size: Size) -> bool:
    return is_whole(mesh, size) and turn(mesh) < MOST_TURN
