"""What file names mean and how they sort."""

import os
import re
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pgm", ".ppm", ".pbm", ".pnm", ".jp2", ".avif", ".heic", ".heif"}
)

_DIGITS = re.compile(r"([0-9]{1,64})")


def suffix_of(name: str) -> str:
    """The last suffix in lower case, with its dot, or an empty string."""
    stem, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return (dot + suffix).lower() if stem else ""


def image_stem(name: str) -> str:
    """The name without its image suffix. `subject01.happy` has none, and stays whole."""
    suffix = suffix_of(name)
    return name[: -len(suffix)] if suffix in IMAGE_SUFFIXES else name


def natural_key(name: str) -> tuple[list[list[str | int]], str]:
    """Sorts `2` before `10`, folder by folder, whatever the letter case."""
    return [
        [int(piece) if place % 2 else piece for place, piece in enumerate(_DIGITS.split(part))]
        for part in name.casefold().split("/")
    ], name


def printable(name: str) -> str:
    """A file name as valid text, though the file system's bytes may not be."""
    return name.encode("utf-8", "backslashreplace").decode()
