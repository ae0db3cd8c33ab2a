import numpy as np
import pytest
from pictures import sample

import facespace as fs
from facespace.formats import pixel_tables

LABELS = list("111222")


@pytest.fixture(scope="module")
def faces():
    return sample()[7:13].resized((16, 16)).images


def joined(values, separator=","):
    return separator.join(map(str, values))


NAMED = joined(f"pixel{n}" for n in range(256))
LAYOUTS = {
    "one cell": ("mood,pixels,Usage", lambda n, x, y: f"{y},{joined(x, ' ')},Training"),
    "a list in one cell": (",x,label", lambda n, x, y: f'{n},"[{joined(x, ", ")}]",{y}'),
    "one cell, no header": ("", lambda n, x, y: f"{y},{joined(x, ' ')}"),
    "label first": ("", lambda n, x, y: joined([y, *x])),
    "label last": ("", lambda n, x, y: joined([*x, y])),
    "named columns": (f"label,{NAMED}", lambda n, x, y: joined([y, *x])),
    "pandas": (f",{joined(range(256))},target", lambda n, x, y: joined([n, *x, y])),
    "pandas, all numbered": (joined(range(257)), lambda n, x, y: joined([*x, y])),
    "decimal commas": ("Faces", lambda n, x, y: joined([*x / 255, y], ";").replace(".", ",")),
}


def saved(path, faces, layout):
    header, line = LAYOUTS[layout]
    rows = map(line, range(6), faces.reshape(6, -1), LABELS)
    path.write_text("\n".join([header, *rows]))
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_faces_and_their_labels(tmp_path, faces, layout):
    loaded = fs.load(saved(tmp_path / "f.csv", faces, layout))
    assert np.allclose(loaded.images, faces, atol=1e-3)
    assert loaded.labels == LABELS


def test_oblong_faces_without_labels_ask_for_their_size(tmp_path):
    faces = sample()[::40].resized((14, 18)).images
    np.savetxt(tmp_path / "f.txt", faces.reshape(10, -1))
    with pytest.raises(fs.FacespaceError, match="size='14x18'"):
        fs.load(tmp_path / "f.txt")
    assert np.array_equal(fs.load(tmp_path / "f.txt", size="14x18").images, faces)


@pytest.mark.parametrize(
    ("ending", "cause"), [(" 7", "257 pixels, not 256"), (" x", "not a number")]
)
def test_a_bad_row_is_named(tmp_path, faces, ending, cause):
    path = saved(tmp_path / "f.csv", faces, "one cell, no header")
    path.write_text(path.read_text() + ending)
    with pytest.raises(fs.FacespaceError, match=f"face 6 has.*{cause}"):
        fs.load(path)


def test_a_bad_first_pixel_is_not_taken_for_the_label(tmp_path, faces):
    path = saved(tmp_path / "f.csv", faces, "label last")
    path.write_text("n/a," + path.read_text().partition(",")[2])
    with pytest.raises(fs.FacespaceError, match="face 1 has a pixel that is not a number"):
        fs.load(path)


def test_a_table_past_the_limit_is_refused(tmp_path, faces, monkeypatch):
    monkeypatch.setattr(pixel_tables, "MOST_PIXEL_TABLE_BYTES", 100)
    with pytest.raises(fs.FacespaceError, match="limit"):
        fs.load(saved(tmp_path / "f.csv", faces, "one cell"))


@pytest.mark.parametrize("layout", ["one cell", "label last", "pandas"])
def test_any_damage_gives_faces_or_our_error(tmp_path, faces, layout):
    path = saved(tmp_path / "f.csv", faces, layout)
    data, random, outcomes = path.read_bytes(), np.random.default_rng(0), set()
    pieces = [b"", b"\n", b",", b" ", b"nan", b"e99", b'"', b"\xff", b"1", b"#"]
    for _ in range(60):
        at = random.integers(len(data) if random.random() < 0.5 else 30)
        path.write_bytes(data[:at] + pieces[random.integers(10)] + data[at + random.integers(3) :])
        try:
            outcomes.add(fs.open_photos(path)[0].size)
        except fs.FacespaceError:
            outcomes.add("refused")
    assert outcomes == {(16, 16), "refused"}
