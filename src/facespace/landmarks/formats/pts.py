"""iBUG `.pts`: 1-based points between braces."""

from dataclasses import replace

from facespace.arrays import Size
from facespace.landmarks.formats import plain
from facespace.landmarks.formats.record import LandmarkRecord, Landmarks, MalformedError
from facespace.landmarks.formats.rows import counted_points, encode_rows, point_rows, read_rows


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    rows = read_rows(data)
    texts = [row.text for row in rows]
    if "{" in texts or "}" in texts:
        if texts.count("{") != 1 or "}" not in texts[texts.index("{") :]:
            raise MalformedError("it should have its points between one line `{` and one line `}`")
        start, end = texts.index("{") + 1, texts.index("}", texts.index("{"))
    else:
        start = next((at for at, text in enumerate(texts) if ":" not in text), len(rows))
        end = len(rows)
        if not start:
            # Nothing marks this as iBUG's format, and other programs count from 0.
            note = "points of .pts files without iBUG's header counted from 0"
            return [replace(record, note=note) for record in plain.parse(data, name)]
    count = end - start
    for row in rows[:start]:
        key, _, value = row.text.partition(":")
        if key.strip().lower() == "n_points":
            count = row.whole(value.strip())
    return [LandmarkRecord(Landmarks(counted_points(rows[start:end], count) - 1))]


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    header = ["version: 1", f"n_points: {len(landmarks.points)}"]
    return encode_rows([*header, "{", *point_rows(landmarks.points + 1), "}"])
