"""From a photo to the faces in it, each in a recognizer's frame."""

from typing import NamedTuple, TypeAlias

import numpy as np

from facespace.arrays import Pixels, Points, Size
from facespace.faces.alignment import Align, Preparer, is_crop
from facespace.faces.preparation import Preparation
from facespace.formats.images import with_color
from facespace.imaging.resample import warp_affine
from facespace.imaging.similarity import fit_similarity
from facespace.landmarks.detection.face_mesh import KEPT
from facespace.photos.locating import unreduced
from facespace.photos.photo import Photo

Box: TypeAlias = tuple[int, int, int, int]

# A large JPEG is decoded at no less than this, so that small faces in a group keep their detail.
_SEARCH_SIDE = 1600
# From here up, a photo of the enrolled size may only come from the same camera, and is searched.
_CAMERA_SIDE = 300
# In crops that were not aligned, each person has a size of their own.
_ZOOMS = (1, 0.91, 0.955, 1.045, 1.09)


class Probe(NamedTuple):
    """A face in the frame, in one or more `views`, the likeliest first.

    `box` is where it was found, or None if the whole photo is the crop.
    """

    views: list[Pixels]
    box: Box | None = None

    def shows_face(self) -> bool:
        """Whether the detector saw a face here, or sees one now."""
        from facespace.landmarks.detection.search import find_face

        return self.box is not None or find_face(self.views[0]) is not None


def probes_in(photo: Photo, frame: Preparation, align: Align = "auto") -> list[Probe]:
    """The photo itself if it is cropped as the enrolled ones are, or else every face found."""
    size, template = photo.size, frame.found_template
    if align == "never" or (align == "auto" and _has_enrolled_size(size, frame)):
        return _as_it_is(photo, frame)

    from facespace.landmarks.detection.search import find_faces

    pixels, scale = photo.read_reduced(_SEARCH_SIDE)
    found = [face.points for face in find_faces(pixels)]
    meshes = [unreduced(mesh, scale) for mesh in found]
    if align == "auto" and is_crop(size, meshes, frame):
        return _as_it_is(photo, frame)
    if template is None:
        return _as_it_is(photo, frame) if found else []
    gray, points = with_color(pixels, color=False), template[KEPT]
    center = points.mean(axis=0)
    targets = [center + zoom * (points - center) for zoom in ((1,) if frame.aligned else _ZOOMS)]
    return [
        Probe(
            [warp_affine(gray, fit_similarity(mesh[KEPT], to), frame.size) for to in targets],
            _box(full_size, size),
        )
        for mesh, full_size in zip(found, meshes, strict=True)
    ]


def _as_it_is(photo: Photo, frame: Preparation) -> list[Probe]:
    return [Probe([Preparer(frame, "never")(photo).pixels])]


def _has_enrolled_size(size: Size, frame: Preparation) -> bool:
    """An exchanged width and height counts too, so that the preparer refuses it."""
    same = frame.stretches or bool({size, size[::-1]} & {frame.size, frame.source_size})
    return same and not frame.aligned and max(size) < _CAMERA_SIDE


def _box(mesh: Points, size: Size) -> Box:
    """The (x, y, width, height) of the pixels that the mesh covers."""
    corners = np.clip(np.rint([mesh.min(axis=0), mesh.max(axis=0) + 1]), 0, size)
    (left, top), (right, bottom) = corners.astype(int).tolist()
    return left, top, right - left, bottom - top
