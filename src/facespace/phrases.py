"""Counts and lists as they read in a sentence."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """`1 face` or `1,200 faces`."""
    plural = f"{noun}s".replace("persons", "people").replace("axiss", "axes")
    return f"{count:,} {noun if count == 1 else plural}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items: `a, b and 7 more`."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def joined(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def quoted(words: str) -> str:
    """A name or title between quotation marks."""
    return f"\N{LEFT DOUBLE QUOTATION MARK}{words}\N{RIGHT DOUBLE QUOTATION MARK}"


def as_typed(words: Iterable[str], platform: str = sys.platform) -> str:
    """A command as it is typed in this system's shell. Windows knows only double quotes."""
    if platform != "win32":
        return shlex.join(words)

    def quote(word: str) -> str:
        # Backslashes are plain, except before a quote, where they are doubled.
        return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'

    return " ".join(word if re.fullmatch(r"[\w./:\\=+-]+", word) else quote(word) for word in words)
