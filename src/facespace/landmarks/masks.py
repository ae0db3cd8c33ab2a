"""A smooth, feathered mask of the face, from its landmarks."""

import numpy as np

from facespace.arrays import Floats, Points, Size
from facespace.errors import FacespaceError
from facespace.landmarks.scheme import scheme_of

# Shares of the face's size, which is the square root of its area.
SHRINK = 0.015
FEATHER = 0.02

_FOREHEAD_WIDTH = 0.85

_OUTLINE_POINTS = 256
_SMOOTHING = 4.0
_FRACTION_BITS = 8


def face_mask(
    points: Points, size: Size, *, shrink: float = SHRINK, feather: float = FEATHER
) -> Floats:
    """A float32 (height, width) mask: 1 on the face, falling to 0 across its outline.

    The outline is drawn in by `shrink`, and the fall reaches `feather` to either side of it.
    """
    import cv2

    outline = face_outline(points)
    face_size = np.sqrt(_area(outline))
    if face_size < 1:
        raise FacespaceError("The landmarks lie on one line and enclose no face; check them.")
    center = outline.mean(axis=0)
    rays = outline - center
    outline -= rays / np.linalg.norm(rays, axis=1, keepdims=True) * shrink * face_size
    inside = np.zeros(size[::-1], np.uint8)
    corners = np.rint(outline * (1 << _FRACTION_BITS)).astype(np.int32)
    cv2.fillPoly(inside, [corners], (255,), cv2.LINE_8, _FRACTION_BITS)
    reach = feather * min(face_size, 2 * max(size))
    if reach > 0:
        taps = 2 * int(np.ceil(reach)) + 1
        inside[...] = cv2.GaussianBlur(inside, (taps, taps), reach / 2.5)
    return inside.astype(np.float32) / 255


def face_outline(points: Points) -> Points:
    """A closed curve without corners around the face: its convex hull, for most schemes."""
    import cv2

    scheme = scheme_of(points)
    if scheme.forehead:
        top, chin, share = scheme.forehead
        raised = points[top] + share * (points[top] - points[chin])
        points = np.vstack([points, raised + _FOREHEAD_WIDTH * (points - points[top])])
    present = points[np.isfinite(points).all(axis=1)].astype(np.float32)
    polygon: Points = np.asarray(cv2.convexHull(present), np.float64).reshape(-1, 2)
    if "face" in scheme.regions and len(present) == len(points):
        polygon = points[scheme.regions["face"]]
    closed = np.vstack([polygon, polygon[:1]])
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    even = np.linspace(0, along[-1], _OUTLINE_POINTS, endpoint=False)
    curve = np.column_stack([np.interp(even, along, values) for values in closed.T])
    gain = np.exp(-2 * (np.pi * _SMOOTHING * np.fft.rfftfreq(_OUTLINE_POINTS)) ** 2)
    return np.fft.irfft(np.fft.rfft(curve, axis=0) * gain[:, None], axis=0)


def _area(polygon: Points) -> float:
    x, y = (polygon - polygon[0]).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
