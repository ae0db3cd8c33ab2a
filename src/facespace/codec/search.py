"""Quick image arithmetic for the encoder's search, where the last bit does not matter."""

import numpy as np

from facespace.arrays import Floats
from facespace.codec.exact import positions


def quick_resample(picture: Floats, offsets: Floats, *, zero_outside: bool = False) -> Floats:
    """Like `exact.resample`."""
    import cv2

    x, y = positions(offsets)
    border = cv2.BORDER_CONSTANT if zero_outside else cv2.BORDER_REPLICATE
    moved = np.empty(picture.shape, np.float32)
    for plane, output in zip(np.ascontiguousarray(picture), moved, strict=True):
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, output, border)
    return moved


def reachable(target: Floats, picture: Floats) -> Floats:
    """The target, except where clipping to 0 or 255 will make the picture right anyway."""
    return np.where(picture.clip(0, 255) == target, picture, target)


def squared_error(target: Floats, picture: Floats) -> float:
    missed = (target - picture.clip(0, 255)).ravel()
    return float(missed @ missed)


def noise_level(target: Floats, picture: Floats) -> float:
    """The root mean square error."""
    return (squared_error(target, picture) / target.size) ** 0.5
