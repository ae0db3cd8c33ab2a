"""What a command hands back to be printed."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """The same result twice: `text` for people, `data` for `--json`."""

    text: str
    data: dict[str, Any]
