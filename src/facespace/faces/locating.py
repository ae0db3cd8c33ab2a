"""Where the face is in a photo: from its landmark file, or else found."""

import logging

import numpy as np

from facespace.arrays import Pixels, Points
from facespace.detection.scheme import FOUND_SCHEME, KEPT, TEMPLATE
from facespace.errors import FacespaceError
from facespace.faces.photos import Photo
from facespace.formats.landmarks.record import Landmarks
from facespace.imaging.similarity import apply, fit_similarity

log = logging.getLogger(__name__)

# A large photo is searched at about this size, which still shows the mesh network every detail.
SEARCH_SIDE = 960
# In frame heights. Turned heads stay below this, and points in another order lie far above.
_FOUND_MISFIT = 0.09


class NoFaceError(FacespaceError):
    """The detector sees no face in a photo that needs one."""

    @classmethod
    def about(cls, photo: Photo) -> "NoFaceError":
        return cls(
            f"No face was found in {photo.source}. Crop it closer, or give its points with "
            "--landmarks."
        )


def scheme_name(points: Points) -> str:
    """The name of a scheme of given landmarks. Found ones that were saved keep theirs."""
    if (
        len(points) == len(KEPT)
        and np.isfinite(points).sum() > points.size / 2
        and np.nanstd(points, axis=0).all()
    ):
        misfit = apply(fit_similarity(points, TEMPLATE[KEPT]), points) - TEMPLATE[KEPT]
        if np.nanmean(np.hypot(*misfit.T)) < _FOUND_MISFIT:
            return FOUND_SCHEME
    return f"{len(points)} given points"


def unreduced(points: Points, scale: float) -> Points:
    """Points of an image decoded at `scale`, in the frame of the full-size photo."""
    return (np.asarray(points, np.float64) + 0.5) / scale - 0.5


def main_mesh(photo: Photo, pixels: Pixels) -> Points | None:
    """The 468 points of the large central face, with a note if there are other faces."""
    from facespace.detection.finder import find_faces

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
