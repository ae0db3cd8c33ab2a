"""Draw landmarks on a picture."""

import numpy as np

from facespace.arrays import Pixels, Points, to_uint8

_GREEN = (0, 255, 90)
_FRACTION_BITS = 4


def draw_points(
    image: Pixels,
    points: Points,
    color: tuple[int, int, int] = _GREEN,
    radius: float | None = None,
) -> Pixels:
    """An RGB uint8 copy with a dot at each point that is present and in view."""
    import cv2

    canvas = as_rgb(to_uint8(image)).copy()
    radius = max(0.8, max(canvas.shape[:2]) / 250) if radius is None else radius
    in_view = ((points > -1 - radius) & (points < np.add(canvas.shape[1::-1], radius))).all(axis=1)
    unit = 1 << _FRACTION_BITS
    for x, y in np.rint(points[in_view] * unit).astype(int).tolist():
        cv2.circle(canvas, (x, y), round(radius * unit), color, -1, cv2.LINE_AA, _FRACTION_BITS)
    return canvas


def as_rgb(image: Pixels) -> Pixels:
    """A gray image as three equal channels; a color image as it is."""
    return image if image.ndim == 3 else np.repeat(image[..., None], 3, axis=2)
