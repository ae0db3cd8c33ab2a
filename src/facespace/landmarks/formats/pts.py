"""iBUG `.pts`: 1-based points between braces."""

from facespace.arrays import Size
from facespace.landmarks.formats.record import LandmarkRecord, Landmarks, MalformedError
from facespace.landmarks.formats.rows import counted_points, encode_rows, point_rows, read_rows


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    rows = read_rows(data, name)
    texts = [row.text for row in rows]
    if texts.count("{") != 1 or "}" not in texts[texts.index("{") :]:
        raise MalformedError("it should have its points between one line `{` and one line `}`")
    start, end = texts.index("{"), texts.index("}", texts.index("{"))
    count = end - start - 1
    for row in rows[:start]:
        key, _, value = row.text.partition(":")
        if key.strip().lower() == "n_points":
            count = row.whole(value.strip())
    return [LandmarkRecord(Landmarks(counted_points(rows[start + 1 : end], count) - 1))]


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    header = ["version: 1", f"n_points: {len(landmarks.points)}"]
    return encode_rows([*header, "{", *point_rows(landmarks.points + 1), "}"])
