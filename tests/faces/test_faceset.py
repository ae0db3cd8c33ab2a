import base64
import io
import pickle

import numpy as np
import pytest
from pictures import noise, sample
from PIL import Image

import facespace as fs


def test_a_set_from_arrays_keeps_its_own_copy():
    images = noise(0, (3, 6, 5)) / 2
    faces = fs.FaceSet.from_arrays(images, [1, 2, None], landmarks=np.ones((3, 4, 2)))
    images[:] = 0
    assert np.array_equal(faces.images, noise(0, (3, 6, 5)) / 2)
    assert (faces.names, faces.labels) == (["1", "2", "3"], ["1", "2", ""])
    assert faces.landmarks.shape == (3, 4, 2)
    assert not faces.images.flags.writeable


@pytest.mark.parametrize(
    "arguments",
    [
        [np.zeros((3, 4))],
        [np.zeros((3, 4, 4)), "ab"],
        [[np.zeros((2, 2)), np.zeros((3, 2))]],
        [np.full((1, 2, 2), np.inf)],
    ],
)
def test_arrays_that_are_no_set_are_refused(arguments):
    with pytest.raises(fs.FacespaceError):
        fs.FaceSet.from_arrays(*arguments)


def test_indexing_and_filtering_keep_pixels_with_their_names():
    faces = sample()
    for chosen in (
        faces[10:13],
        faces[[10, 11, 12]],
        faces[np.isin(np.arange(400), [10, 11, 12])],
        faces.filter(label="s2")[:3],
        faces.filter(lambda photo: photo.name[-5] in "123", label=["s1", "s2"], glasses="yes"),
    ):
        assert chosen.names == ["s2/1.pgm", "s2/2.pgm", "s2/3.pgm"]
        assert np.array_equal(chosen.images, faces.images[10:13])
    assert faces[-1].names == faces["s40/10.pgm"].names == ["s40/10.pgm"]
    assert len(faces.filter(label="nobody")) == len(faces[[]]) == 0


def test_a_set_shows_itself():
    faces = fs.FaceSet.from_arrays(noise(0, (2, 6, 5)), ["a", "b"])
    assert repr(faces) == "FaceSet(2 faces, 2 labels, 5x6 gray, as given)"
    assert faces._repr_html_().startswith('<figure><img src="data:image/png')


def test_a_set_can_go_to_another_process():
    faces = pickle.loads(pickle.dumps(sample()[3:5]))
    assert np.array_equal(faces.images, sample().images[3:5])
    assert np.allclose(faces.landmarks, sample()[3:5].landmarks)


def test_resizing_moves_given_landmarks_with_the_pixels():
    corners = np.array([[[-0.5, -0.5], [7.5, 11.5]]])
    small = fs.FaceSet.from_arrays(noise(0, (1, 12, 8)), landmarks=corners).resized((4, 3))
    assert small.images.shape == (1, 3, 4)
    assert small.landmarks.tolist() == [[[-0.5, -0.5], [3.5, 2.5]]]


def test_labels_from_other_libraries_become_text_or_blank():
    labels = [np.array([1]), b"a", float("nan"), np.str_("b")]
    assert fs.FaceSet.from_arrays(noise(0, (4, 2, 2)), labels).labels == ["1", "a", "", "b"]


def test_found_landmarks_keep_their_scheme_when_given_back_but_other_points_do_not():
    faces = sample()[::37]
    for face, points in zip(faces.images, faces.landmarks, strict=True):
        assert fs.FaceSet.from_arrays([face], landmarks=points[None]).scheme == faces.scheme
    other = fs.FaceSet.from_arrays(faces.images, landmarks=np.roll(faces.landmarks, 5, axis=1))
    assert str(other.scheme) == "92 given points"


@pytest.mark.parametrize("size", [None, (46, 56)])
def test_a_pickled_subset_holds_only_its_own_pixels(size):
    faces = sample() if size is None else sample()[:30].resized(size)
    own = faces.filter(label="s2")
    data = pickle.dumps(own)
    assert sample().images[0, 50].tobytes() not in data
    assert len(data) < 1.1 * sample()[:10].images.nbytes + (own.images.nbytes if size else 0)
    again = pickle.loads(data)
    assert (again.names, again.table) == (own.names, own.table)
    assert np.array_equal(again.images, own.images)
    assert np.array_equal(again.photos[3].read(), sample().images[13])
    assert len(pickle.loads(pickle.dumps(own[[]]))) == 0


def test_values_from_0_to_1_are_kept_pointed_out_and_shown(caplog):
    faces = fs.FaceSet.from_arrays(sample().images[:3] / 255)
    assert faces.images.max() < 1
    assert "Multiply it by 255" in caplog.text
    shown = base64.b64decode(faces._repr_html_().split("base64,")[1].partition('"')[0])
    assert np.asarray(Image.open(io.BytesIO(shown)))[30:70, 25:55].mean() > 100
