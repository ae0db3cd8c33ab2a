"""Plain `.txt`, `.dat` and `.csv`: one point a row, after an optional count or header."""

from facespace.formats.landmarks.record import (
    Entry,
    Landmarks,
    MalformedError,
    Size,
    check_count,
    checked_points,
)
from facespace.formats.landmarks.rows import (
    Row,
    counted_points,
    encode_rows,
    is_value,
    point_rows,
    read_rows,
)


def parse(data: bytes, name: str) -> list[Entry]:
    rows = read_rows(data, name)
    for start, row in enumerate(rows):
        fields = row.filled_fields()
        titles = [field.lower() for field in fields]
        if "x" in titles and "y" in titles:
            points = checked_points(_under_header(titles, rows[start + 1 :]))
        elif not any(is_value(field) for field in fields if field):
            continue
        elif len(fields) == 1:
            points = counted_points(rows[start + 1 :], row.only_whole())
        elif all(map(is_value, fields)) or len(fields) == 2:
            check_count(len(rows) - start)
            points = counted_points(rows[start:], len(rows) - start)
        else:
            continue
        return [Entry(Landmarks(points))]
    raise MalformedError("it has no row of two numbers")


def _under_header(titles: list[str], rows: list[Row]) -> list[tuple[float, float]]:
    check_count(len(rows))
    x, y = titles.index("x"), titles.index("y")
    pairs = []
    for row in rows:
        fields = row.fields()
        if len(fields) <= max(x, y) or any(fields[len(titles) :]):
            raise row.error(f"does not have the header's {len(titles)} columns")
        pairs.append((row.coordinate(fields[x]), row.coordinate(fields[y])))
    return pairs


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    separator = "," if landmarks.format == "csv" else " "
    return encode_rows(point_rows(landmarks.points, separator))
