from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import sample
from scipy.spatial import procrustes

import facespace as fs
from facespace.imaging.similarity import misfit
from facespace.landmarks.formats.files import parse_landmarks
from facespace.landmarks.scheme import ibug_scheme, mesh_scheme, scheme_of, webmorph_scheme
from facespace.landmarks.twins import match_twins

KNOWN = [mesh_scheme, ibug_scheme, webmorph_scheme]


@given(st.sampled_from(KNOWN), st.floats(-3, 3), st.floats(0.1, 500), st.integers(0, 99))
def test_a_scheme_is_known_in_any_pose_but_not_in_another_order(known, angle, scale, seed):
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shape = known().mean_shape @ turn + 40
    shape[seed % 60] = np.nan
    assert scheme_of(shape) is known()
    assert scheme_of(np.random.default_rng(seed).permutation(shape)).eyes is None


@pytest.mark.parametrize("known", KNOWN)
def test_listed_twins_are_those_of_the_mean_shape(known):
    assert np.array_equal(match_twins(known().mean_shape), known().twins)


def test_misfit_is_the_procrustes_distance():
    first, second = sample()[[0, 10]].landmarks
    assert misfit(first, second) == pytest.approx(procrustes(first, second)[2] ** 0.5)


def test_turned_faces_in_group_photos_are_known(data):
    files = list((data / "landmark_formats" / "dlib").rglob("*.xml"))
    faces = [face for file in files for face in parse_landmarks(file.read_bytes(), file.name)]
    assert {scheme_of(face.stored.points) for face in faces} == {ibug_scheme()}


def test_points_of_the_right_count_in_another_order_are_refused():
    faces = sample()[0:60:10]
    order = np.random.default_rng(0).permutation(92)

    def marked(points):
        return fs.FaceSet.from_arrays(faces.images, landmarks=faces.landmarks[:, points])

    with pytest.raises(fs.FacespaceError, match="which of these 68 landmarks are the pupils"):
        fs.reframe(marked(order[:68]), align="pupils")
    with pytest.raises(fs.FacespaceError, match="differ in their landmarks"):
        fs.morph(faces[0], marked(order)[1])
    for fitted, shuffled in (faces, marked(order)), (marked(np.arange(40)), marked(order[:40])):
        with pytest.raises(fs.FacespaceError, match="in another order"):
            fs.appearance_model(fitted).project(shuffled)


def test_a_model_file_keeps_its_scheme(tmp_path):
    model = fs.appearance_model(sample()[0:60:10])
    fs.save(model, tmp_path / "found")
    assert fs.load_model(tmp_path / "found").scheme is mesh_scheme()
    faces = sample()[0:60:10]
    own = fs.appearance_model(
        fs.FaceSet.from_arrays(faces.images, landmarks=faces.landmarks[:, :68])
    )
    fs.save(replace(own, scheme=replace(own.scheme, lines=ibug_scheme().lines)), tmp_path / "own")
    stored = fs.load_model(tmp_path / "own").scheme
    assert (str(stored), stored.lines) == ("68 given points", ibug_scheme().lines)
