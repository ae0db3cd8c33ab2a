"""Where the face is in a photo: from its landmark file, or else found."""

import logging

import numpy as np

from facespace.arrays import Pixels, Points
from facespace.errors import FacespaceError
from facespace.landmarks.detection.face_mesh import KEPT
from facespace.landmarks.formats.record import Landmarks
from facespace.photos.photo import Photo

log = logging.getLogger(__name__)

# A large photo is searched at about this size, which still shows the mesh network every detail.
SEARCH_SIDE = 960


class NoFaceError(FacespaceError):
    """The detector sees no face in a photo that needs one."""

    @classmethod
    def about(cls, photo: Photo) -> "NoFaceError":
        return cls(
            f"No face was found in {photo.source}. Crop it closer, or give its points with "
            "--landmarks."
        )


def unreduced(points: Points, scale: float) -> Points:
    """Points of an image decoded at `scale`, in the frame of the full-size photo."""
    return (np.asarray(points, np.float64) + 0.5) / scale - 0.5


def main_mesh(photo: Photo, pixels: Pixels) -> Points | None:
    """The 468 points of the large central face, with a note if there are other faces."""
    from facespace.landmarks.detection.search import find_faces

    faces = find_faces(pixels, small=False)
    if len(faces) > 1:
        log.warning("%s shows %d faces; taking the large central one.", photo.name, len(faces))
    return faces[0].points if faces else None


def locate(photo: Photo, pixels: Pixels | None = None, scale: float = 1.0) -> Landmarks:
    """The photo's given landmarks, or else found ones. `pixels` at `scale` saves decoding it."""
    if photo.landmarks is not None:
        return photo.landmarks
    pixels, scale = photo.read_reduced(SEARCH_SIDE) if pixels is None else (pixels, scale)
    mesh = main_mesh(photo, pixels)
    if mesh is None:
        raise NoFaceError.about(photo)
    return Landmarks(unreduced(mesh[KEPT], scale))
