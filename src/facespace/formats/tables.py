"""Tables as people save them, and CSV that spreadsheets read as text."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from facespace.arrays import Floats
from facespace.errors import FacespaceError
from facespace.formats.names import IMAGE_SUFFIXES, suffix_of
from facespace.formats.text import decode_text
from facespace.phrases import listing

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".ext", ".list")
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
MOST_TABLE_BYTES = 200_000_000

_FILE_HEADING = re.compile(r"((file|image|img|photo|face)(name|path|id|file)?|path|name|id)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HEAD_ROWS = 50


@dataclass(frozen=True)
class Table:
    """Text cells, every row as long as `columns`. Columns without a heading get their number."""

    name: str
    columns: list[str]
    rows: list[list[str]]
    has_header: bool

    def without_header(self) -> "Table":
        """The same table, if what was taken for its header is a row after all."""
        numbers = [str(place) for place in range(1, len(self.columns) + 1)]
        return Table(self.name, numbers, [self.columns, *self.rows], False)


def heading_key(heading: str) -> str:
    """A heading without the letter case and spacing that people vary."""
    return re.sub(r"[\s_.-]+", "", heading).casefold()


def is_file_heading(heading: str) -> bool:
    """Whether a heading says that its column names the images."""
    return _FILE_HEADING.fullmatch(heading_key(heading)) is not None


def find_column(columns: Iterable[str], wanted: str, where: str) -> str:
    """The heading that `wanted` stands for."""
    headings = list(columns)
    if wanted in headings:
        return wanted
    for heading in headings:
        if heading_key(heading) == heading_key(wanted):
            return heading
    remedy = f"Choose from: {listing(headings, 20)}" if headings else "Give a table with --labels"
    raise FacespaceError(f"{where} has no column {wanted!r}. {remedy}.")


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a table with any usual separator, leaving out titles and empty rows and columns."""
    name = str(path)
    if suffix_of(name) in SPREADSHEET_SUFFIXES:
        raise FacespaceError(f"{name} is a workbook. Save the sheet as CSV and give that.")
    try:
        if Path(path).stat().st_size > MOST_TABLE_BYTES:
            raise FacespaceError(
                f"{name} is over the limit of {MOST_TABLE_BYTES // 10**6} MB for a table. "
                "Keep only the columns that you need."
            )
        text = decode_text(Path(path).read_bytes(), name)
        rows = [row for row in _split(text, _separator(text)) if any(row)]
    except OSError as error:
        raise FacespaceError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except csv.Error as error:
        raise FacespaceError(f"{name} is not a table ({error}). Save it as CSV.") from error
    if text.count('"') % 2 and (
        open_cell := next((c for c in rows[-1] if "\n" in c), None) if rows else None
    ):
        raise FacespaceError(
            f"{name} has a quotation mark that is never closed, before "
            f"{open_cell.splitlines()[0]!r}. Close or remove it."
        )
    if not rows or not text.strip(",;|\t\r\n "):
        raise FacespaceError(f"{name} is empty. Give a table with one row per image.")
    return _table(name, rows[_first_row(rows) :])


def _split(text: str, separator: str) -> Iterable[list[str]]:
    lines = io.StringIO(text, newline="")
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [_unguarded(cell.strip()) for cell in row]


def _separator(text: str) -> str:
    """The one under which most rows have the same number of cells, two or more."""

    def agreement(separator: str) -> tuple[float, int]:
        rows = [row for row in islice(_split(text, separator), _HEAD_ROWS) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        return count, width

    lines = [line for line in text[:100_000].splitlines()[:_HEAD_ROWS] if line.strip()]
    best = max("\t;,|", key=agreement)
    if 2 * agreement(best)[0] >= len(lines) or agreement(" ")[0] <= agreement(best)[0]:
        return best
    # A bare list of file names may have spaces inside them.
    is_list = bool(lines) and suffix_of(lines[-1].strip(' "')) in IMAGE_SUFFIXES
    return "\t" if is_list else " "


def _names_an_image(row: list[str]) -> bool:
    return any(suffix_of(cell) in IMAGE_SUFFIXES for cell in row)


def _first_row(rows: list[list[str]]) -> int:
    """Where the header, or else the data, starts below any title."""
    filled = [sum(map(bool, row)) for row in rows[:_HEAD_ROWS]]
    usual = Counter(filled).most_common(1)[0][0]
    data = next((at for at, row in enumerate(rows[:_HEAD_ROWS]) if _names_an_image(row)), None)
    above = range(len(filled) if data is None else data)
    wide = [at for at in above if filled[at] >= max(usual - 1, min(usual, 2))]
    for at in wide:
        if any(map(is_file_heading, rows[at])):
            return at
    if data is None:
        return next((at for at in wide if filled[at] >= usual), 0)
    return wide[-1] if wide else data


def _counts_rows(cells: list[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, 1))


def _table(name: str, rows: list[list[str]]) -> Table:
    header, *body = rows
    if body and _counts_rows([row[0] for row in body]) and len(header) == min(map(len, body)) - 1:
        # R leaves its row numbers without a heading, and without a cell for one.
        rows = [["", *header], *body]
    used = sorted({place for row in rows for place, cell in enumerate(row) if cell})
    if len(used) * len(rows) > MOST_TABLE_BYTES // 4:
        raise FacespaceError(f"{name} has too many cells. Keep only the columns that you need.")
    first, *rest = [[row[place] if place < len(row) else "" for place in used] for row in rows]
    if _names_an_image(first):
        return Table(name, first, rest, True).without_header()
    columns: dict[str, None] = {}
    for place, heading in enumerate(first, 1):
        columns[f"{heading} ({place})" if heading in columns else heading or str(place)] = None
    return Table(name, list(columns), [row for row in rest if row != first], True)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _guarded(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def encode_csv(
    header: Sequence[object], rows: Iterable[Sequence[object]], numbers: Floats | None = None
) -> bytes:
    """CSV in which no text can run as a formula: such a cell gets an apostrophe in front.

    Each row of `numbers` continues one of `rows`, much faster than as cells of its own.
    """
    buffer = io.BytesIO()
    text = io.TextIOWrapper(buffer, "utf-8", newline="", write_through=True)
    csv.writer(text).writerow(map(_guarded, header))
    if numbers is None:
        csv.writer(text).writerows(map(_guarded, row) for row in rows)
    else:
        # The writer quotes cells that hold its terminator, so it must keep the real one.
        writer, layout = csv.writer(text), b",%.8g" * numbers.shape[1] + b"\r\n"
        for row, values in zip(rows, numbers, strict=True):
            writer.writerow(map(_guarded, row))
            buffer.seek(-2, io.SEEK_CUR)
            buffer.write(layout % tuple(values.tolist()))
    data = buffer.getvalue()
    # Excel reads UTF-8 only behind a byte order mark.
    return data if data.isascii() else b"\xef\xbb\xbf" + data
