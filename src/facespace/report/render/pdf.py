"""The report on paper, typeset by Typst from the same records as the page."""

import importlib.util
import itertools
import json
import tempfile
from importlib.resources import files
from pathlib import Path

from facespace.errors import FacespaceError
from facespace.report.document import Document
from facespace.report.render.assets import Asset
from facespace.report.render.layout import Record
from facespace.report.render.notebook import Cell


def require_typst() -> None:
    """Fail before any work is done if no PDF can be made."""
    if importlib.util.find_spec("typst") is None:
        raise FacespaceError(
            "A PDF needs the typst package. Install it with: pip install 'facespace[pdf]'"
        )


def render_pdf(
    document: Document, sections: list[Record], findings: list[Record], code: list[Cell]
) -> bytes:
    """All text reaches the template as JSON data, so none of it is ever read as markup."""
    import typst

    with tempfile.TemporaryDirectory(prefix="facespace-") as scratch:
        folder, numbers = Path(scratch), itertools.count()

        def store(asset: Asset) -> str:
            name = f"{next(numbers)}.{asset.suffix}"
            (folder / name).write_bytes(asset.data)
            return name

        content = {
            "title": document.title,
            "author": document.author,
            "facts": document.facts,
            "command": document.command,
            "omissions": document.omissions,
            "findings": findings,
            "sections": sections,
            "papers": document.papers,
            "code": code,
        }
        text = json.dumps(content, default=store, ensure_ascii=False)
        (folder / "report.json").write_text(text, encoding="utf-8", errors="replace")
        source = folder / "report.typ"
        source.write_bytes(files("facespace.report").joinpath("templates/report.typ").read_bytes())
        return typst.compile(source)
