"""Pictures encoded for a page."""

import base64
import io
from dataclasses import dataclass

from PIL import Image

from facespace.arrays import Pixels, to_uint8

JPEG_QUALITY = 85
# Up to this many pixels a side, each pixel is drawn as a square, and gray is stored without loss.
COARSE = 48
MEDIA_TYPES = {"png": "image/png", "jpg": "image/jpeg", "svg": "image/svg+xml"}


@dataclass(frozen=True)
class Asset:
    """The bytes of one picture."""

    data: bytes
    suffix: str
    width: int
    height: int

    @property
    def uri(self) -> str:
        return f"data:{MEDIA_TYPES[self.suffix]};base64,{base64.b64encode(self.data).decode()}"

    @property
    def coarse(self) -> bool:
        return max(self.width, self.height) <= COARSE


def encode_picture(pixels: Pixels, longest: int, *, exact: bool = False) -> Asset:
    """A picture of at most `longest` pixels a side; `exact` keeps every pixel as it is."""
    picture, file = Image.fromarray(to_uint8(pixels)), io.BytesIO()
    if not exact:
        picture.thumbnail((longest, longest), Image.Resampling.BICUBIC)
    if exact or (max(pixels.shape[:2]) <= COARSE and pixels.size <= COARSE**2):
        picture.save(file, "PNG", compress_level=3)
        return Asset(file.getvalue(), "png", *picture.size)
    picture.save(file, "JPEG", quality=JPEG_QUALITY, optimize=True)
    return Asset(file.getvalue(), "jpg", *picture.size)
