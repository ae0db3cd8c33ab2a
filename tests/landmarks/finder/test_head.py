import cv2
import numpy as np
import pytest
from pictures import sample, snapshot, write

import facespace as fs
from facespace.landmarks.finder.model import HEAD_FILE
from facespace.landmarks.scheme import webmorph_scheme
from facespace.stimuli.inputs import completed, open_stimuli


def head(number):
    """A whole head that looks at the camera, with room around it."""
    return snapshot(sample().images[number], size=(260, 260), at=(60, 40))


@pytest.fixture
def heads(tmp_path):
    for number in 0, 10, 120:
        write(tmp_path / "heads" / f"{number}.png", head(number))
    return tmp_path / "heads"


def test_the_bundled_file_is_small():
    assert HEAD_FILE.stat().st_size < 2_000_000


def test_points_of_another_studio_are_found_where_its_own_files_have_them(data):
    """Corners of the eyes and the mouth, and the chin, which IMM's scheme has too."""
    misses = []
    for photo in fs.open_photos(data / "landmark_formats/asf"):
        found = fs.LandmarkModel.head().find(photo.read()).points
        given = photo.landmarks.points[[6, 13, 17, 21, 25, 39, 43]]
        apart = np.linalg.norm(given[:, None] - found[[129, 18, 22, 23, 27, 87, 93]], axis=2)
        misses.append(apart.min(axis=1) / np.linalg.norm(found[0] - found[1]))
    assert np.mean(misses) < 0.05


@pytest.mark.parametrize(
    "change",
    [
        lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
        lambda image: cv2.resize(image, (225, 225), interpolation=cv2.INTER_AREA),
        lambda image: image * np.linspace(-0.3, 1.4, 1350).clip(0.1, 1)[:, None],
    ],
    ids=["gray", "small", "lit from one side"],
)
def test_the_head_finder_holds_on_changed_photos(data, change):
    for photo in fs.open_photos(sorted(data.glob("london/neutral_front/*.jpg"))[20::40]):
        image, truth = change(photo.read()), photo.landmarks.points
        found = (fs.LandmarkModel.head().find(image).points + 0.5) * 1350 / len(image) - 0.5
        assert np.linalg.norm(found - truth, axis=1).mean() < 0.04 * np.ptp(truth[:2, 0])


def test_whole_heads_get_tem_files_with_lines_and_crops_get_the_mesh(heads, tmp_path, cli):
    assert cli("landmarks", heads, "-o", tmp_path / "a", "--json").json["count"] == 3
    found = fs.read_landmarks(tmp_path / "a/0.tem")
    assert found.lines == webmorph_scheme().lines
    assert webmorph_scheme().fits(found.points)
    cli("landmarks", heads, "--landmarks", "mesh", "-o", tmp_path / "b")
    assert len(fs.read_landmarks(tmp_path / "b/0.txt").points) == 92
    assert len(fs.average(heads).points) == 189
    assert len(fs.average(sample().images[[0, 10]]).points) == 92
    assert fs.load(heads).landmarks.shape == (3, 189, 2)
    assert fs.load(heads, landmarks="mesh").landmarks.shape == (3, 92, 2)


def test_found_points_take_the_scheme_of_the_faces_beside_them(heads, photos, tmp_path, caplog):
    whole, crop = heads / "0.png", sample().images[10]
    assert len(fs.morph(whole, photos / "2.png", 3)[1].points) == 92
    assert len(fs.morph(whole, crop, 3)[1].points) == 92
    assert {len(photo.landmarks.points) for photo in fs.open_photos(heads, photos)} == {92}
    marked = fs.open_photos(whole, landmarks="head")
    assert len(fs.morph(marked, crop, 3)[1].points) == 189
    with pytest.raises(fs.FacespaceError, match="differ in their landmarks"):
        fs.morph(marked, photos / "2.png")

    own = fs.load(photos).landmarks[:, ::4]
    first = fs.FaceSet.from_arrays(sample().images[:1], landmarks=own[:1])
    last = completed(open_stimuli(first), open_stimuli(crop))[1][0]
    assert np.linalg.norm(last.points - own[1], axis=1).mean() < 0.5
    assert "only estimated" in caplog.text


def test_found_points_take_the_scheme_of_the_model(heads, people):
    assert fs.appearance_model(people).shapes(heads).shape == (3, 92, 2)
    assert fs.appearance_model(heads).shapes(people[:2].images).shape == (2, 189, 2)
    own = fs.FaceSet.from_arrays(people.images, landmarks=people.landmarks[:, ::3])
    estimated = fs.appearance_model(own).shapes(people.images)
    assert np.linalg.norm(estimated - own.landmarks, axis=2).mean() < 1.5
