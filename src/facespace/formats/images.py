"""Image files to upright gray or RGB pixels on a 0 to 255 scale, and pixels to PNG."""

import io
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facespace.arrays import Pixels, to_uint8
from facespace.errors import FacespaceError
from facespace.formats.names import suffix_of

log = logging.getLogger(__name__)

MOST_PIXELS = 120_000_000
# Pillow knows more, but some run outside programs and others take any bytes for a picture.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_ORIENTATION = 0x0112
_PNG_ORIENTATION = re.compile(rb"eXIf|Raw profile|XML:com.adobe.xmp")
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_GRAY_MODES = ("1", "L", "LA", "La")


def read_image(path: str | os.PathLike[str], *, color: bool | None = None) -> Pixels:
    """The pixels of a file: RGB, gray, or with `color=None` whichever it holds."""
    try:
        with Path(path).open("rb") as file:
            return decode_image(file, str(path), color=color)[0]
    except OSError as error:
        raise FacespaceError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode_image(
    file: IO[bytes], name: str, *, color: bool | None = None, longest: int | None = None
) -> tuple[Pixels, float]:
    """The pixels and their scale. With `longest`, a JPEG may shrink as far as that longer side."""
    with _opened(file, name) as image:
        if image.format in ("TIFF", "GIF") and getattr(image, "is_animated", False):
            log.warning("%s holds several pictures; the first is taken.", name)
        scale = 1.0
        if longest and max(image.size) >= 2 * longest:
            width, height = image.size
            share = longest / max(width, height)
            drafted = image.draft(None, (max(1, int(width * share)), max(1, int(height * share))))
            scale = drafted[1][2] / width if drafted else 1.0
        ImageOps.exif_transpose(image, in_place=True)
        return _pixels(image, color), scale


def image_size(file: IO[bytes], name: str) -> tuple[int, int]:
    """The upright (width, height), from the header where the format allows."""
    with _opened(file, name) as image:
        if image.format == "PNG":
            file.seek(0)
            if not _PNG_ORIENTATION.search(file.read()):
                return image.size
        if image.format not in ("JPEG", "MPO", "BMP", "PPM", "GIF"):
            # Other readers apply or find the orientation only as they decode.
            ImageOps.exif_transpose(image, in_place=True)
        width, height = image.size
        return (height, width) if image.getexif().get(_ORIENTATION) in (5, 6, 7, 8) else image.size


def is_image(file: IO[bytes]) -> bool:
    """Whether a file of unknown kind starts as an image does."""
    try:
        Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
    return True


@contextmanager
def _opened(file: IO[bytes], name: str) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = _FORMATS
    if suffix_of(name) in (".heic", ".heif"):
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats += ("HEIF",)
    try:
        image = Image.open(file, formats=formats)
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise FacespaceError(
            f"{name} has more than the limit of {MOST_PIXELS:,} pixels. Scale it down first."
        ) from None
    except MemoryError:
        raise
    # Pillow's readers raise many kinds of exception on damaged bytes.
    except Exception as error:
        cause = "empty, or not an image" if isinstance(error, UnidentifiedImageError) else error
        raise FacespaceError(
            f"{name} cannot be read as an image ({cause}). Replace or remove the file."
        ) from error


def _pixels(image: Image.Image, color: bool | None) -> Pixels:
    if image.mode in _DEEP_MODES:
        values: Pixels = np.asarray(image, dtype=np.float32)
        if not np.isfinite(values).all():
            raise ValueError("it holds values that are not finite")
        if image.mode != "F":
            values = values / 257
        elif values.max() <= 1:
            values = values * 255
        return with_color(values, bool(color))
    if color is None:
        color = image.mode not in _GRAY_MODES and not _has_gray_palette(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            log.info("Transparent parts of the images are laid on white.")
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    elif image.mode not in ("1", "L", "RGB"):
        image = image.convert("RGB")
    mode = "RGB" if color else "L"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _has_gray_palette(image: Image.Image) -> bool:
    palette = image.getpalette() if image.mode == "P" else None
    return palette is not None and palette[0::3] == palette[1::3] == palette[2::3]


def with_color(pixels: Pixels, color: bool) -> Pixels:
    """The image as RGB, or as ITU-R 601 gray."""
    if color == (pixels.ndim == 3):
        return pixels
    if color:
        return np.repeat(pixels[..., None], 3, axis=2)
    if pixels.dtype == np.uint8:
        return np.asarray(Image.fromarray(pixels).convert("L"))
    return pixels @ np.array([0.299, 0.587, 0.114], dtype=np.float32)


def resize(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Pillow's bicubic resize to (width, height). Floats stay floats."""
    if pixels.shape[1::-1] == size:
        return pixels
    if pixels.dtype != np.uint8:
        if pixels.ndim == 3:
            return np.dstack([resize(pixels[..., channel], size) for channel in range(3)])
        pixels = pixels.astype(np.float32)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def encode_png(pixels: Pixels) -> bytes:
    """Gray, RGB or RGBA pixels as an 8-bit PNG."""
    buffer = io.BytesIO()
    # On photos, higher levels take several times as long to save a tenth.
    Image.fromarray(to_uint8(pixels)).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
