"""Numbers and lists as they read in a sentence."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """`1 face` or `1,200 faces`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
