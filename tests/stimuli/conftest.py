from functools import cache

import numpy as np
import pytest
from pictures import sample, write

from facespace.formats.landmarks.files import encode_landmarks
from facespace.formats.landmarks.record import Landmarks, Line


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
