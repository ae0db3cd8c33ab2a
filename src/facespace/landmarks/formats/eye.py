"""BioID `.eye`: the centers of the person's left and right eye, on one line."""

from facespace.landmarks.formats.record import (
    LandmarkRecord,
    Landmarks,
    MalformedError,
    checked_points,
)
from facespace.landmarks.formats.rows import is_value, read_rows


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    rows = [row for row in read_rows(data) if any(map(is_value, filter(None, row.fields())))]
    values = [row.coordinate(field) for row in rows[:5] for field in row.filled_fields()]
    if len(values) != 4:
        raise MalformedError("it does not have exactly four numbers")
    left_x, left_y, right_x, right_y = values
    return [LandmarkRecord(Landmarks(checked_points([(left_x, left_y), (right_x, right_y)])))]
