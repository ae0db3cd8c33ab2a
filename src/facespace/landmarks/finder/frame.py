"""The frame in which a finder looks at a photo."""

import numpy as np

from facespace.arrays import Floats, Points, Size
from facespace.landmarks.finder.features import SHAPE_SIDE

_MARGIN = 0.11


def frame_for(mean: Points) -> tuple[Floats, Size]:
    """The transform that puts a mean shape in the middle of a frame, and the frame's size."""
    low, high = mean.min(axis=0), mean.max(axis=0)
    zoom = SHAPE_SIDE / (high - low).max()
    size = 8 * np.ceil((zoom * (high - low) + 2 * _MARGIN * SHAPE_SIDE) / 8)
    shift = (size - 1 - zoom * (low + high)) / 2
    return np.column_stack([zoom * np.eye(2), shift]), (int(size[0]), int(size[1]))
