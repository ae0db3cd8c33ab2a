"""Quick image arithmetic for the encoder's search, where the last bit does not matter."""

import numpy as np

from facespace.arrays import Floats
from facespace.codec.exact import plane_sum, positions
from facespace.imaging.lattice import Lattice


def quick_resample(picture: Floats, offsets: Floats, *, zero_outside: bool = False) -> Floats:
    """Like `exact.resample`."""
    import cv2

    x, y = positions(offsets)
    border = cv2.BORDER_CONSTANT if zero_outside else cv2.BORDER_REPLICATE
    moved = np.empty(picture.shape, np.float32)
    for plane, output in zip(np.ascontiguousarray(picture), moved, strict=True):
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, output, border)
    return moved


def quick_slopes(picture: Floats) -> Floats:
    """Like `exact.slopes`."""
    import cv2

    both = np.empty((2, *picture.shape), np.float32)
    for (x, y), along in zip(((1, 0), (0, 1)), both, strict=True):
        for plane, output in zip(np.ascontiguousarray(picture), along, strict=True):
            cv2.Sobel(plane, cv2.CV_32F, x, y, output, 1, 0.5, 0, cv2.BORDER_REPLICATE)
    return both


def quick_interpolate(lattice: Lattice, nodes: Floats) -> Floats:
    """Like `Lattice.interpolate`."""
    down, across = lattice.weights
    return down.T @ (nodes.astype(np.float32) @ across)


def pull(lattice: Lattice, slopes: Floats, error: Floats) -> Floats:
    """How much the error would fall as each node moves along x and y: (2, rows, columns)."""
    return lattice.gather(plane_sum((slopes * error).swapaxes(0, 1)))


def reachable(target: Floats, picture: Floats) -> Floats:
    """The target, except where clipping to 0 or 255 will make the picture right anyway."""
    return np.where(picture.clip(0, 255) == target, picture, target)


def squared_error(target: Floats, picture: Floats) -> float:
    missed = (target - picture.clip(0, 255)).ravel()
    return float(missed @ missed)


def noise_level(target: Floats, picture: Floats) -> float:
    """The root mean square error."""
    return (squared_error(target, picture) / target.size) ** 0.5
