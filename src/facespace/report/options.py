"""What a user may choose about a report."""

from collections.abc import Sequence
from dataclasses import dataclass

SECTIONS = (
    "faces",
    "eigenfaces",
    "map",
    "compression",
    "recognition",
    "features",
    "shape",
    "appearance",
    "synthesis",
    "groups",
    "explorer",
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """`split`, `components` and `face` are None unless the user chose them."""

    title: str = "A space of faces"
    author: str = ""
    only: Sequence[str] = SECTIONS
    split: str | None = None
    components: int | None = None
    face: str | None = None
    seed: int = 0
