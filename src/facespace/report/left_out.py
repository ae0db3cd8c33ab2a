"""The lines on sections that were left out, for the page and the terminal."""

from collections.abc import Mapping

from facespace.phrases import joined


def left_out_lines(left_out: Mapping[str, str]) -> list[str]:
    """What the missing sections would need; those that need the same share a line."""
    lines = []
    for needs in dict.fromkeys(left_out.values()):
        ids = [id_ for id_, own in left_out.items() if own == needs]
        lines.append(f"Left out: {joined(ids)}. {'They need' if ids[1:] else 'It needs'} {needs}.")
    return lines
