"""Many images as one picture."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from facespace.arrays import Array, Pixels, to_uint8
from facespace.errors import FacespaceError

CAPTION_HEIGHT = 16


def stretch(values: Array) -> Pixels:
    """Scale linearly so that the least value is 0 and the greatest 255. Flat input is mid-gray."""
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(values.shape, 128, np.uint8)
    return to_uint8((values.astype(np.float64) - low) * (255 / (high - low)))


def shrink(image: Pixels, longest: int) -> Pixels:
    """The image in 8 bits, reduced if need be so that neither side exceeds `longest`."""
    if max(image.shape[:2]) <= longest:
        return to_uint8(image)
    picture = Image.fromarray(to_uint8(image))
    picture.thumbnail((longest, longest), Image.Resampling.BICUBIC)
    return np.asarray(picture)


def montage(
    images: Sequence[Pixels] | Array,
    *,
    columns: int | None = None,
    captions: Sequence[str] | None = None,
    gap: int = 2,
    longest: int | None = None,
) -> Pixels:
    """Tile images row by row on white, nearly square unless `columns` is given.

    Images may differ in size and color; the result is RGB if any is. With `longest`, each is
    first reduced to at most that many pixels a side. A caption is cut to its image's width.
    """
    if len(images) == 0:
        raise FacespaceError("A montage needs at least one image.")
    tiles = [Image.fromarray(shrink(i, longest) if longest else to_uint8(i)) for i in images]
    width, height = max(tile.width for tile in tiles), max(tile.height for tile in tiles)
    mode = "RGB" if any(tile.mode == "RGB" for tile in tiles) else "L"
    columns = min(columns or math.ceil(math.sqrt(len(tiles) * height / width)), len(tiles))
    rows = math.ceil(len(tiles) / columns)
    across, down = width + gap, height + gap + (CAPTION_HEIGHT if captions else 0)
    sheet = Image.new(mode, (columns * across - gap, rows * down - gap), "white")
    font = ImageFont.load_default(CAPTION_HEIGHT - 5)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        left, top = column * across, row * down
        sheet.paste(tile, (left + (width - tile.width) // 2, top + (height - tile.height) // 2))
        if captions:
            sheet.paste(_caption(captions[index], width, font), (left, top + height))
    return np.array(sheet)


def _caption(
    text: str, width: int, font: ImageFont.FreeTypeFont | ImageFont.ImageFont
) -> Image.Image:
    ink = Image.new("L", (width, CAPTION_HEIGHT))
    line = " ".join(text.split())
    ImageDraw.Draw(ink).text((max(0, (width - font.getlength(line)) / 2), 1), line, 255, font)
    return ImageOps.invert(ink)
