import numpy as np
import pytest
from pictures import write

import facespace as fs
from facespace.landmarks.formats.files import SUFFIXES
from facespace.landmarks.scheme import webmorph_scheme

POINTS = np.array([[3.0, 4.0], [20.0, 5.0], [11.0, 25.0]])


@pytest.mark.parametrize("suffix", sorted(set(SUFFIXES) - {".eye"}))
def test_points_come_back_and_pair_with_their_photo(suffix, tmp_path):
    write(tmp_path / "a.png", np.zeros((40, 30), np.uint8))
    fs.write_landmarks(tmp_path / f"a{suffix}", POINTS)
    assert np.allclose(fs.read_landmarks(tmp_path / f"a{suffix}"), POINTS)
    assert np.allclose(fs.open_photos(tmp_path)[0].landmarks, POINTS)
    with pytest.raises(fs.FacespaceError, match="overwrite=True"):
        fs.write_landmarks(tmp_path / f"a{suffix}", POINTS + 1)


def test_a_file_of_several_images_needs_the_image_and_its_size(tmp_path):
    path = tmp_path / "all.tps"
    path.write_text("LM=1\n1 2\nIMAGE=C:\\old\\a.jpg\nLM=1\n3 4\nIMAGE=b.jpg\n")
    with pytest.raises(fs.FacespaceError, match=r"marks 2 faces \(a.jpg, b.jpg\)"):
        fs.read_landmarks(path)
    with pytest.raises(fs.FacespaceError, match="Give `size`"):
        fs.read_landmarks(path, image="a")
    assert fs.read_landmarks(path, image="B.JPG", size=(10, 10)).points.tolist() == [[3, 6]]


def test_bare_points_of_a_known_scheme_get_its_lines(tmp_path):
    fs.write_landmarks(tmp_path / "a.tem", webmorph_scheme().mean_shape)
    assert fs.read_landmarks(tmp_path / "a.tem").lines == webmorph_scheme().lines != ()


@pytest.mark.parametrize("points", [[], [1, 2], [[1, 2, 3]], [[1, np.inf]]])
def test_what_is_not_points_is_refused(points, tmp_path):
    with pytest.raises(fs.FacespaceError, match=r"\(points, 2\)"):
        fs.write_landmarks(tmp_path / "a.pts", points)
