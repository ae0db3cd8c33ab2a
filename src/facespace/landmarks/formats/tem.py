"""PsychoMorph and WebMorph `.tem`: points, then the lines that join them."""

from facespace.arrays import Size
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


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    rows = read_rows(data, name)
    if not rows:
        raise MalformedError("it is empty")
    count = rows[0].only_whole()
    points = counted_points(rows[1 : count + 1], count)
    return [LandmarkRecord(Landmarks(points, lines=_lines(rows[count + 1 :], count)))]


def _lines(rows: list[Row], points: int) -> tuple[Line, ...]:
    if not rows:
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
    rows = [len(landmarks.points), *point_rows(landmarks.points, "\t"), len(landmarks.lines)]
    for closed, indices in landmarks.lines:
        rows += [int(closed), len(indices), " ".join(map(str, indices))]
    return encode_rows(rows)
