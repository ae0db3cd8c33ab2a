"""What a user may choose about a report, and what they are told of sections left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from facespace.errors import FacespaceError
from facespace.phrases import joined

TITLE = "A space of faces"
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

    title: str = TITLE
    author: str = ""
    only: Sequence[str] = SECTIONS
    split: str | None = None
    components: int | None = None
    face: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.components is not None and self.components < 1:
            raise FacespaceError(f"components is {self.components}. Give at least 1.")
        if self.seed < 0:
            raise FacespaceError(f"seed is {self.seed}. Give a whole number of at least 0.")


def section_ids(only: str | Sequence[str] | None) -> tuple[str, ...]:
    """The ids in a list or a comma-separated text, in the report's order. None is all of them."""
    if only is None:
        return SECTIONS
    wanted = [name.strip().lower() for name in (only.split(",") if isinstance(only, str) else only)]
    for name in list(filter(None, wanted)) or [""]:
        if name not in SECTIONS:
            raise FacespaceError(f"{name!r} is not a section. Choose from {', '.join(SECTIONS)}.")
    return tuple(name for name in SECTIONS if name in wanted)


def left_out_lines(left_out: Mapping[str, str]) -> list[str]:
    """What the missing sections would need; those that need the same share a line."""
    lines = []
    for needs in dict.fromkeys(left_out.values()):
        ids = [id_ for id_, own in left_out.items() if own == needs]
        lines.append(f"Left out: {joined(ids)}. {'They need' if ids[1:] else 'It needs'} {needs}.")
    return lines
