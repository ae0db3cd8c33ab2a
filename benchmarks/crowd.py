"""Any number of faces of any size, for benchmarks."""

from collections.abc import Iterator

import cv2
import numpy as np

import facespace as fs


def crowd(count: int, width: int, height: int) -> Iterator[np.ndarray]:
    """The bundled faces under random pose, exposure and sensor noise, so that no two are alike."""
    rng = np.random.default_rng(0)
    originals = [
        cv2.resize(face, (width, height), interpolation=cv2.INTER_AREA)
        for face in fs.sample().images
    ]
    for _ in range(count):
        face = originals[rng.integers(len(originals))][:, :: rng.choice([-1, 1])]
        pose = cv2.getRotationMatrix2D((width / 2, height / 2), *rng.normal((0, 1), (3, 0.03)))
        pose[:, 2] += rng.normal(0, 0.015, 2) * (width, height)
        posed = cv2.warpAffine(face, pose, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noise = rng.integers(0, 8, posed.shape, np.uint8)
        yield cv2.addWeighted(posed, rng.uniform(0.75, 1.15), noise, 1, 0)


def crowd_rows(count: int, width: int, height: int) -> np.ndarray:
    """The same faces as one (count, pixels) array."""
    faces = np.fromiter(crowd(count, width, height), (np.uint8, (height, width)), count)
    return faces.reshape(count, -1)
