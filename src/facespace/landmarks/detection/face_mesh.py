"""What the 468 found points mean, and where they lie in an aligned face."""

from pathlib import Path

import numpy as np

from facespace.arrays import Points, read_only

# fmt: off
_EYES = np.array([
    [33, 7, 163, 144, 145, 153, 154, 155, 133, 173, 157, 158, 159, 160, 161, 246],
    [263, 249, 390, 373, 374, 380, 381, 382, 362, 398, 384, 385, 386, 387, 388, 466],
])
_MIDLINE = [10, 151, 168, 197, 4, 2, 0, 13, 14, 17, 199, 152]
# Each point on the left of the image with its twin on the right.
_TWINS = [
    # outline
    (109, 338), (67, 297), (103, 332), (54, 284), (21, 251), (162, 389), (127, 356), (234, 454),
    (93, 323), (132, 361), (58, 288), (172, 397), (136, 365), (150, 379), (176, 400),
    # brow
    (70, 300), (105, 334), (107, 336), (55, 285), (52, 282), (46, 276),
    # eye
    (33, 263), (160, 387), (158, 385), (133, 362), (153, 380), (144, 373),
    # nose
    (174, 399), (49, 279), (64, 294), (97, 326),
    # lips
    (61, 291), (40, 270), (37, 267), (81, 311), (178, 402), (91, 321), (84, 314),
    # cheek
    (118, 347), (207, 427),
]
# fmt: on

# The points that models use: the rest crowd together and add slivers to a warp, not detail.
KEPT = read_only(np.array(_MIDLINE + [point for twins in _TWINS for point in twins]))
# For each kept point, the position in KEPT of its mirror image.
MIRRORED = read_only(
    np.concatenate([np.arange(len(_MIDLINE)), len(_MIDLINE) + (np.arange(2 * len(_TWINS)) ^ 1)])
)

# A frontal face in a frame of height 1 and width ASPECT, made by scripts/make_template.py.
ASPECT = 0.8125
TEMPLATE: Points = read_only(np.load(Path(__file__).with_name("template.npy")))


def eye_centers(points: Points) -> Points:
    """The centers of the eyes of a 468-point mesh, the one on the left of the image first."""
    return points[..., _EYES, :].mean(axis=-2)
