import errno
from pathlib import Path

import pytest

from facespace import FacespaceError
from facespace.formats.outputs import Outputs, mirrored, write_atomic, write_output, writing_as


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def test_names_are_mirrored():
    assert mirrored("s1/3.PGM", ".png") == "s1/3.png"
    assert mirrored("subject01.happy", ".png") == "subject01.happy.png"


@pytest.mark.parametrize("stop", [KeyboardInterrupt, FacespaceError])
def test_nothing_appears_when_the_work_stops(tmp_path, stop):
    write_output(tmp_path / "old/a", b"1")
    for folder in ("old", "new/deep"):
        with pytest.raises(stop), Outputs(tmp_path / folder) as outputs:
            outputs.write("a", b"2")
            outputs.write("b/c", b"2")
            raise stop
    assert contents(tmp_path) == {"old": False, "old/a": b"1"}


def test_a_command_replaces_only_its_own_unedited_files(tmp_path):
    path = tmp_path / "a"
    with writing_as("project"):
        write_output(path, b"1")
        write_output(path, b"2")
    with writing_as("export"), pytest.raises(FacespaceError, match="overwrite=True"):
        write_output(path, b"3")
    path.write_bytes(b"edited")
    with writing_as("project"), pytest.raises(FacespaceError, match="overwrite=True"):
        write_output(path, b"3")
    write_output(path, b"4", overwrite=True)
    assert contents(tmp_path) == {"a": b"4"}


def test_only_own_unedited_files_are_retired(tmp_path):
    for name in ("again.csv", "old.csv", "edited.csv", "input.csv", "other.png"):
        write_output(tmp_path / name, b"1")
    (tmp_path / "edited.csv").write_bytes(b"mine")
    with Outputs(tmp_path, inputs=[tmp_path / "input.csv"]) as outputs:
        outputs.retire("*.csv")
        outputs.write("again.csv", b"1")
    assert sorted(contents(tmp_path)) == ["again.csv", "edited.csv", "input.csv", "other.png"]


def test_a_protected_file_always_needs_overwrite(tmp_path):
    with Outputs(tmp_path) as outputs:
        outputs.write("a.pts", b"1", protected=True)
    with pytest.raises(FacespaceError, match="overwrite=True"), Outputs(tmp_path) as outputs:
        outputs.write("a.pts", b"2", protected=True)


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    (tmp_path / "a").write_bytes(b"1")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(FacespaceError, match="is an input"):
        write_output(tmp_path / "link/a", b"2", overwrite=True, inputs=[tmp_path / "a"])


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/x", ""])
def test_nothing_is_written_outside_the_folder(tmp_path, name):
    with pytest.raises(FacespaceError, match="outside"), Outputs(tmp_path / "out") as outputs:
        outputs.write(name, b"1")
    assert contents(tmp_path) == {}


def test_two_inputs_may_not_share_an_output(tmp_path):
    with pytest.raises(FacespaceError, match="both"), Outputs(tmp_path) as outputs:
        for name in ("a.jpg", "a.bmp"):
            outputs.write(mirrored(name, ".png"), b"1")


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(FacespaceError, match="No space left"):
        write_atomic(tmp_path / "a", b"new")
    with pytest.raises(FacespaceError, match="No space left"):
        write_output(tmp_path / "a", b"new", overwrite=True)
    assert contents(tmp_path) == {"a": b"old"}
