"""Judge each photo's landmarks by their shape, and by what the picture shows at them."""

import numpy as np

from facespace.arrays import Floats, Pixels, Points
from facespace.errors import FacespaceError
from facespace.imaging.resample import scaled_points, warp_affine
from facespace.imaging.similarity import apply, compose
from facespace.landmarks.covariance import is_other_way_round
from facespace.landmarks.finder.features import SHAPE_SIDE, edges_at
from facespace.landmarks.finder.frame import frame_for
from facespace.landmarks.found import FoundLandmarks
from facespace.landmarks.review import (
    FEWEST_SHAPES,
    LEAST_AGREEMENT,
    Doubt,
    one_way_round,
    review_shapes,
    with_agreement,
)
from facespace.landmarks.scheme import scheme_of, webmorph_scheme
from facespace.landmarks.shape_model import Examples, are_shapes, pose_of
from facespace.photos.locating import head_finder, in_detail
from facespace.photos.photo import Photo, PhotoSet

# Edges are compared in a frame of this share of a finder's, which forgives small differences.
_SHRINK = 0.25
# A photo is unlike the others when its likeness falls by this share, and by this many deviations.
_LEAST_FALL, _DEVIATIONS = 0.3, 4.0
_OTHER_STYLE = 0.7
_PARTS = ("left eye", "right eye", "nose", "mouth")
# A part is small, so its agreement varies more than the whole head's, and is given this much more.
_PART_ALLOWANCE = 0.15


def review_photos(photos: PhotoSet) -> list[Doubt]:
    """The doubt about each photo's landmarks. All the photos have some, and of one scheme."""
    landmarks = [photo.landmarks for photo in photos if photo.landmarks]
    if not landmarks:
        return []
    shapes = np.array([each.points for each in landmarks])
    if scheme_of(shapes).listed_twins is None:
        shapes = one_way_round(shapes)
    usable = are_shapes(shapes) & [not photo.landmarks_miss for photo in photos]
    doubts, seen = review_shapes(shapes), np.flatnonzero(usable).tolist()
    if seen:
        looks = _looks(photos.subset(seen), shapes[usable])
        for index, (agreement, points) in zip(seen, looks, strict=True):
            doubts[index] = with_agreement(doubts[index], agreement, points)
    for index, photo in enumerate(photos):
        if photo.landmarks_miss:
            doubts[index] = Doubt(100, "Most points lie outside the picture.")
        elif not usable[index] and usable.any():
            doubts[index] = Doubt(100, "The points are missing, or all in one place.")
    return doubts


def _looks(photos: PhotoSet, shapes: Points) -> list[tuple[float, tuple[int, ...]]]:
    """Each photo's agreement with its points, and those of them that it is about, if not all."""
    found = [photo.landmarks for photo in photos if isinstance(photo.landmarks, FoundLandmarks)]
    if len(found) == len(photos):
        return [(each.agreement, ()) for each in found]
    if scheme_of(shapes) is webmorph_scheme():
        results = photos.attempt_each(_weakest_part, "Checking")
        looks = [(1.0, ()) if isinstance(each, FacespaceError) else each for each in results]
        # A lab that marks a little differently from London has a lower agreement throughout.
        usual = float(np.clip(np.median([agreement for agreement, _ in looks]), _OTHER_STYLE, 1))
        return [(agreement / usual, points) for agreement, points in looks]
    if len(photos) < FEWEST_SHAPES:
        return [(1.0, ())] * len(photos)
    return [(each, ()) for each in _likenesses(photos, shapes).tolist()]


def _weakest_part(photo: Photo) -> tuple[float, tuple[int, ...]]:
    """A whole eye or mouth that is moved leaves a likely shape, so only the picture shows it."""
    agreements = head_finder().agreements(*_read(photo, 1))
    weakest: tuple[float, tuple[int, ...]] = float(np.nanmean(agreements)), ()
    for name in _PARTS if weakest[0] > LEAST_AGREEMENT else ():
        points = tuple(at for at in webmorph_scheme().regions[name] if agreements[at] > -np.inf)
        if points:
            weakest = min(
                weakest, (float(agreements[list(points)].mean()) + _PART_ALLOWANCE, points)
            )
    return weakest


def _likenesses(photos: PhotoSet, shapes: Points) -> Floats:
    """Agreements for a scheme without a finder: how like the others' each photo's edges are."""
    mean = Examples.of(shapes).mean
    matrix, (width, height) = frame_for(mean)
    size = round(_SHRINK * width), round(_SHRINK * height)

    def look(photo: Photo) -> Pixels:
        pixels, points = _read(photo, _SHRINK)
        side = np.eye(2, 3) * (-1 if is_other_way_round(points, mean) else 1, 1, 1)
        into = compose(_SHRINK * matrix, compose(pose_of(apply(side, points), mean), side))
        return edges_at(warp_affine(pixels, into, size), apply(into, points))

    blank = edges_at(np.zeros(size[::-1], np.uint8), mean)
    results = list(photos.attempt_each(look, "Checking"))
    edges = [blank if isinstance(each, FacespaceError) else each for each in results]
    total = sum(map(_standardized, edges), np.zeros(blank.shape))
    likeness = np.array([_correlation(_standardized(each), total) for each in edges])
    falls = 1 - likeness / max(np.median(likeness), 1e-3)
    limit = max(_LEAST_FALL, _DEVIATIONS * 1.48 * np.median(abs(falls)))
    return 1 - 0.5 * falls / limit if likeness.any() else np.ones(len(photos))


def _standardized(edges: Pixels) -> Floats:
    centered = edges - edges.mean(axis=1, keepdims=True, dtype=np.float32)
    return centered / (np.linalg.norm(centered, axis=1, keepdims=True) + 1e-3)


def _correlation(own: Floats, total: Floats) -> float:
    """The mean over a photo's points of the correlation of its edges with the other photos'."""
    others = total - own
    correlations = np.vecdot(own, others) / (np.linalg.norm(others, axis=1) + 1e-3)
    return float(correlations.sum() / max(own.any(axis=1).sum(), 1))


def _read(photo: Photo, shrink: float) -> tuple[Pixels, Points]:
    """The photo in enough detail for a frame of this share of a finder's, and its points there."""
    assert photo.landmarks is not None
    points = photo.landmarks.points
    extent = (np.nanmax(points, axis=0) - np.nanmin(points, axis=0)).max()
    pixels, scale = in_detail(photo, shrink * SHAPE_SIDE / extent)
    return pixels, scaled_points(points, scale)
