"""PsychoMorph and WebMorph `.tem`: points, then the lines that join them."""

import numpy as np

from facespace.arrays import Size
from facespace.errors import FacespaceError
from facespace.formats.text import decode_text
from facespace.landmarks.formats.record import (
    LandmarkRecord,
    Landmarks,
    Line,
    MalformedError,
    checked_line,
)
from facespace.landmarks.formats.rows import (
    Row,
    counted_points,
    encode_rows,
    point_rows,
    read_rows,
)
from facespace.phrases import listing


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    # WebMorph adds its own notes as JSON, after the last number.
    rows = read_rows(decode_text(data).partition("{")[0].encode())
    if not rows:
        raise MalformedError("it is empty")
    count = rows[0].only_whole()
    points = counted_points(rows[1 : count + 1], count)
    return [LandmarkRecord(Landmarks(points, lines=_lines(rows[count + 1 :], count)))]


def _lines(rows: list[Row], points: int) -> tuple[Line, ...]:
    if not rows or rows[0].filled_fields() == ["-1"]:
        return ()
    count = rows[0].only_whole()
    numbers = [row.whole(field) for row in rows[1:] for field in row.filled_fields()]
    lines: list[Line] = []
    at = 0
    for _ in range(count):
        if at + 2 > len(numbers) or at + 2 + numbers[at + 1] > len(numbers):
            raise MalformedError(f"it announces {count:,} lines but has {len(lines):,}")
        closed, length = numbers[at : at + 2]
        lines.append(checked_line(bool(closed), numbers[at + 2 : at + 2 + length], points))
        at += 2 + length
    return tuple(lines)


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    if len(missing := np.flatnonzero(np.isnan(landmarks.points[:, 0]))):
        raise FacespaceError(
            f"{image_name} lacks the points {listing(missing)} (counted from 0). A .tem file "
            "cannot say so, and WebMorph would shift the points after them. Mark them, or choose "
            "another format, such as tps or csv."
        )
    rows = [len(landmarks.points), *point_rows(landmarks.points, "\t"), len(landmarks.lines)]
    for closed, indices in landmarks.lines:
        rows += [int(closed), len(indices), " ".join(map(str, indices))]
    return encode_rows(rows)
