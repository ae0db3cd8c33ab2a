"""Landmarks that were found, not read."""

from dataclasses import dataclass, field

from facespace.landmarks.formats.record import Landmarks


@dataclass(frozen=True, eq=False)
class FoundLandmarks(Landmarks):
    """With how well they suit their picture: about 1 as a rule, and 0 for stray points."""

    agreement: float = field(default=1.0, kw_only=True)
