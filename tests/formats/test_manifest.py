import pytest

from facespace.formats.archives import Member
from facespace.formats.manifest import MANIFEST_NAME, own_outputs
from facespace.formats.outputs import Outputs


def skipped(data):
    images, manifests = (
        {path.relative_to(data).as_posix(): Member(str(path)) for path in data.rglob(pattern)}
        for pattern in ("*.png", MANIFEST_NAME)
    )
    return sorted(own_outputs(images, manifests))


def run(folder, *names, inputs=()):
    with Outputs(folder, inputs=inputs) as outputs:
        for name in names:
            outputs.write(name, name.encode())


@pytest.fixture
def data(tmp_path):
    """Photos that facespace wrote from elsewhere, and one of the user's."""
    run(tmp_path / "data", "ada/1.png")
    (tmp_path / "data/ada/2.png").write_bytes(b"mine")
    return tmp_path / "data"


def test_outputs_below_data_are_skipped_unless_they_are_named(data):
    run(data / "aligned", "ada/1.png", "ada/2.png", inputs=[data / "ada/1.png"])
    assert skipped(data) == ["aligned/ada/1.png", "aligned/ada/2.png"]
    assert skipped(data / "aligned") == skipped(data / "aligned/ada") == []


def test_a_picture_made_from_data_and_saved_in_it_is_skipped(data):
    run(data, "mean.png", inputs=[data / "ada/1.png"])
    assert skipped(data) == ["mean.png"]


def test_a_file_that_the_user_replaced_is_theirs(data):
    run(data / "new", "1.png", "2.png")
    (data / "new/1.png").write_bytes(b"mine")
    assert skipped(data) == ["new/2.png"]


def test_data_that_holds_only_outputs_is_read(tmp_path):
    for person in ("ada", "bob"):
        run(tmp_path / person, "1.png")
    assert skipped(tmp_path) == []
