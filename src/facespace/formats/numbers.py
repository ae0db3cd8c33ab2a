"""Numbers as people and spreadsheets write them in the cells of a table."""

import re
from collections.abc import Collection

from facespace.errors import FacespaceError

# How R, Excel, SPSS, pandas and people write that there is no value.
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "<na>", "nan", "null", "#n/a", "#null!", "#div/0!", ".", "-", "?"]
)
LARGEST = 1e30

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def as_number(cell: str) -> float | None:
    """The cell's value, with a comma as a decimal point. None if it is not a plain number."""
    plain = cell.replace("\u2212", "-")
    value = float(plain.replace(",", ".")) if NUMBER.fullmatch(plain) else LARGEST
    return value if abs(value) < LARGEST else None


def check_commas(cells: Collection[str], where: str) -> None:
    """Refuse a column in which every comma might mark thousands as well as decimals."""
    commas = [cell for cell in cells if "," in cell and not is_missing(cell)]
    if commas and all(_GROUPED.fullmatch(cell.replace("\u2212", "-")) for cell in commas):
        raise FacespaceError(
            f"{where} has {commas[0]!r}, in which the comma may mark thousands or decimals. "
            "Write plain numbers there, such as -1234.5."
        )
