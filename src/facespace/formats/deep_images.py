"""Images of more than 8 bits a value, which may use only a part of their range.

Pillow keeps only the high byte of 16-bit color, which leaves 12-bit photos nearly black, and it
cannot open TIFFs of float color or of float64. OpenCV decodes those.
"""

from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from facespace.arrays import Array, to_uint8
from facespace.formats.levels import Levels, ValueRange

_GRAY_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_TAG = ExifTags.Base
_GRAY, _RGB, _INTERLEAVED = 1, 2, 1


class _TiffHeader(Image.Image):
    """What the tags say about a TIFF that Pillow cannot decode."""

    format = "TIFF"

    def __init__(self, tags: Image.Exif) -> None:
        super().__init__()
        self._mode = "RGB" if tags[_TAG.PhotometricInterpretation] == _RGB else "F"
        self._size = int(tags[_TAG.ImageWidth]), int(tags[_TAG.ImageLength])
        if tags.get(_TAG.Orientation) in (5, 6, 7, 8):
            self._size = self.height, self.width
        self.info["icc_profile"] = tags.get(_TAG.InterColorProfile)
        self._tags = tags

    def getexif(self) -> Image.Exif:
        return self._tags


def open_tiff(file: IO[bytes]) -> Image.Image:
    """The header of a deep TIFF, for a file that Pillow does not know."""
    file.seek(0)
    if file.read(4) in (b"II*\0", b"MM\0*"):
        file.seek(0)
        tags = Image.Exif()
        tags.load_from_fp(file)
        if _opencv_reads(tags, (_GRAY, _RGB)):
            return _TiffHeader(tags)
    raise UnidentifiedImageError


def is_deep(image: Image.Image) -> bool:
    """Whether an opened image has more than 8 bits a value."""
    return image.mode in _GRAY_MODES or _needs_opencv(image)


def range_of(image: Image.Image, file: IO[bytes]) -> ValueRange:
    return ValueRange.of(_read(image, file)[0])


def scaled_image(image: Image.Image, file: IO[bytes], levels: Levels | None) -> Image.Image:
    """The image from 0 to 255. Gray stays unrounded, as floats."""
    values, alpha = _read(image, file)
    scaled = (levels or ValueRange.of(values).levels()).scaled(values)
    result = Image.fromarray(scaled if scaled.ndim == 2 else to_uint8(scaled))
    if alpha is not None:
        opacity = ValueRange.of(alpha).levels().scaled(alpha)
        result.putalpha(Image.fromarray(to_uint8(opacity)))
    return result


def _needs_opencv(image: Image.Image) -> bool:
    if isinstance(image, _TiffHeader):
        return True
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        return any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
    return image.format == "TIFF" and _opencv_reads(image.getexif(), (_RGB,))


def _opencv_reads(tags: Image.Exif, kinds: tuple[int, ...]) -> bool:
    return (
        np.max(tags.get(_TAG.BitsPerSample, 1)) > 8
        and tags.get(_TAG.PhotometricInterpretation) in kinds
        and tags.get(_TAG.PlanarConfiguration, _INTERLEAVED) == _INTERLEAVED
    )


def _read(image: Image.Image, file: IO[bytes]) -> tuple[Array, Array | None]:
    """The gray or RGB values as they are stored, and any alpha."""
    alpha = None
    if _needs_opencv(image):
        import cv2

        file.seek(0)
        values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        if values is None:
            raise ValueError("it is damaged or cut short")
        if values.ndim == 3:
            values, alpha = values[..., 2::-1], values[..., 3] if values.shape[2] == 4 else None
    else:
        values = np.asarray(image)
    if not np.isfinite(values).all():
        raise ValueError("it holds values that are not finite")
    return values, alpha
