"""What a command hands back to be printed, and plain text for a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """The same result twice: `text` for people, `data` for `--json`."""

    text: str
    data: dict[str, Any]


_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(10), *range(11, 32), *range(127, 160))}


def harmless(text: str) -> str:
    """Text in which a file name or a label cannot send commands to the terminal."""
    return text.translate(_CONTROLS)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Rows in aligned columns."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
