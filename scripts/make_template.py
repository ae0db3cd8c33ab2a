"""Make the alignment template, from the sample and its mirror images, and its triangles.

python scripts/make_template.py
"""

from pathlib import Path

import numpy as np

import facespace as fs
from facespace.arrays import Pixels, Points
from facespace.imaging.mesh import build_hull_mesh
from facespace.imaging.similarity import apply, fit_similarity, procrustes_mean
from facespace.landmarks.detection.face_mesh import ASPECT, KEPT, eye_centers
from facespace.landmarks.detection.search import find_face
from facespace.recognition.crops import TRIANGLES_FILE

TARGET = Path(__file__).parents[1] / "src/facespace/landmarks/detection/template.npy"
# Where the mesh begins and ends in the frame, which leaves hair above it and neck below.
FOREHEAD, CHIN = 0.26, 0.90


def template(images: Pixels) -> Points:
    found = (find_face(view) for image in images for view in (image, image[:, ::-1]))
    mean = procrustes_mean(np.stack([face.points for face in found if face]))
    level = apply(fit_similarity(eye_centers(mean), np.array([[-1.0, 0], [1, 0]])), mean)
    level *= (CHIN - FOREHEAD) / np.ptp(level[:, 1])
    middle = (level[:, 0].min() + level[:, 0].max()) / 2
    return (level + np.array([ASPECT / 2 - middle, FOREHEAD - level[:, 1].min()])).round(5)


if __name__ == "__main__":
    points = template(fs.sample().images)
    np.save(TARGET, points)
    np.save(TRIANGLES_FILE, build_hull_mesh(points[KEPT], (1, 1)).triangles.astype(np.uint8))
