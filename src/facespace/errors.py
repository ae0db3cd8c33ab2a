"""The one exception that bad input raises."""

from collections.abc import Iterable


class FacespaceError(ValueError):
    """Input that facespace cannot use. The message names the file, the cause and the remedy."""


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items as running text, for a message."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
