import json
import socket

import pytest
from pictures import noise_folder


@pytest.fixture
def served(monkeypatch):
    """The projects that the command would have served."""
    projects = []

    def serve(studio, listener, announce):
        projects.append(studio.project)
        announce("http://127.0.0.1:1/token/")

    monkeypatch.setattr("facespace.cli.commands.studio.serve", serve)
    return projects


def test_with_no_data_it_opens_a_copy_of_the_sample(cli, served, tmp_path):
    run = cli("studio", "-o", tmp_path, "--port", 0, "--no-browser", "--json")
    assert json.loads(run.out) == {"address": "http://127.0.0.1:1/token/", "output": str(tmp_path)}
    assert len(served[0].items) == len(list(tmp_path.glob("sample/*/*.png"))) == 400


def test_results_go_beside_data(cli, served, tmp_path):
    run = cli("studio", noise_folder(tmp_path / "faces", ["a.png"]), "--port", 0, "--no-browser")
    assert run.out == "The studio is at http://127.0.0.1:1/token/\n"
    assert served[0].output == tmp_path / "faces-studio"


def test_bad_input_is_named_before_anything_is_written(cli, served, tmp_path):
    faces = noise_folder(tmp_path / "faces", ["a.png"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, cause in (
            ([tmp_path / "nowhere"], "nowhere"),
            ([faces, "--landmarks", "nowhere"], "nowhere"),
            ([faces, "--labels", "nowhere.csv"], "nowhere.csv"),
            ([faces, "-o", faces], "Choose another output"),
            ([faces, "--port", taken.getsockname()[1]], "Choose another port"),
        ):
            run = cli("studio", "--port", 0, "--no-browser", *words)
            assert (run.code, cause in run.err) == (2, True), run.err
    assert [path.name for path in tmp_path.rglob("*")] == ["faces", "a.png"]
