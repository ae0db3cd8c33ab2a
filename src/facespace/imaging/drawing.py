"""Draw landmarks and meshes."""

from collections.abc import Iterable, Sequence

import numpy as np

from facespace.arrays import Pixels, Points, to_uint8
from facespace.imaging.mesh import Mesh
from facespace.imaging.resample import scaled_points, scaled_size

_GREEN = (0, 255, 90)
_BLUE = (0, 70, 140)
_RED = (255, 30, 30)
_YELLOW = (255, 220, 0)
_ORANGE = (230, 120, 20)
_LIGHT_GRAY = (205, 205, 205)
_FRACTION_BITS = 4
_MOST_NUMBERED = 8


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


def draw_lines(
    image: Pixels, points: Points, lines: Iterable[tuple[bool, Sequence[int]]]
) -> Pixels:
    """An RGB uint8 copy with each (closed, point numbers) line drawn through its present points."""
    import cv2

    canvas = as_rgb(to_uint8(image)).copy()
    for closed, numbers in lines:
        corners = points[list(numbers)]
        fixed = np.rint(corners[~np.isnan(corners[:, 0])] * (1 << _FRACTION_BITS)).astype(np.int32)
        cv2.polylines(canvas, [fixed], closed, _YELLOW, 1, cv2.LINE_AA, _FRACTION_BITS)
    return canvas


def circle_points(image: Pixels, points: Points, numbers: Sequence[int]) -> Pixels:
    """An RGB uint8 copy with a red ring around each of these points. A few get their numbers."""
    import cv2

    canvas = as_rgb(to_uint8(image)).copy()
    zoom = max(canvas.shape[:2]) / 600
    radius, width = round(4 + 7 * zoom), round(1 + zoom)
    for number in numbers:
        x, y = np.rint(np.clip(points[number], 0, canvas.shape[1::-1])).astype(int).tolist()
        cv2.circle(canvas, (x, y), radius, _RED, width, cv2.LINE_AA)
        if len(numbers) > _MOST_NUMBERED:
            continue
        corner, font, size = (
            (x + radius + 2, y - radius),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.3 + 0.3 * zoom,
        )
        (across, up), _ = cv2.getTextSize(str(number), font, size, 1)
        box = (corner[0] - 1, corner[1] - up - 2, across + 3, up + 6)
        cv2.rectangle(canvas, box, _RED, -1)
        cv2.putText(canvas, str(number), corner, font, size, (255, 255, 255), 1, cv2.LINE_AA)
    return canvas


def as_rgb(image: Pixels) -> Pixels:
    """A gray image as three equal channels; a color image as it is."""
    return image if image.ndim == 3 else np.dstack([image] * 3)


def draw_shape(mesh: Mesh, points: Points, longest: int) -> Pixels:
    """A shape's triangles and points on white, each with a trail from its place in the mean."""
    import cv2

    scale = longest / max(mesh.size)
    width, height = scaled_size(mesh.size, scale)
    canvas = np.full((height, width, 3), 255, np.uint8)
    start, end = scaled_points(mesh.mean_shape, scale), scaled_points(points, scale)
    strokes = (end[mesh.inner_triangles], _LIGHT_GRAY, 1), (np.stack([start, end], 1), _ORANGE, 2)
    for lines, color, thickness in strokes:
        fixed = np.rint(lines * (1 << _FRACTION_BITS)).astype(np.int32)
        cv2.polylines(canvas, list(fixed), True, color, thickness, cv2.LINE_AA, _FRACTION_BITS)
    return draw_points(canvas, end, _BLUE, longest / 130)
