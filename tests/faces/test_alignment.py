import numpy as np
import pytest
from pictures import face_folder, noise, sample, snapshot, write

import facespace as fs

POSES = [
    {"size": (400, 300), "zoom": 1.5},
    {"size": (500, 700), "zoom": 2.5, "degrees": 20},
    {"size": (2400, 2000), "zoom": 9, "degrees": -12, "at": (700, 300)},
]


def likeness(first, second):
    height, width = first.shape
    middle = np.s_[height // 4 : -height // 5, width // 4 : -width // 4]
    return np.corrcoef(first[middle].ravel(), second[middle].ravel())[0, 1]


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snapshots")
    for number, pose in enumerate(POSES):
        write(folder / f"{number}.jpg", snapshot(sample().images[0], **pose), quality=95)
    write(folder / "wall.jpg", noise(0, (90, 70)))
    return folder


def test_one_face_in_any_pose_gives_one_crop_and_a_photo_without_one_is_named(snapshots):
    faces = fs.load(snapshots)
    assert str(faces.preparation) == "208x256 gray, aligned on found landmarks"
    assert [name for name, _ in faces.skipped] == ["wall.jpg"]
    assert min(likeness(faces.images[0], image) for image in faces.images) > 0.9
    assert faces.landmarks.std(axis=0).mean() < 1.5


def test_aligned_crops_count_as_prepared(snapshots, tmp_path, cli):
    assert cli("align", snapshots, "-o", tmp_path, "--json").json["count"] == 3
    again = fs.load(tmp_path)
    assert not again.preparation.aligned
    aligned = fs.load(snapshots)
    assert np.array_equal(again.images, aligned.images)
    assert np.array_equal(fs.load(tmp_path, like=aligned.preparation).images, aligned.images)


def test_given_points_decide_the_alignment_and_move_with_the_pixels(tmp_path):
    shape = np.array([[0, 0], [30, 0], [10, 40]])
    for number, (zoom, shift) in enumerate([(1, 20), (2, 35)]):
        image = np.zeros((150 + number, 130), np.uint8)
        x, y = (shape * zoom + shift)[2]
        image[y, x] = 255
        write(tmp_path / f"{number}.png", image)
        np.savetxt(tmp_path / f"{number}.txt", shape * zoom + shift)
    faces = fs.load(tmp_path)
    assert np.allclose(faces.landmarks[0], faces.landmarks[1])
    for image, points in zip(faces.images, faces.landmarks, strict=True):
        assert np.abs(np.unravel_index(image.argmax(), image.shape) - points[2, ::-1]).max() <= 1


def test_a_prepared_face_that_the_detector_misses_is_kept(tmp_path):
    write(face_folder(tmp_path, 2, 2) / "s2/dark.png", np.zeros((112, 92), np.uint8))
    assert len(fs.load(tmp_path)) == len(fs.load(tmp_path, align="always")) == 5
    write(tmp_path / "s2/darker.png", np.zeros((56, 48), np.uint8))
    assert len(fs.load(tmp_path)) == 6


def test_a_model_of_prepared_faces_takes_other_photos(snapshots, tmp_path):
    face, frame = sample().images[0], sample().preparation
    cropped = fs.load(snapshots / "1.jpg", like=frame).images[0]
    assert likeness(cropped, face) > likeness(np.roll(face, 8, axis=0), face) + 0.2
    doubled = write(tmp_path / "doubled.png", np.kron(face, np.ones((2, 2), np.uint8)))
    assert likeness(fs.load(doubled, like=frame).images[0], face) > 0.99


@pytest.mark.parametrize(
    ("shape", "cause"), [((92, 112), "width and height are exchanged"), ((50, 90), "no face")]
)
def test_a_probe_that_does_not_fit_is_never_read_as_if_it_did(tmp_path, shape, cause):
    with pytest.raises(fs.FacespaceError, match=cause):
        fs.load(write(tmp_path / "a.png", noise(0, shape)), like=sample().preparation)


def test_found_and_given_points_give_the_same_crop_of_london(data):
    files = sorted((data / "london/neutral_front").glob("*.jpg"))[:6]
    given = fs.load(files)
    found = fs.load(files, landmarks="mesh", like=given.preparation)
    assert given.scheme != found.scheme
    assert np.mean(list(map(likeness, given.images, found.images))) > 0.8
