"""Read or write a landmark file of any format, chosen by its suffix."""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from facespace.arrays import Size
from facespace.errors import FacespaceError
from facespace.formats.landmarks.record import Entry, Landmarks, MalformedError


class _Format(NamedTuple):
    suffix: str
    module_name: str
    layout: str
    most_bytes: int = 2_000_000

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module_name}")


MOST_BYTES = 64_000_000  # For the formats that hold a whole data set.

_PLAIN = "one `x y` a line, or columns under a header that names x and y"
_FORMATS = {
    "txt": _Format(".txt", "plain", _PLAIN),
    "dat": _Format(".dat", "plain", _PLAIN),
    "csv": _Format(".csv", "plain", _PLAIN),
    "pts": _Format(".pts", "pts", "`n_points: N`, then N lines of `x y` between braces"),
    "ljson": _Format(".ljson", "ljson", "menpo's JSON, version 2 or 3"),
    "tem": _Format(".tem", "tem", "a count, the points, a count of lines, then the lines"),
    "asf": _Format(".asf", "asf", "a count, one row a point, then the image's name"),
    "tps": _Format(".tps", "tps", "records of `LM=N` and N lines of `x y`", MOST_BYTES),
    "dlib": _Format(".xml", "dlib", "dlib's imglab XML", MOST_BYTES),
}
_BY_SUFFIX = {format.suffix: name for name, format in _FORMATS.items()}

FORMATS = tuple(_FORMATS)
SUFFIXES = tuple(_BY_SUFFIX)


def parse_landmarks(data: bytes, name: str) -> list[Entry]:
    """The faces in the file of this name; there is at least one."""
    format_name = _BY_SUFFIX.get(PurePath(name).suffix.lower())
    if format_name is None:
        raise FacespaceError(f"{name} is not a landmark file; use one of {', '.join(SUFFIXES)}")
    format = _FORMATS[format_name]
    if len(data) > format.most_bytes:
        raise FacespaceError(
            f"{name} is over {format.most_bytes // 10**6} MB, the limit for a {format.suffix} "
            "file; split it, or move it away if it holds no landmarks"
        )
    try:
        entries = format.module.parse(data, name)
    except MalformedError as problem:
        raise FacespaceError(
            f"cannot read landmarks from {name}: {problem}. "
            f"Correct it or export it again; a {format.suffix} file holds {format.layout}"
        ) from None
    return [replace(entry, stored=replace(entry.stored, format=format_name)) for entry in entries]


def encode_landmarks(
    landmarks: Landmarks, image_name: str, size: Size, format: str | None = None
) -> tuple[str, bytes]:
    """The suffix and content of a file for an image of this name and (width, height).

    Without `format`, the landmarks are written as they were read.
    """
    format = format or landmarks.format
    if format not in _FORMATS:
        raise FacespaceError(f"{format!r} is not a landmark format; use {', '.join(FORMATS)}")
    chosen = _FORMATS[format]
    return chosen.suffix, chosen.module.encode(replace(landmarks, format=format), image_name, size)
