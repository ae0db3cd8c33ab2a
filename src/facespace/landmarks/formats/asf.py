"""IMM `.asf`: points as shares of the image's width and height, grouped into paths."""

from itertools import groupby

import numpy as np

from facespace.arrays import Points, Size
from facespace.landmarks.formats.record import (
    LandmarkRecord,
    Landmarks,
    Line,
    MalformedError,
    check_count,
    checked_points,
)
from facespace.landmarks.formats.rows import encode_rows, number_text, read_rows

_OPEN_PATH = 4  # A bit of the type column.


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    rows = read_rows(data)
    if not rows:
        raise MalformedError("it is empty")
    count = rows[0].only_whole()
    check_count(count)
    if not count < len(rows) <= count + 2:
        raise MalformedError(f"it announces {count:,} points but {len(rows) - 1:,} rows follow")
    pairs, paths = [], []
    for row in rows[1 : count + 1]:
        fields = row.filled_fields()
        if len(fields) < 7:
            raise row.error("is not path, type, x, y, index, previous and next")
        pairs.append((row.coordinate(fields[2]), row.coordinate(fields[3])))
        paths.append((row.whole(fields[0]), not row.whole(fields[1]) & _OPEN_PATH))
    lines = tuple(
        Line(closed, tuple(indices))
        for (_, closed), indices in groupby(range(count), paths.__getitem__)
    )
    image = rows[-1].text if len(rows) == count + 2 else None
    return [LandmarkRecord(Landmarks(checked_points(pairs), lines=lines), image, _to_pixels)]


def _to_pixels(shares: Points, size: Size) -> Points:
    return shares * np.array(size)


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    shares = landmarks.points / np.array(size)
    rows = ["# number of model points", str(len(shares)), ""]
    rows.append("# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>")
    for path, (closed, indices) in enumerate(_paths(landmarks)):
        first, last = (indices[-1], indices[0]) if closed else (indices[0], indices[-1])
        chain = [first, *indices, last]
        for previous, index, following in zip(chain, indices, chain[2:], strict=False):
            x, y = (number_text(share, 10) for share in shares[index])
            fields = (path, 0 if closed else _OPEN_PATH, x, y, index, previous, following)
            rows.append(" \t".join(map(str, fields)))
    return encode_rows([*rows, "", "# host image", image_name])


def _paths(landmarks: Landmarks) -> list[Line]:
    """The lines, if they visit each point once and in order as this format needs; else one path."""
    every = list(range(len(landmarks.points)))
    lines = [line for line in landmarks.lines if line.indices]
    visited = [index for line in lines for index in line.indices]
    return lines if visited == every else [Line(False, tuple(every))]
