import numpy as np
import pytest
from pictures import face_folder, sample, snapshot, write
from PIL import Image, ImageDraw

import facespace as fs


@pytest.mark.parametrize("people", [2, 8])
def test_one_odd_file_among_crops_is_named_and_changes_no_other(tmp_path, cli, people):
    crops = fs.load(face_folder(tmp_path, people)).images
    write(tmp_path / "s1/1ambient.png", np.full((180, 240), 9, np.uint8))
    assert "1ambient.png is 240x180, but the other images are 92x112" in cli("info", tmp_path).err
    assert np.array_equal(fs.load(tmp_path).images, crops)


def test_a_snapshot_among_crops_is_cropped_like_them(tmp_path, caplog):
    write(face_folder(tmp_path, 2) / "s2/snapshot.png", snapshot(sample().images[10]))
    faces = fs.load(tmp_path)
    assert not faces.preparation.aligned
    assert np.corrcoef(faces.images[-1].ravel(), sample().images[10].ravel())[0, 1] > 0.7
    assert "snapshot.png is 400x300" in caplog.text


def test_the_reason_for_aligning_is_given(tmp_path, cli):
    for number in range(2):
        write(tmp_path / f"{number}.png", snapshot(sample().images[number]))
    assert "aligned because the faces are not cropped" in cli("info", tmp_path).err


@pytest.mark.parametrize("movement", [0, 1])
def test_things_that_are_no_faces_are_aligned_by_their_landmarks(tmp_path, movement):
    random = np.random.default_rng(0)
    wing = np.array([-30, -15 - 9j, 10 - 12j, 30 - 2j, 20 + 10j, -10 + 8j])
    for number in range(8):
        turn, x, y = movement * random.uniform(-1, 1, 3)
        shape = (wing + random.normal(size=6)) * np.exp(turn * (0.2 + 0.6j)) + 25 * (x + 1j * y)
        points = np.column_stack([shape.real + 100, shape.imag + 75])
        picture = Image.new("L", (200, 150), 230)
        ImageDraw.Draw(picture).polygon(points.ravel().tolist(), 120)
        picture.save(tmp_path / f"{number}.png")
        fs.write_landmarks(tmp_path / f"{number}.tps", points)
    faces = fs.load(tmp_path)
    assert faces.preparation.aligned == bool(movement)
    assert faces.landmarks.std(axis=0).mean() < 0.05 * faces.landmarks[0].std(axis=0).mean()
