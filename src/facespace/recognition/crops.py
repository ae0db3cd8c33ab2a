"""The small gray crops that stand for a face in recognition."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facespace.arrays import Pixels, Points, Size, to_uint8
from facespace.faces.preparation import Preparation, centered_position
from facespace.formats.images import resize, with_color
from facespace.imaging.gradients import CROP_HEIGHT, CROP_WIDTH
from facespace.imaging.similarity import apply
from facespace.landmarks.detection.face_mesh import KEPT, TEMPLATE
from facespace.recognition.descriptor import FramedFace

if TYPE_CHECKING:
    from facespace.imaging.warp import Warper

# Corners in the template's frame. An aligned face is cut down to its mesh and a margin, since the
# rest is mostly background.
_WHOLE_FACE = np.array([TEMPLATE.min(axis=0) - 0.04, TEMPLATE.max(axis=0) + 0.04])
# From the brows to below the lips: in a turned head, the cheeks beyond are stretched or hidden.
_INNER_FACE = np.array([[0.19, 0.283], [0.6225, 0.826]])
# Made by scripts/make_template.py: loading SciPy to find them would slow every `identify`.
TRIANGLES_FILE = Path(__file__).with_name("template_triangles.npy")


def plain_crop(pixels: Pixels, frame: Preparation) -> Pixels:
    """A face in the frame as an 8-bit crop, scaled so that its brightest pixel is white."""
    return _small(pixels[_part(frame.size, _WHOLE_FACE)] if frame.aligned else pixels)


def shape_free_crop(face: FramedFace) -> Pixels:
    """The middle of an aligned face, warped to the mean shape to undo its turn and expression."""
    gray = with_color(face.pixels, color=False)
    if face.points is None:
        return _small(gray[_part(face.frame.size, _INNER_FACE)])
    return _small(_inner_warper(face.frame.size).to_mean(gray, face.points))


@lru_cache(maxsize=2)
def _inner_warper(size: Size) -> "Warper":
    from facespace.imaging.mesh import build_hull_mesh
    from facespace.imaging.warp import Warper

    rows, columns = _part(size, _INNER_FACE)
    shape = apply(np.array(centered_position(size)), TEMPLATE[KEPT]) - (columns.start, rows.start)
    inner = columns.stop - columns.start, rows.stop - rows.start
    return Warper(build_hull_mesh(shape, inner, np.load(TRIANGLES_FILE).astype(np.int64)))


def _part(size: Size, corners: Points) -> tuple[slice, slice]:
    """The rows and columns of an aligned frame that lie between two corners."""
    placed = apply(np.array(centered_position(size)), corners)
    (left, top), (right, bottom) = np.maximum(placed, 0).round().astype(int).tolist()
    return slice(top, bottom + 1), slice(left, right + 1)


def _small(pixels: Pixels) -> Pixels:
    gray = with_color(pixels, color=False).astype(np.float32)
    small = resize(gray - min(float(gray.min()), 0), (CROP_WIDTH, CROP_HEIGHT))
    return to_uint8(small * (255 / (small.max() or 1)))
