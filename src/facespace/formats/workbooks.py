"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import datetime
import zipfile
from collections.abc import Iterator
from pathlib import Path

from facespace.errors import FacespaceError

MOST_WORKBOOK_BYTES = 400_000_000
MOST_CELLS = 50_000_000


def read_sheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and rows of each visible sheet. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_unpacked_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                check_cells(sheet.height * sheet.width, str(path))
                yield about.name, [list(map(_text, row)) for row in sheet.to_python()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise FacespaceError(
            f"{path} cannot be read as a workbook ({error}). Save it as .xlsx or as CSV."
        ) from error


def check_cells(count: int, name: str) -> None:
    if count > MOST_CELLS:
        raise FacespaceError(
            f"{name} has more than the limit of {MOST_CELLS:,} cells. Keep only the rows and "
            "columns that you need."
        )


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_WORKBOOK_BYTES:
                raise FacespaceError(
                    f"{path} unpacks to more than the limit of {MOST_WORKBOOK_BYTES // 10**6} MB "
                    "for a workbook. Save the sheet as CSV."
                )


def _text(cell: object) -> str:
    """A cell as a spreadsheet writes it to a CSV."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else f"{cell:.15g}"
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()
