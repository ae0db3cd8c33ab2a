"""Pieces of HTML with which objects show themselves in Jupyter."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from facespace.arrays import Pixels, to_uint8


def html_table(header: Sequence[object], rows: Iterable[Sequence[object]], caption: str) -> str:
    """A table in which every cell is text."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{escape(caption)}</caption>{line('th', header)}{body}</table>"


def html_image(pixels: Pixels, caption: str) -> str:
    """An inline picture above its caption."""
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(to_uint8(pixels)).save(buffer, "PNG")
    source = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
    text = escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>'
