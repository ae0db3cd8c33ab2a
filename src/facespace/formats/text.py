"""Bytes to text."""

import json

from facespace.errors import FacespaceError


def decode_text(data: bytes, name: str) -> str:
    """Read UTF-8 or UTF-16. Older code pages cannot be told apart, so they are refused."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FacespaceError(
            f"{name}: line {line} is not UTF-8 text. Save the file with the UTF-8 encoding "
            '(in Excel, as "CSV UTF-8").'
        ) from None
