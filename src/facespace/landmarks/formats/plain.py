"""Plain `.txt`, `.dat` and `.csv`: one point a row, after an optional count or header."""

import re

from facespace.arrays import Size
from facespace.landmarks.formats import image_rows
from facespace.landmarks.formats.record import (
    MOST_BYTES_A_FACE,
    MOST_POINTS,
    LandmarkRecord,
    Landmarks,
    MalformedError,
    check_count,
    checked_points,
)
from facespace.landmarks.formats.rows import (
    Row,
    counted_points,
    encode_rows,
    is_value,
    point_rows,
    read_rows,
)

_FIRST_WORD = re.compile("[a-z]*")
# What pandas writes above columns that have no names.
_PANDAS_HEADERS = (["0", "1"], ["", "0", "1"])
_AXIS_NAMES = {"col": "x", "column": "x", "row": "y"}


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    if records := image_rows.parse(data, name):
        return records
    if len(data) > MOST_BYTES_A_FACE:
        raise MalformedError(f"it is over {MOST_BYTES_A_FACE // 10**6} MB, the limit for one face")
    rows = read_rows(data)
    if len(rows) > 2 * MOST_POINTS:
        raise MalformedError(f"it has {len(rows):,} lines, for at most {MOST_POINTS:,} points")
    # Rows of bare separators are missing points, save at the end, where spreadsheets leave them.
    end = len(rows)
    while end and not rows[end - 1].filled_fields():
        end -= 1
    for start, row in enumerate(rows):
        fields = row.filled_fields()
        titles = list(map(_title, fields))
        if start == 0 and fields in _PANDAS_HEADERS and name.lower().endswith(".csv"):
            titles = [*fields[:-2], "x", "y"]
        if titles.count("x") == titles.count("y") == 1:
            points = checked_points(_under_header(titles, rows[start + 1 : end]))
        elif not any(is_value(field) for field in fields if field):
            continue
        elif len(row.fields()) == 1 or (len(fields) == 1 and fields[0].isdecimal()):
            count = row.only_whole()
            points = counted_points(rows[start + 1 : max(end, start + 1 + count)], count)
        elif all(map(is_value, fields)) or len(fields) == 2:
            points = counted_points(rows[start:end], end - start)
        else:
            continue
        return [LandmarkRecord(Landmarks(points))]
    raise MalformedError("it has no row of two numbers")


def _title(field: str) -> str:
    """`X (px)`, `x_pixels` and `column` are all `x`."""
    word = _FIRST_WORD.findall(field.lower())[0]
    return _AXIS_NAMES.get(word, word)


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
