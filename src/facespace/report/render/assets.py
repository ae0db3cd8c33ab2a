"""Pictures encoded for a page."""

import base64
from dataclasses import dataclass

from facespace.arrays import Pixels
from facespace.formats.images import encode_jpeg, encode_png
from facespace.imaging.montage import shrink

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
    shown = pixels if exact else shrink(pixels, longest)
    height, width = shown.shape[:2]
    if exact or (max(pixels.shape[:2]) <= COARSE and pixels.size <= COARSE**2):
        return Asset(encode_png(shown), "png", width, height)
    return Asset(encode_jpeg(shown, JPEG_QUALITY, optimize=True), "jpg", width, height)
