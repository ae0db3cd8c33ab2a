import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import workbook

from facespace import FacespaceError
from facespace.formats import workbooks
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
        ("t.csv", b"name,sex\na.png,f,x\nb.png,m,y\n", "3 columns but 2 headings"),
        ("t.txt", b"Face ID sex\na.png f\nb.png m\n", "3 words in its header, but 2"),
        ("t.txt", b"file who\na.png Ada King\nb.png Bo\n", "quotation marks around"),
        ("t.csv", b"Hat,Tall,\na.png,1,0\nb.png,0,1\n", "3 columns but 2 headings"),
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


def table_in(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    return read_table(tmp_path / "t.txt")


@pytest.mark.parametrize(
    "text",
    [
        "2\nHat Tall \na.jpg -1  1\nb.jpg  1 -1\n",
        '"Hat" "Tall"\n"a.jpg" -1 1\n"b.jpg" 1 -1\n',
        "Hat\tTall\na\t-1\t1\nb\t1\t-1\n",
        "Hat,Tall,\na.jpg,-1,1,\nb.jpg,1,-1,\n",
        "My table\nHat;Tall\nAF-1;-1;1\nAF-2;1;-1\n",
        '"file" "Hat" "Tall"\n"7" "a.jpg" -1 1\n"3" "b.jpg" 1 -1\n',
    ],
)
def test_a_header_without_a_heading_over_the_names_stays_over_its_columns(tmp_path, text):
    table = table_in(tmp_path, text)
    assert table.columns[-2:] == ["Hat", "Tall"]
    assert [row[-2:] for row in table.rows] == [["-1", "1"], ["1", "-1"]]
    assert table.notes == ("the first column has no heading",)


@pytest.mark.parametrize("text", ['"x"\n"a.jpg" 5\n"b.jpg" 6\n', '"x"\n"a" 5\n"b" 6\n'])
def test_one_column_from_r_keeps_its_heading(tmp_path, text):
    assert table_in(tmp_path, text).columns == ["row", "x"]


@pytest.mark.parametrize(
    "text",
    [
        "file,sex\na.jpg,f,blurred\nb.jpg,m,dark\n",
        "item,sex\na.jpg,f,blurred\nb.jpg,m\nc.jpg,m\n",
        "item,sex\na.jpg,f,\nb.jpg,m,\n",
        "# file sex\na.jpg f\nb.jpg m\n",
        "# Attributes\n#\tperson\tsex\tage\nAda King\tf\t30\nBo Li\tm\t41\n",
    ],
)
def test_remarks_and_comment_marks_shift_nothing(tmp_path, text):
    table = table_in(tmp_path, text)
    assert table.rows[0][table.columns.index("sex")] == "f"


@pytest.mark.parametrize("first", ["NA", "", "about 20"])
def test_a_first_row_without_its_number_is_no_header(tmp_path, first):
    table = table_in(tmp_path, f"Target,group,age\nAF-1,x,{first}\nAF-2,y,30\nAF-3,x,41\n")
    assert (table.columns, len(table.rows)) == (["Target", "group", "age"], 3)


def test_a_workbook_reads_like_its_csv(tmp_path):
    rows = [["My study"], [], ["file", "n", "ok"], ["a.png", 7, True], ["b.png", 0.1, None]]
    table = read_table(workbook(tmp_path / "t.xlsx", empty=[], faces=rows))
    assert table.columns == ["file", "n", "ok"]
    assert table.rows == [["a.png", "7", "TRUE"], ["b.png", "0.1", ""]]


@pytest.mark.parametrize("limit", ["MOST_WORKBOOK_BYTES", "MOST_CELLS"])
def test_a_workbook_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(workbooks, limit, 3)
    with pytest.raises(FacespaceError, match="limit"):
        read_table(workbook(tmp_path / "t.xlsx", faces=[["a", "b"], [1, 2]]))


def test_a_sheet_with_one_far_cell_is_refused_before_it_is_laid_out(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "far"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(FacespaceError, match="limit"):
        read_table(tmp_path / "t.xlsx")


PIECES = [
    "a.png",
    "file",
    "1",
    "x",
    ",",
    ",",
    ";",
    " ",
    "\t",
    "\n",
    "\n",
    '"',
    "sep=",
    "\0",
    "\udcb0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
@settings(max_examples=300)
def test_any_text_gives_a_rectangular_table_or_our_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes("".join(pieces).encode(errors="surrogateescape"))
    with suppress(FacespaceError):
        table = read_table(path)
        assert {len(row) for row in table.without_header().rows} == {len(set(table.columns))}
