import subprocess
import sys

from facespace.formats.outputs import write_output
from facespace.formats.staging import remove_leftovers

WRITING = """
import sys
from facespace.formats.outputs import Outputs

with Outputs(sys.argv[1]) as outputs:
    outputs.write("model", b"crops of s1", private=True)
    print(flush=True)
    input()
"""


def holds_crops(folder):
    return any(b"s1" in path.read_bytes() for path in folder.rglob("model"))


def test_the_next_run_removes_what_a_killed_one_left_and_spares_a_living_one(tmp_path):
    command = [sys.executable, "-c", WRITING, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        write_output(tmp_path / "a", b"1", protected=True)
        run.kill()
    assert holds_crops(tmp_path)
    write_output(tmp_path / "b", b"1", protected=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_only_files_with_the_names_that_facespace_gives_are_removed(tmp_path):
    names = [".facespace-0123456789ab.part", ".facespace-notes.part", "film.part"]
    for name in names:
        (tmp_path / name).touch()
    remove_leftovers(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == names[1:]
