import json
import os
import shutil
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from pictures import sample, write

from facespace.landmarks.formats.files import encode_landmarks
from facespace.landmarks.formats.record import Landmarks, Line

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("FACESPACE_TEST_DATA")
    if not folder:
        pytest.skip("set FACESPACE_TEST_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """Chromium. FACESPACE_REQUIRE_BROWSER turns a missing browser into a failure."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        give_up = pytest.fail if os.environ.get("FACESPACE_REQUIRE_BROWSER") else pytest.skip
        give_up("needs playwright, and chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("info", folder, "--json").json`."""
    from facespace.cli.main import main

    def run(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        return Run(code, *capsys.readouterr())

    return run


@cache
def _people():
    return sample()[0:60:10]


@pytest.fixture
def people():
    """Six gray faces whose landmarks are found."""
    return _people()


@pytest.fixture
def photos(tmp_path, people):
    """A folder of six tinted faces with .tem files, and a table of them beside it."""
    folder = tmp_path / "photos"
    for number, (image, points) in enumerate(zip(people.images, people.landmarks, strict=True), 1):
        tint = (1, 0.8 + 0.02 * number, 0.7)
        write(folder / f"{number}.png", (image[..., None] * np.array(tint)).astype(np.uint8))
        landmarks = Landmarks(points, "tem", (Line(True, (0, 1, 2)),))
        (folder / f"{number}.tem").write_bytes(encode_landmarks(landmarks, "", (92, 112))[1])
    (tmp_path / "info.csv").write_text("file,group\n1,a\n2,a\n3,A\n4,b\n5,b\n6,\n")
    return folder
