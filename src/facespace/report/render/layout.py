"""Blocks made ready to draw: numbers as text, pictures and charts as bytes.

Both renderers read these plain records, so that they show the same document.
"""

import math
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, TypeAlias

from facespace.report.document import (
    Block,
    Document,
    Explorer,
    Grid,
    Heading,
    Note,
    Numbers,
    Picture,
    PictureSet,
    ResultTable,
    Text,
)
from facespace.report.render.assets import encode_picture
from facespace.report.render.charts import draw_chart, is_tall
from facespace.report.render.results import csv_name

Record: TypeAlias = dict[str, Any]

MOST_ROWS = 60
# The side of a square picture on a wide page, and the most pixels a side that are stored for it.
DRAWN_SIDE = {"small": 58, "medium": 90, "large": 200}
STORED_SIDE = {"small": 96, "medium": 176, "large": 440}


def lay_out(document: Document) -> list[Record]:
    """Each section with its blocks; figures and tables are numbered within it."""
    sections = []
    for number, (id_, section) in enumerate(document.sections.items(), 1):
        blocks = [record for block in section.blocks for record in _records(id_, block)]
        for word, kinds in ("Figure", ("chart", "gallery", "grid")), ("Table", ("table",)):
            for count, record in enumerate((b for b in blocks if b["kind"] in kinds), 1):
                record["label"] = f"{word} {number}.{count}"
        sections.append({"id": id_, "number": number, "title": section.title, "blocks": blocks})
    return sections


def _records(section: str, block: Block) -> Iterator[Record]:
    match block:
        case Numbers():
            pass
        case Text() | Note() | Heading():
            yield {"kind": type(block).__name__.lower(), "text": block.text}
        case Explorer():
            yield {"kind": "explorer", "data": block.data}
        case ResultTable():
            yield _table(block) | {"csv": csv_name(section, block)}
        case PictureSet():
            if block.pictures:
                yield _gallery(block)
        case Grid():
            if any(picture for row in block.rows for picture in row):
                yield _grid(block)
        case _:
            svg, legend = draw_chart(block)
            yield {
                "kind": "chart",
                "caption": block.caption,
                "svg": svg,
                "legend": legend,
                "tall": is_tall(block),
                "csv": csv_name(section, block),
            }


def _table(table: ResultTable) -> Record:
    shown = range(min(len(table.rows), MOST_ROWS)) if table.shown is None else table.shown
    formats = [table.formats.get(name) for name in table.header]
    rows = [table.rows[index] for index in shown]
    return {
        "kind": "table",
        "caption": table.caption,
        "header": list(table.header),
        "numeric": [
            any(isinstance(row[column], Real) for row in rows) for column in range(len(formats))
        ],
        "rows": [[_cell(*pair) for pair in zip(row, formats, strict=True)] for row in rows],
        "bold": [index in table.bold for index in shown],
        "part": f"{len(rows):,} of {len(table.rows):,} rows" if len(rows) < len(table.rows) else "",
    }


def _cell(value: Any, specification: str | None) -> str:
    if not isinstance(value, Real):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    usual = "," if isinstance(value, Integral) else ",.0f" if abs(float(value)) >= 1000 else ".4g"
    return format(value, specification or usual)


def _picture(picture: Picture, block: PictureSet | Grid) -> Record:
    image = encode_picture(picture.pixels, STORED_SIDE[block.size], exact=block.exact)
    return {
        "image": image,
        "coarse": image.coarse,
        "caption": picture.caption,
        "mistake": bool(picture.mistake),
        "drawing": picture.drawing,
    }


def _drawn_width(first: Picture, block: PictureSet | Grid) -> int:
    height, width = first.pixels.shape[:2]
    return round(DRAWN_SIDE[block.size] * min(max(width / height, 0.25), 4) ** 0.5)


def _gallery(gallery: PictureSet) -> Record:
    pictures, run = [_picture(picture, gallery) for picture in gallery.pictures], gallery.together
    return {
        "kind": "gallery",
        "caption": gallery.caption,
        "width": _drawn_width(gallery.pictures[0], gallery),
        "together": run,
        "runs": [pictures[start : start + run] for start in range(0, len(pictures), run)],
    }


def _grid(grid: Grid) -> Record:
    columns = max(len(row) for row in grid.rows)
    rows = [[*row, *[None] * (columns - len(row))] for row in grid.rows]
    return {
        "kind": "grid",
        "caption": grid.caption,
        "width": _drawn_width(next(p for row in rows for p in row if p), grid),
        "columns": columns,
        "column_heads": list(grid.column_heads),
        "row_heads": list(grid.row_heads),
        "rows": [[picture and _picture(picture, grid) for picture in row] for row in rows],
    }
