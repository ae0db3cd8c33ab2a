"""What the commands that write a table share."""

from facespace.errors import FacespaceError
from facespace.formats.names import suffix_of
from facespace.formats.tables import SPREADSHEET_SUFFIXES


def check_csv_name(path: str) -> None:
    if suffix_of(path) in SPREADSHEET_SUFFIXES:
        raise FacespaceError(f"{path} would hold CSV, not a workbook. End its name in .csv.")
