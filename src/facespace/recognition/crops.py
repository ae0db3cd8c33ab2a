"""The small gray crop that stands for a face in recognition."""

from typing import TYPE_CHECKING

import numpy as np

from facespace.arrays import Array, Pixels, to_uint8
from facespace.faces.preparation import Preparation, centered_position
from facespace.formats.images import resize, with_color
from facespace.imaging.gradients import CROP_HEIGHT, CROP_WIDTH
from facespace.imaging.similarity import apply
from facespace.landmarks.detection.face_mesh import TEMPLATE

if TYPE_CHECKING:
    from facespace.faces.faceset import FaceSet

# An aligned frame is cut down to the mesh and this margin, since the rest is mostly background.
_MARGIN = 0.04


def crop(pixels: Pixels, frame: Preparation) -> Pixels:
    """A face in the frame as an 8-bit crop, scaled so that its brightest pixel is white."""
    if frame.aligned:
        low, high = TEMPLATE.min(axis=0) - _MARGIN, TEMPLATE.max(axis=0) + _MARGIN
        corners = apply(np.array(centered_position(frame.size)), np.array([low, high]))
        (left, top), (right, bottom) = np.maximum(corners, 0).round().astype(int)
        pixels = pixels[top : bottom + 1, left : right + 1]
    gray = with_color(pixels, color=False).astype(np.float32)
    small = resize(gray - min(float(gray.min()), 0), (CROP_WIDTH, CROP_HEIGHT))
    return to_uint8(small * (255 / (small.max() or 1)))


def crop_all(images: Pixels | list[Pixels], frame: Preparation) -> Pixels:
    """The crops (n, height, width) of a stack of faces in the frame."""
    return np.array([crop(image, frame) for image in images])


def crops_of(faces: "FaceSet") -> Pixels:
    """The crop of every face, read block by block."""

    def crop_block(block: Array, _span: slice) -> Pixels:
        return crop_all(block.reshape(-1, *faces.shape), faces.preparation)

    return np.concatenate(list(faces.rows.map(crop_block, "Cropping faces")))
