import bz2
import pickle

import cv2
import numpy as np
import pytest
from networks import dlib_network, onnx_network
from pictures import noise, sample, snapshot

import facespace as fs
from facespace.formats.container import encode_container
from facespace.landmarks.detection.face_mesh import KEPT
from facespace.landmarks.detection.search import find_face
from facespace.recognition.network import five_points, open_network

TRAIN, TEST = sample()[:40].split("first:3")


def file_bytes(model):
    return encode_container(model.to_stored())


def test_the_resnet_gives_dlibs_own_numbers():
    down, across = np.indices((150, 150))
    crop = np.dstack([down * across, 3 * down + across, down * down + 5 * across]).astype(np.uint8)
    # From compute_face_descriptor of dlib 20.0.1.
    expected = [-0.10083, -0.15569, -0.16909, 0.04636, 0.17581, -0.15752, -0.07075, 0.17869]
    np.testing.assert_allclose(open_network(dlib_network()).run(crop)[::16], expected, atol=2e-5)


def test_an_onnx_network_is_fed_as_opencv_feeds_it(tmp_path):
    path = onnx_network(tmp_path / "made.onnx")
    photo = (sample().images[0][..., None] * np.array([1, 0.7, 0.4])).astype(np.uint8)
    points = find_face(photo).points[KEPT]
    theirs = cv2.FaceRecognizerSF.create(str(path), "")
    row = np.concatenate([np.zeros(4), five_points(points).ravel(), [1]]).astype(np.float32)
    expected = theirs.feature(theirs.alignCrop(photo[..., ::-1].copy(), row[None])).ravel()
    ours = open_network(path).embed(photo, points)
    np.testing.assert_allclose(ours, expected / np.linalg.norm(expected), atol=2e-3)


def test_a_packed_network_is_the_same_network(tmp_path):
    path = onnx_network(tmp_path / "made.onnx")
    packed = tmp_path / "made.onnx.bz2"
    packed.write_bytes(bz2.compress(path.read_bytes()))
    assert open_network(packed).checksum == open_network(path).checksum


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda _: b"", "not an identity network"),
        (lambda _: b"<html>404</html>", "not an identity network"),
        (lambda path: onnx_network(path, side=160).read_bytes(), "112x112"),
        (lambda _: bz2.compress(bytes(999))[:-9], "cannot be read"),
        (lambda _: dlib_network().read_bytes()[:5_000_000], "cut short"),
        (lambda _: dlib_network().with_name("mmod_human_face_detector.dat").read_bytes(), "not an"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    path = tmp_path / "wrong.dat"
    path.write_bytes(content(path))
    with pytest.raises(fs.FacespaceError, match=f"wrong.dat.*{message}"):
        fs.enroll(TRAIN, network=path)


def test_with_dlibs_network_one_photo_is_enough_and_strangers_stay_unknown():
    model = fs.enroll(sample()[0:40:10], network=dlib_network())
    probes = sample()[5:80:10]
    assert [x.label for x in model.identify_all(probes)] == ["s1", "s2", "s3", "s4", *[None] * 4]
    assert model.identify(snapshot(sample().images[17], degrees=15)).label == "s2"
    for image in (np.full((112, 92), 128), noise(0, (112, 92))):
        assert model.identify(image).status == "no face"


def test_with_a_network_one_person_alone_is_named():
    model = fs.enroll(TRAIN[3:6], network=dlib_network())
    assert [x.label for x in model.identify_all(sample()[5:40:10])] == [None, "s2", None, None]
    assert "cannot be tested" in model.self_test()


def test_a_network_is_remembered_and_found_again(tmp_path):
    path = onnx_network(tmp_path / "made.onnx")
    fs.save(fs.enroll(TRAIN, network=path), tmp_path / "model")
    model = pickle.loads(pickle.dumps(fs.load_model(tmp_path / "model")))
    assert model.network == str(path)
    before = model.identify(TEST[0])

    moved = path.rename(tmp_path / "moved.onnx")
    with pytest.raises(fs.FacespaceError, match=r"made\.onnx, which is no longer there.*network"):
        model.identify(TEST[0])
    onnx_network(path, seed=1)
    with pytest.raises(fs.FacespaceError, match="has changed"):
        model.enroll(TEST[0])
    with pytest.raises(fs.FacespaceError, match="not the network"):
        model.with_network(path)
    assert model.with_network(moved).identify(TEST[0]) == before


def test_forgetting_leaves_no_trace_and_needs_no_network(tmp_path):
    path = onnx_network(tmp_path / "made.onnx")
    fresh = fs.enroll(TRAIN[:9], network=path)
    grown = fs.enroll(TRAIN[3:], network=path).enroll(TRAIN[:3])
    path.unlink()
    assert file_bytes(grown.forget("S4")) == file_bytes(fresh)


def test_a_network_cannot_be_added_later(tmp_path):
    with pytest.raises(fs.FacespaceError, match="new model file"):
        fs.enroll(TRAIN[:4]).with_network(onnx_network(tmp_path / "made.onnx"))


def test_evaluate_takes_a_network_for_the_default_method_only(tmp_path):
    path = onnx_network(tmp_path / "made.onnx")
    result = fs.evaluate(TRAIN, network=path)
    assert (result.correct, result.to_dict()["network"]) == (12, str(path))
    assert "made.onnx" in result.summary()[1]
    for options in ({"method": "eigen"}, {"neighbors": 3}):
        with pytest.raises(fs.FacespaceError, match="does not take"):
            fs.evaluate(TRAIN, network=path, **options)


def test_news_photos_are_named_with_and_without_a_network(data):
    faces = fs.load(data / "lfw", color=True)
    (train, test), strangers = faces[:60].split("first:5"), faces[60:]
    for network, least in ((None, 20), (dlib_network(), 42)):
        model = fs.enroll(train, network=network)
        answers = [model.identify(face).label for face in (*test, *strangers)]
        assert np.equal(answers[:45], test.labels).sum() >= least
        assert sum(map(bool, answers[45:])) <= (network is None)
