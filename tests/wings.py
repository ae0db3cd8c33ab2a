"""Drawn insect wings, whose landmarks are known exactly."""

import cv2
import numpy as np

# The outline runs through the first eight points. The veins join them to the inner ones.
MEAN = np.array(
    [
        (0, 0), (0.25, -0.13), (0.7, -0.17), (0.97, -0.06), (1, 0.05), (0.8, 0.22), (0.5, 0.27),
        (0.18, 0.15), (0.2, 0), (0.42, -0.03), (0.43, 0.05), (0.63, 0.06), (0.6, 0.16),
    ]
)  # fmt: skip
VEINS = [(0, 8, 9, 3), (8, 2), (8, 10, 11, 4), (9, 10), (11, 12), (0, 12, 5), (0, 1), (7, 6)]


def wing(seed, degrees=20, mirror=False, size=(420, 320)):
    """A gray photo of a wing among specks of dust, and its (13, 2) points."""
    rng = np.random.default_rng(seed)
    shape = (MEAN + rng.normal(0, 0.012, MEAN.shape) - (0.5, 0.05)) * (-1 if mirror else 1, 1)
    factor = rng.uniform(190, 260) * np.exp(1j * np.radians(rng.uniform(-degrees, degrees)))
    turned = (shape.view(complex) * factor).view(float)
    points = turned + np.divide(size, 2) + rng.uniform(-35, 35, 2)
    fixed = np.rint(16 * points).astype(np.int32)
    image = np.full(size[::-1], rng.integers(170, 240), np.uint8)
    cv2.fillPoly(image, [fixed[:8]], int(rng.integers(130, 165)), cv2.LINE_AA, 4)
    lines = [fixed[list(vein)] for vein in [*VEINS, (*range(8), 0)]]
    cv2.polylines(image, lines, False, int(rng.integers(30, 80)), 2, cv2.LINE_AA, 4)
    for x, y in (rng.random((12, 2)) * size).astype(int).tolist():
        cv2.circle(image, (x, y), int(rng.integers(1, 6)), 60, -1, cv2.LINE_AA)
    noisy = cv2.GaussianBlur(image, (0, 0), 0.8) + rng.normal(0, 4, image.shape)
    return np.clip(noisy, 0, 255).astype(np.uint8), points
