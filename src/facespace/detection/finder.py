"""Find the faces in a photo, and 468 points on each."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from facespace.arrays import Pixels, Points, to_uint8
from facespace.detection.inference import MESH_MARGIN, mark, propose
from facespace.detection.scheme import eye_centers
from facespace.detection.views import Pyramid, View

_LEAST_SCORE = 0.5
# The detector sees faces down to about this share of its view; smaller ones need tiles.
_SMALLEST_SHARE = 0.15
_TILE_SHARES = (0.4, 0.16)
_SMALLEST_TILE = 96
_SMALLEST_FACE = 10


@dataclass(frozen=True, eq=False)
class Face:
    """A found face: its (468, 2) mesh, the mesh's (x, y, width, height), and a confidence."""

    points: Points
    box: tuple[float, float, float, float]
    score: float


def find_faces(pixels: Pixels) -> list[Face]:
    """Every face in a gray or RGB photo, the large central one first."""
    return _search(pixels, every=True)


def find_face(pixels: Pixels) -> Face | None:
    """The large central face of a gray or RGB photo. Quicker than finding them all."""
    return next(iter(_search(pixels, every=False)), None)


def _search(pixels: Pixels, *, every: bool) -> list[Face]:
    photo = Pyramid(pixels)
    faces = _look(photo, [photo.whole(1.25)], [])
    for share in _TILE_SHARES:
        if every or not faces:
            faces = _look(photo, _tiles(photo, share), faces)
    for other, view in () if faces else _retries(pixels, photo):
        if faces := _look(other, [view], []):
            break
    return sorted(faces, key=lambda face: -_prominence(face, photo.whole()))


def _tiles(photo: Pyramid, share: float) -> Iterator[View]:
    """Views that overlap by the size of the smallest face that the next larger views show."""
    side = share * photo.whole().side
    if side < _SMALLEST_TILE:
        return
    step = side * (1 - _SMALLEST_SHARE / _TILE_SHARES[0])
    xs, ys = (
        np.linspace(side / 2, length - side / 2, math.ceil((length - side) / step) + 1)
        if length > side
        else [length / 2]
        for length in (photo.width, photo.height)
    )
    yield from (View(x, y, side) for y in ys for x in xs)


def _retries(pixels: Pixels, photo: Pyramid) -> Iterator[tuple[Pyramid, View]]:
    """Other looks at a photo: tight crops, dark ones, and ones on their side or head."""
    for margin in (1.7, 1.0, 2.3):
        yield photo, photo.whole(margin)
    brightened = Pyramid(_brightened(pixels))
    for margin in (1.25, 1.7):
        yield brightened, photo.whole(margin)
    for quarter_turns in (1, 3, 2):
        yield photo, photo.whole(1.1, quarter_turns * math.pi / 2)


def _brightened(pixels: Pixels) -> Pixels:
    """The photo with its gray levels spread evenly."""
    import cv2

    gray = to_uint8(pixels)
    return cv2.equalizeHist(cv2.cvtColor(gray, cv2.COLOR_RGB2GRAY) if gray.ndim == 3 else gray)


def _look(photo: Pyramid, views: Iterable[View], known: list[Face]) -> list[Face]:
    """The known faces and any others that the views show."""
    faces = list(known)
    for view in views:
        for proposal in propose(photo, view, _LEAST_SCORE):
            if _is_new(proposal.x, proposal.y, faces) and (face := _confirm(photo, proposal)):
                x, y, width, height = face.box
                if _is_new(x + width / 2, y + height / 2, faces):
                    faces.append(face)
    return faces


def _is_new(x: float, y: float, faces: list[Face]) -> bool:
    boxes = (face.box for face in faces)
    return not any(0 <= x - left <= w and 0 <= y - top <= h for left, top, w, h in boxes)


def _confirm(photo: Pyramid, proposal: View) -> Face | None:
    """Mark a proposed face, then again in the view that its own mesh gives, which is steadier."""
    if proposal.side < MESH_MARGIN * _SMALLEST_FACE:
        return None
    points, score = mark(photo, proposal)
    if score < _LEAST_SCORE:
        return None
    points, score = mark(photo, _view_of(points))
    if score < _LEAST_SCORE:
        return None
    (left, top), (width, height) = points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist()
    return Face(points, (left, top, width, height), score)


def _view_of(points: Points) -> View:
    across, down = np.diff(eye_centers(points), axis=0)[0]
    angle = math.atan2(down, across)
    turn = View(0, 0, 1, angle).matrix()[:, :2]
    upright = points @ turn
    low, high = upright.min(axis=0), upright.max(axis=0)
    x, y = turn @ (low + high) / 2
    return View(x, y, MESH_MARGIN * float((high - low).max()), angle)


def _prominence(face: Face, whole: View) -> float:
    """Size, discounted by distance from the center: a face at the edge counts half."""
    x, y, width, height = face.box
    offset = math.hypot(x + width / 2 - whole.x, y + height / 2 - whole.y) / whole.side
    return max(width, height) / (1 + 2 * offset)
