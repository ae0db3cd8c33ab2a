"""Files kept from format version 1. They must always decode to these pixels: never remake them.

Each model was fitted on 24 reduced faces of the bundled sample; the color one on tinted copies.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import facespace as fs
from facespace.formats.images import read_image

KEPT = Path(__file__).parents[1] / "fixtures" / "version1"


def assert_pictures(name, decoded):
    expected = [read_image(path) for path in sorted((KEPT / name).glob("*.png"))]
    assert len(expected) == 3
    assert_array_equal(decoded, expected)


@pytest.mark.parametrize("name", ["eigen", "appearance"])
def test_kept_files_decode_to_the_same_pixels(name):
    model = fs.load_model(KEPT / f"{name}.facespace")
    assert_pictures(name, fs.decompress(model, sorted((KEPT / name).glob("*.face"))))
    assert model.reconstruct(model.sample(2)).shape == (2, *model.preparation.shape)


@pytest.mark.parametrize("name", ["eigen", "appearance"])
def test_other_processor_kernels_give_the_same_pixels(name, tmp_path):
    features = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    plain = os.environ | {
        "NPY_DISABLE_CPU_FEATURES": " ".join(features),
        "OPENBLAS_CORETYPE": "Nehalem",
        "OPENCV_CPU_DISABLE": "AVX2,AVX512-SKX",
        "OPENCV_IPP": "disabled",
    }
    words = ["decompress", KEPT / f"{name}.facespace", KEPT / name, "-o", tmp_path]
    subprocess.run([sys.executable, "-m", "facespace", *words], env=plain, check=True)
    assert_pictures(name, [read_image(path) for path in sorted(tmp_path.glob("*.png"))])
