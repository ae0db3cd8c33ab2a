"""Numbers and lists as they read in a sentence."""

from collections.abc import Mapping, Sequence


def counted(count: int, noun: str) -> str:
    """`1 face` or `1,200 faces`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def left_out_lines(left_out: Mapping[str, str]) -> list[str]:
    """What the missing sections would need; those that need the same share a line."""
    lines = []
    for needs in dict.fromkeys(left_out.values()):
        ids = [id_ for id_, own in left_out.items() if own == needs]
        lines.append(f"Left out: {joined(ids)}. {'They need' if ids[1:] else 'It needs'} {needs}.")
    return lines
