"""Choose a preparation for a new set from a fixed sample of its photos."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facespace.arrays import Points, Size
from facespace.detection.scheme import ASPECT, KEPT, TEMPLATE
from facespace.errors import FacespaceError
from facespace.faces.locating import SEARCH_SIDE, unreduced
from facespace.faces.photos import Photo, PhotoSet, Slot
from facespace.faces.preparation import (
    ALIGNED_HEIGHT,
    Numbers,
    Preparation,
    as_numbers,
    centered_position,
)
from facespace.faces.preparing import PREPARED_SHARE, Align, Preparer, UsualCrop, face_share
from facespace.imaging.similarity import apply, fit_similarity, procrustes_mean

SAMPLE_SIZE = 16
# One stray detection must not decide for a set in which the detector sees next to nothing.
_LEAST_FOUND_SHARE = 0.2
_TEMPLATE_SHAPES = 1000


class Look(NamedTuple):
    """A photo's size and, if a face was found, its mesh."""

    photo: Photo
    size: Size
    mesh: Points | None


def look_at(photo: Photo) -> Look:
    from facespace.detection.finder import find_face

    pixels, scale = photo.read_reduced(SEARCH_SIDE)
    size = photo.size if scale != 1 else (pixels.shape[1], pixels.shape[0])
    face = find_face(pixels)
    return Look(photo, size, None if face is None else unreduced(face.points, scale))


def survey(photos: PhotoSet) -> list[Look]:
    """Look at evenly spaced photos. Bad ones are passed over here and named when all are read."""
    sample = photos.subset(_spread(len(photos), SAMPLE_SIZE))
    looks = [look for look in sample.attempt_each(look_at) if isinstance(look, Look)]
    if not looks:
        looks = [look for _, look in photos.read_each(look_at)][:SAMPLE_SIZE]
    if not looks:
        raise FacespaceError(f"No image of {photos.origin} can be read. Replace the files named.")
    return looks


def plan(
    photos: PhotoSet, looks: Sequence[Look], size: Size | None, color: bool, align: Align
) -> Preparer:
    """Leave a prepared set as it is, and align any other."""
    first = looks[0]
    odd = next((look for look in looks if look.size != first.size), None)
    found = [(look.size, look.mesh) for look in looks if look.mesh is not None]
    if len(found) < _LEAST_FOUND_SHARE * len(looks):
        found = []
    tight = not found or np.median([face_share(m, s) for s, m in found]) >= PREPARED_SHARE
    source = first.photo.source
    levels = source.stack.levels if isinstance(source, Slot) else None
    base = Preparation(*first.size, color, levels=levels if levels and levels.measured else None)

    usual = _usual_crop(found) if found else None
    alignable = bool(found) or first.photo.landmarks is not None
    if align == "always" or (align == "auto" and alignable and (odd or not tight)):
        return Preparer(
            _aligned(base, photos, looks, size), "always", usual_crop=usual if tight else None
        )
    if odd and size is None:
        cause = "alignment is off" if align == "never" else "no face was found to align them on"
        raise FacespaceError(
            f"The images differ in size, and {cause}: {first.photo.source} is "
            f"{first.size[0]}x{first.size[1]} but {odd.photo.source} is "
            f"{odd.size[0]}x{odd.size[1]}. Give --size WIDTHxHEIGHT to resize them all."
        )
    width, height = size or first.size
    position = usual and _position(usual, (width, height))
    frame = replace(base, width=width, height=height, face_position=position)
    if odd:
        return Preparer(replace(frame, stretches=True))
    return Preparer(replace(frame, source_size=first.size), one_size=True)


def _spread(count: int, most: int) -> list[int]:
    return sorted(set(np.linspace(0, count - 1, most).round().astype(int).tolist()))


def _usual_crop(found: Sequence[tuple[Size, Points]]) -> UsualCrop:
    aspect = float(np.median([width / height for (width, height), _ in found]))
    return UsualCrop(aspect, np.median([(mesh + 0.5) / size for size, mesh in found], axis=0))


def _position(usual: UsualCrop, size: Size) -> Numbers:
    """Where the detector sees the face once the images are resized to the frame."""
    return as_numbers(fit_similarity(TEMPLATE[KEPT], usual.shares[KEPT] * size - 0.5))


def _aligned(
    base: Preparation, photos: PhotoSet, looks: Sequence[Look], size: Size | None
) -> Preparation:
    width, height = size or (round(ALIGNED_HEIGHT * ASPECT), ALIGNED_HEIGHT)
    position = centered_position((width, height))
    frame = replace(base, width=width, height=height, aligned=True, face_position=position)
    sample = photos.subset(_spread(len(photos), _TEMPLATE_SHAPES))
    shapes = [photo.landmarks.points for photo in sample if photo.landmarks is not None]
    if not shapes:
        return frame
    mean = procrustes_mean(np.array(shapes))
    if not np.nansum(np.abs(mean - np.nan_to_num(mean).mean(axis=0))) > 0:
        raise FacespaceError(f"The landmarks of {photos.origin} are all missing. Mark them again.")
    # Given points go where the template puts the same faces, so later photos need none.
    target = apply(np.array(position), TEMPLATE)[KEPT]
    placed = [
        apply(fit_similarity(look.mesh[KEPT], target), look.photo.landmarks.points)
        for look in looks
        if look.mesh is not None and look.photo.landmarks is not None
    ]
    if not placed:
        return replace(frame, face_position=None, given_template=_filling(mean, width, height))
    matrix = fit_similarity(mean, procrustes_mean(np.array(placed)))
    return replace(frame, given_template=as_numbers(apply(matrix, mean)))


def _filling(shape: Points, width: int, height: int) -> Numbers:
    """A shape that is no face to the detector, centered with a margin."""
    low, high = np.nanmin(shape, axis=0), np.nanmax(shape, axis=0)
    scale = 0.8 / ((high - low) / (width, height)).max()
    return as_numbers((shape - (low + high) / 2) * scale + np.array([width - 1, height - 1]) / 2)
