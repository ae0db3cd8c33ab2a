"""Counts and lists as they read in a sentence."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """`1 face` or `1,200 faces`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items: `a, b and 7 more`."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def joined(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
