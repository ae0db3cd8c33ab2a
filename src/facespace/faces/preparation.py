"""How photos become a model's faces: their size, color and alignment."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np

from facespace.arrays import Points, Size
from facespace.errors import FacespaceError
from facespace.formats.levels import Levels
from facespace.imaging.similarity import apply
from facespace.landmarks.detection.face_mesh import ASPECT, TEMPLATE

Numbers: TypeAlias = tuple[tuple[float, ...], ...]

ALIGNED_HEIGHT = 256
LONGEST_SIDE = 8192


@dataclass(frozen=True)
class Preparation:
    """How photos become faces. A model stores it, and applies it to every later image.

    Attributes
    ----------
    width, height : int
        The size of the frame, in pixels.
    color, aligned : bool
        Whether faces are RGB, and whether they are aligned on their landmarks.
    face_position : (2, 3) numbers or None
        The transform from the detector's template to where faces lie in the frame.
    given_template : (p, 2) numbers or None
        The same place, in the points of the user's landmark files.
    source_size : (width, height) or None
        The size of the originals, if they all had one.
    stretches : bool
        Whether an image of any proportions is resized to the frame.
    levels : Levels or None
        The values of black and white, for arrays on an unusual scale.

    Examples
    --------
    >>> print(fs.sample().preparation)
    92x112 gray, as given
    """

    width: int
    height: int
    color: bool = False
    aligned: bool = False
    face_position: Numbers | None = None
    given_template: Numbers | None = None
    source_size: Size | None = None
    stretches: bool = False
    levels: Levels | None = None

    def __str__(self) -> str:
        if self.aligned:
            how = f"aligned on {'given' if self.given_template else 'found'} landmarks"
        elif self.stretches or self.source_size not in (None, self.size):
            how = "resized, not aligned"
        else:
            how = "as given"
        return f"{self.width}x{self.height} {'color' if self.color else 'gray'}, {how}"

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.color else (self.height, self.width)

    @property
    def found_template(self) -> Points | None:
        """Where the detector's 468 points lie in the frame."""
        if self.face_position is None:
            return None
        return apply(np.array(self.face_position), TEMPLATE)

    @classmethod
    def of_shape(cls, shape: tuple[int, ...]) -> Preparation:
        """For images of this array shape, used as they are."""
        return cls(int(shape[1]), int(shape[0]), color=len(shape) == 3)

    def to_settings(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Preparation:
        fields = {name: _tuples(value) for name, value in settings.items()}
        levels = fields.pop("levels")
        return cls(**fields, levels=levels and Levels(**levels))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def as_numbers(array: Points) -> Numbers:
    """An array in a form that can be compared and stored as JSON."""
    return tuple(map(tuple, array.tolist()))


def centered_position(size: Size) -> Numbers:
    """The transform that fits the template's frame into the middle of an image."""
    width, height = size
    scale = min(height, width / ASPECT)
    return (scale, 0.0, (width - scale * ASPECT - 1) / 2), (0.0, scale, (height - scale - 1) / 2)


def parse_size(size: str | Size) -> Size:
    """`WIDTHxHEIGHT`, or a pair, as a checked (width, height)."""
    try:
        sides = size.lower().replace("\u00d7", "x").split("x") if isinstance(size, str) else size
        width, height = map(int, sides)
    except (TypeError, ValueError):
        width = height = 0
    if not (0 < width <= LONGEST_SIDE and 0 < height <= LONGEST_SIDE):
        raise FacespaceError(
            f"{size!r} is not a size. Give WIDTHxHEIGHT, such as 92x112, with each side from 1 "
            f"to {LONGEST_SIDE}."
        )
    return width, height
