import numpy as np
import pytest
from pictures import sample, write
from scipy.spatial.distance import cdist

import facespace as fs
from facespace.models.face_index import FaceIndex


@pytest.mark.parametrize("fit", [fs.eigenfaces, fs.fisherfaces])
def test_every_kind_of_query_finds_the_nearest_scores(fit, tmp_path):
    train, test = sample()[:40].split("first:8")
    model = fit(train, components=3)
    index, distances = FaceIndex(model, train), cdist(model.project(test), model.project(train))
    for face, row in zip(test, distances, strict=True):
        image = face.images[0]
        for query in image, image.astype(float), face, write(tmp_path / "who.png", image):
            name, label, distance = index.nearest(query)
            assert (name, label) == (train.names[row.argmin()], train.labels[row.argmin()])
            assert distance == pytest.approx(row.min(), rel=1e-3)


def test_a_query_is_one_face_of_the_right_shape():
    faces = sample()[:5]
    index = FaceIndex(fs.eigenfaces(faces), faces)
    with pytest.raises(fs.FacespaceError, match="one face, not 5"):
        index.nearest(faces)
    with pytest.raises(fs.FacespaceError, match="height, width"):
        index.nearest(np.ascontiguousarray(faces.images[0].T))
