"""Warp a photo for a stimulus: sharp, without aliasing, and knowing which pixels are invented."""

import logging

import numpy as np

from facespace.arrays import Floats, Pixels, Points, Size
from facespace.imaging import similarity
from facespace.imaging.mesh import Mesh, build_mesh
from facespace.imaging.resample import LEAST_PLAIN_SCALE, warp_affine
from facespace.imaging.warp import Warper
from facespace.stimuli.alignment import aligned, fitting

log = logging.getLogger(__name__)

# A folded share of the face above this shows as a crease.
_VISIBLE_FOLDS = 0.001
# A photo fades out over this share of its shorter side, so that its edge draws no line in a blend.
_FADE = 0.03
# Invented pixels count only where no photo has real ones.
_INVENTED_WEIGHT = 1e-5


def warper_between(source: Points, target: Points, size: Size) -> Warper:
    """A warper on the mesh of the shape halfway, which folds far less than a set's mean mesh."""
    return warper_to((aligned(source, target) + target) / 2, size)


def warper_to(shape: Points, size: Size) -> Warper:
    return Warper(build_mesh(shape, size, follow=True), cubic=True)


def reshape(image: Pixels, source: Points, target: Points, warper: Warper) -> Pixels:
    """The image with its landmarks moved, area-averaged first if the face gets much smaller."""
    scale = np.sqrt(np.linalg.det(similarity.fit_similarity(source, target)[:, :2]))
    if scale < LEAST_PLAIN_SCALE:
        own = image.shape[1::-1]
        width, height = np.ceil(np.multiply(own, scale)).astype(int).tolist()
        matrix = fitting((0, 0), own, (width, height))
        image, source = (
            warp_affine(image, matrix, (width, height)),
            similarity.apply(matrix, source),
        )
    return warper.between(image, source, target)


def reshape_in_float(image: Pixels, source: Points, target: Points, size: Size) -> Floats:
    pixels = image.astype(np.float32, copy=False)
    return reshape(pixels, source, target, warper_between(source, target, size))


def coverage(own_size: Size, source: Points, target: Points, warper: Warper) -> Floats:
    """Per output pixel, 1 where it comes from inside the photo and next to 0 where from outside."""
    distances = warper.coordinates(source, target)
    for distance, side in zip(distances, own_size, strict=True):
        np.minimum(distance, side - 1 - distance, out=distance)
    weight = np.minimum(*distances)
    weight += 0.5
    weight /= _FADE * min(own_size)
    return weight.clip(_INVENTED_WEIGHT, 1, out=weight)


def check_folds(name: str, mesh: Mesh, *shapes: Points) -> float:
    """The share of the face that a warp between the shapes folds over, with a note if it shows."""
    share = max(mesh.folded_share(shape) for shape in shapes)
    if share > _VISIBLE_FOLDS:
        log.warning(
            "%s: %.1f%% of the face folds over and may look creased. Check its landmarks, or use "
            "a smaller amount.",
            name,
            100 * share,
        )
    return share
