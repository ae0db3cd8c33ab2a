"""Labels that name no image: one for each face, in order."""

import re
from pathlib import Path

from facespace.errors import FacespaceError
from facespace.formats.headers import heading_key, is_file_heading, names_an_image
from facespace.formats.numbers import NUMBER
from facespace.formats.tables import TABLE_SUFFIXES, Table
from facespace.formats.text import decode_text
from facespace.formats.variables import read_variables, unreadable_note, vectors_of
from facespace.phrases import listing

LABEL_HEADINGS = ("label", "labels", "class", "gnd", "y", "target", "targets")
# How NumPy, pandas and MATLAB write a whole number.
_FLOAT_TEXT = re.compile(r"-?\d\.\d{6,}e[-+]\d\d|-?\d{1,9}\.0+")
_NOT_A_NAME = re.compile(r'[\d,;|\t"]')


def read_vectors(path: Path, count: int) -> Table:
    """The vectors of a `.npy`, `.npz` or `.mat` file that have `count` values, as columns."""
    variables = read_variables(path)
    vectors = vectors_of(variables)
    columns = {name: values for name, values in vectors.items() if len(values) == count}
    if not columns:
        held = listing(f"{name} has {len(values):,}" for name, values in vectors.items())
        raise FacespaceError(
            f"{path} holds no list of {count:,} labels{f' ({held})' if held else ''}. Save one "
            f"label for each face, in order. {unreadable_note(path, variables)}".rstrip()
        )
    return Table(
        str(path), list(columns), list(map(list, zip(*columns.values(), strict=True))), True
    )


def as_label_list(table: Table, path: Path, count: int) -> Table | None:
    """The table as one column of labels, if it is a single column or row without file names.

    The first line is a heading if it is called so, or is a word that leaves `count` labels below.
    """
    rows = table.without_header().rows
    if len(rows) == 1 or len(table.columns) == 1:
        cells = [cell for row in rows for cell in row]
    elif path.suffix.lower() in TABLE_SUFFIXES:
        # Names with spaces in them look like a table. A real one has numbers or other separators.
        lines = decode_text(path.read_bytes()).splitlines()
        cells = [line.strip().strip('"') for line in lines if line.strip()]
        if any(map(_NOT_A_NAME.search, cells)):
            return None
    else:
        return None
    if any(map(names_an_image, cells)) or (len(table.columns) > 1 and abs(len(cells) - count) > 1):
        return None
    first, *rest = cells
    if len(rows) == 1 and rest and any(map(is_file_heading, cells)):
        raise FacespaceError(f"{table.name} has a header but no rows. Add a row for each image.")
    is_word = not NUMBER.fullmatch(first) and first not in rest
    numbers_follow = bool(rest) and all(map(NUMBER.fullmatch, rest))
    headed = heading_key(first) in LABEL_HEADINGS or numbers_follow or len(rest) == count
    heading, cells = (first, rest) if is_word and headed else ("label", cells)
    labels = [[f"{float(cell):.15g}" if _FLOAT_TEXT.fullmatch(cell) else cell] for cell in cells]
    return Table(table.name, [heading], labels, True)
