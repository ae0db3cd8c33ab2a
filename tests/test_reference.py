"""Run the example in the docstring of every public name, and of its methods."""

import doctest
import inspect
import shutil

import numpy as np
import pytest
from networks import dlib_network

import facespace as fs


@pytest.mark.parametrize("name", fs.__all__)
def test_examples_run(name, tmp_path, monkeypatch):
    found, runner = getattr(fs, name), doctest.DocTestRunner()
    members = (
        [getattr(found, each) for each in found.__all__] if inspect.ismodule(found) else [found]
    )
    for member in members:
        for example in doctest.DocTestFinder().find(member, globs={"fs": fs, "np": np}):
            (tmp_path / example.name).mkdir()
            monkeypatch.chdir(tmp_path / example.name)
            if "resnet.dat" in example.docstring:
                shutil.copy(dlib_network(), "resnet.dat")
            runner.run(example)
    assert runner.tries
    assert not runner.failures
