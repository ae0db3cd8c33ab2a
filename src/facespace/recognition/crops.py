"""The small gray crops that stand for a face in recognition."""

import numpy as np

from facespace.arrays import Pixels, Points, to_uint8
from facespace.faces.preparation import Preparation, centered_position
from facespace.formats.images import resize, with_color
from facespace.imaging.gradients import CROP_HEIGHT, CROP_WIDTH
from facespace.imaging.similarity import apply
from facespace.landmarks.detection.face_mesh import KEPT, TEMPLATE
from facespace.recognition.descriptor import FramedFace

# Corners in the template's frame. An aligned face is cut down to its mesh and a margin, since the
# rest is mostly background.
_WHOLE_FACE = np.array([TEMPLATE.min(axis=0) - 0.04, TEMPLATE.max(axis=0) + 0.04])
# From the brows to below the lips: in a turned head, the cheeks beyond are stretched or hidden.
_INNER_FACE = np.array([[0.19, 0.283], [0.6225, 0.826]])


def plain_crop(pixels: Pixels, frame: Preparation) -> Pixels:
    """A face in the frame as an 8-bit crop, scaled so that its brightest pixel is white."""
    return _small(_cut(pixels, frame, _WHOLE_FACE) if frame.aligned else pixels)


def shape_free_crop(face: FramedFace) -> Pixels:
    """The middle of an aligned face, warped to the mean shape to undo its turn and expression."""
    from facespace.imaging.warp import warp

    gray = with_color(face.pixels, color=False)
    if face.points is not None:
        gray = warp(gray, face.points, _in_frame(TEMPLATE[KEPT], face.frame))
    return _small(_cut(gray, face.frame, _INNER_FACE))


def _in_frame(points: Points, frame: Preparation) -> Points:
    return apply(np.array(centered_position(frame.size)), points)


def _cut(pixels: Pixels, frame: Preparation, corners: Points) -> Pixels:
    (left, top), (right, bottom) = np.maximum(_in_frame(corners, frame), 0).round().astype(int)
    return pixels[top : bottom + 1, left : right + 1]


def _small(pixels: Pixels) -> Pixels:
    gray = with_color(pixels, color=False).astype(np.float32)
    small = resize(gray - min(float(gray.min()), 0), (CROP_WIDTH, CROP_HEIGHT))
    return to_uint8(small * (255 / (small.max() or 1)))
