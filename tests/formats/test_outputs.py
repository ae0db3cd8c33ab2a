import errno
import os
import shutil
import stat
from pathlib import Path

import pytest

from facespace import FacespaceError
from facespace.formats.manifest import MANIFEST_NAME, read_manifest
from facespace.formats.outputs import Outputs, mirrored, write_output, writing_as


def contents(folder):
    return {
        str(p.relative_to(folder)): p.is_file() and p.read_bytes()
        for p in folder.rglob("*")
        if p.name != MANIFEST_NAME
    }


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
    with pytest.raises(FacespaceError, match="No space left"):
        write_output(tmp_path / "a", b"new", overwrite=True, protected=True)
    assert contents(tmp_path) == {"a": b"old"}


@pytest.mark.parametrize("protected", [False, True])
def test_the_same_bytes_may_always_be_written_again(tmp_path, protected):
    (tmp_path / "a").write_bytes(b"same")
    write_output(tmp_path / "a", b"same", protected=protected)
    assert (tmp_path / MANIFEST_NAME).exists() != protected


def test_the_manifest_travels_with_its_folder_and_forgets_deleted_files(tmp_path):
    for name in "ab":
        write_output(tmp_path / "here" / name, b"1")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    (tmp_path / "there/b").unlink()
    write_output(tmp_path / "there/a", b"2")
    assert list(read_manifest(tmp_path / "there")) == ["a"]


@pytest.mark.parametrize("text", ["", "[]", '{"files": {"a": 1}}', '{"files": {"a": [1, 2, 3]}}'])
def test_a_damaged_manifest_only_makes_the_rule_stricter(tmp_path, text):
    write_output(tmp_path / "a", b"1")
    (tmp_path / MANIFEST_NAME).write_text(text)
    with pytest.raises(FacespaceError, match="overwrite"):
        write_output(tmp_path / "a", b"2")
    write_output(tmp_path / "b", b"1")
    write_output(tmp_path / "b", b"2")


def test_two_runs_may_fill_one_new_folder(tmp_path):
    with Outputs(tmp_path / "out") as first, Outputs(tmp_path / "out") as second:
        first.write("a", b"1")
        second.write("b", b"2")
    assert contents(tmp_path / "out") == {"a": b"1", "b": b"2"}
    assert list(read_manifest(tmp_path / "out")) == ["a", "b"]


def test_a_link_to_a_file_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_output(tmp_path / "link", b"1")
    assert (tmp_path / "real").read_bytes() == b"1"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_private_file_is_for_its_owner_alone(tmp_path):
    write_output(tmp_path / "new/a", b"1", private=True)
    assert stat.S_IMODE((tmp_path / "new/a").stat().st_mode) == 0o600


def test_inputs_are_told_apart_on_a_drive_without_file_numbers(tmp_path, monkeypatch):
    def without_number(path, **options):
        status = os.stat(path, **options)  # noqa: PTH116
        return os.stat_result((status[0], 0, *status[2:]))

    for name in ("input", "output"):
        write_output(tmp_path / name, b"1")
    monkeypatch.setattr(Path, "stat", without_number)
    write_output(tmp_path / "output", b"2", inputs=[tmp_path / "input"])
    with pytest.raises(FacespaceError, match="is an input"):
        write_output(tmp_path / "input", b"2", inputs=[tmp_path / "input"])
