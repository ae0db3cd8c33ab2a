"""Bytes to text."""

import io
import json
from collections.abc import Iterable
from typing import IO

from facespace.errors import FacespaceError

UNREADABLE = "\N{REPLACEMENT CHARACTER}"


def open_text(file: IO[bytes]) -> IO[str]:
    """UTF-8 or UTF-16 text. Other bytes become `UNREADABLE`, which matters only where used."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, "replace", newline="")


def decode_text(data: bytes) -> str:
    return open_text(io.BytesIO(data)).read()


def check_readable(texts: Iterable[str], where: str) -> None:
    """Refuse text in an older code page, since those cannot be told apart."""
    if bad := next((text for text in texts if UNREADABLE in text), None):
        raise FacespaceError(
            f"{where} holds {bad[:60]!r}, which is not UTF-8 text. Save the file with the UTF-8 "
            'encoding (in Excel, as "CSV UTF-8").'
        )
