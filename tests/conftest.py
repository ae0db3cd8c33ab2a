import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("FACESPACE_TEST_DATA")
    if not folder:
        pytest.skip("set FACESPACE_TEST_DATA to the folder of real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """Keep the record of written files out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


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
