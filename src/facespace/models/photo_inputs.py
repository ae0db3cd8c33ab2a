"""What a recognizer accepts as photos: sets, paths and arrays, at any size."""

import logging
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from PIL.Image import Image

from facespace.arrays import Pixels
from facespace.errors import FacespaceError
from facespace.faces.photos import Photo, PhotoSet, Slot
from facespace.formats.stacks import Stack

if TYPE_CHECKING:
    from facespace.faces.faceset import FaceSet

log = logging.getLogger(__name__)
Photos: TypeAlias = (
    "FaceSet | PhotoSet | Photo | Pixels | Image | str | os.PathLike[str] "
    "| Sequence[Pixels] | Sequence[str | os.PathLike[str]]"
)


def as_photos(data: Photos, *, lone_folder_label: bool = False) -> PhotoSet:
    """Any kind of input as photos at their own size. An array is one photo or a stack."""
    if isinstance(data, Image):
        data = np.asarray(data if data.mode == "L" else data.convert("RGB"))
    if isinstance(data, np.ndarray) and (data.ndim < 3 or data.shape[2:] in ((1,), (3,), (4,))):
        data = _array_photo(data, "1")
    if isinstance(data, Photo):
        return PhotoSet([data])
    if isinstance(data, PhotoSet):
        return data
    if isinstance(photos := getattr(data, "photos", None), PhotoSet):
        return photos
    if isinstance(data, np.ndarray | list | tuple) and all(isinstance(x, np.ndarray) for x in data):
        arrays = (_array_photo(pixels, str(number)) for number, pixels in enumerate(data, 1))
        return PhotoSet(arrays, origin="the array")

    from facespace.faces.opening import open_photos

    return open_photos(data, lone_folder_label=lone_folder_label)  # type: ignore[arg-type]


def _array_photo(pixels: Pixels, name: str) -> Photo:
    """A gray or RGB array, such as a camera frame, as a photo."""
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3))
    if not is_image or not pixels.size or pixels.dtype.kind not in "buif":
        raise FacespaceError(
            f"The array holds {pixels.dtype} values of shape {pixels.shape}. A photo is numbers "
            "from 0 to 255, of shape (height, width) or (height, width, 3) in RGB order."
        )
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise FacespaceError("The array holds values that are NaN or infinite. Replace them.")
    if pixels.dtype.kind == "f" and 0 < pixels.max() <= 1:
        log.warning("The array's values end at 1, and white is 255. Multiply it by 255.")
    return Photo(name, Slot(Stack([pixels[..., 0] if pixels.shape[2:] == (1,) else pixels]), 0))
