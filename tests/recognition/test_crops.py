import numpy as np

from facespace.imaging.mesh import build_hull_mesh
from facespace.landmarks.detection.face_mesh import KEPT, TEMPLATE
from facespace.recognition.crops import TRIANGLES_FILE


def test_the_stored_triangles_are_those_of_the_template_at_any_size():
    found = build_hull_mesh(200 * TEMPLATE[KEPT] - 30, (90, 110)).triangles
    stored = np.load(TRIANGLES_FILE)
    assert set(map(frozenset, stored.tolist())) == set(map(frozenset, found.tolist()))
