import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace import FacespaceError
from facespace.formats.tables import encode_csv, read_table

CLEAN = "file,person,age\na 1.png,José,001\nb.png,Ann,\nc.png,Bo,7\n"
ROWS = [["a 1.png", "José", "001"], ["b.png", "Ann", ""], ["c.png", "Bo", "7"]]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", ",,\n,,,,\n\n").encode(),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        ("My study,,\nExported Monday, by Ann\n\n" + CLEAN).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    table = read_table(tmp_path / "t.csv")
    assert (table.columns, table.rows) == (["file", "person", "age"], ROWS)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.csv", CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
        ("t.csv", b"\n,,\n", "empty"),
        ("t.xlsx", b"PK", "as CSV"),
    ],
)
def test_an_unusable_table_says_why(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(FacespaceError, match=cause):
        read_table(tmp_path / name)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    data = encode_csv(["file", "=x"], [["a.png", "=1+1"], ["b.png", "@A1"], ["c.png", "-1.5"]])
    assert data.decode().split() == ["file,'=x", "a.png,'=1+1", "b.png,'@A1", "c.png,-1.5"]
    (tmp_path / "t.csv").write_bytes(data)
    assert read_table(tmp_path / "t.csv").rows[0] == ["a.png", "=1+1"]


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1, max_size=4))
def test_any_text_survives_beside_numbers(cells):
    data = encode_csv(["h"], [cells], np.array([[0.25, -3.0]]))
    row = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))[1]
    assert row[-2:] == ["0.25", "-3"]
    assert all(got in (cell, f"'{cell}") for got, cell in zip(row[:-2], cells, strict=True))
    assert not any(got.startswith(("=", "@")) for got in row)
