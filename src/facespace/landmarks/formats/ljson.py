"""menpo `.ljson`, versions 2 and 3: points as [y, x]."""

import json
import math
from itertools import pairwise
from typing import Any

from facespace.arrays import Size
from facespace.formats.text import decode_text
from facespace.landmarks.formats.record import (
    LandmarkRecord,
    Landmarks,
    MalformedError,
    checked_line,
    checked_points,
)


def parse(data: bytes, name: str) -> list[LandmarkRecord]:
    """One entry for each of the largest groups; smaller ones mark parts, such as the pupils."""
    text = decode_text(data)
    try:
        document = json.loads(text, parse_int=float)
    except RecursionError:
        raise MalformedError("it is nested too deeply") from None
    except ValueError as error:
        raise MalformedError(f"it is not JSON ({error})") from None
    named = _member(document, "groups", dict)
    entries = [_entry(group) for group in (named.values() if named else [document])]
    most = max(len(entry.stored.points) for entry in entries)
    return [entry for entry in entries if len(entry.stored.points) == most]


def _member(holder: Any, key: str, kind: type) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _entry(group: Any) -> LandmarkRecord:
    landmarks = _member(group, "landmarks", dict)
    listed = _member(landmarks, "points", list)
    if not listed:
        raise MalformedError("it has no `landmarks.points` or `groups.NAME.landmarks.points`")
    points = checked_points([_pair(point) for point in listed])[:, ::-1]
    edges = [_pair(edge) for edge in _member(landmarks, "connectivity", list)]
    if not all(index.is_integer() for edge in edges for index in edge):
        raise MalformedError("its `connectivity` is not pairs of whole numbers")
    lines = tuple(checked_line(False, [int(a), int(b)], len(points)) for a, b in edges)
    return LandmarkRecord(Landmarks(points, lines=lines))


def _pair(item: Any) -> tuple[float, float]:
    match item:
        case [float() | None as first, float() | None as second]:
            return math.nan if first is None else first, math.nan if second is None else second
    raise MalformedError("a point or a connection is not a pair of numbers")


def encode(landmarks: Landmarks, image_name: str, size: Size) -> bytes:
    points = [
        [None, None] if math.isnan(x) else [y, x] for x, y in landmarks.points.round(6).tolist()
    ]
    edges = [
        edge
        for closed, indices in landmarks.lines
        for edge in pairwise(indices + indices[:1] if closed else indices)
    ]
    group = {
        "labels": [{"label": "all", "mask": list(range(len(points)))}],
        "landmarks": {"connectivity": edges, "points": points},
    }
    return json.dumps({"groups": {"LJSON": group}, "version": 3}).encode() + b"\n"
