"""Learning and checking landmarks.

dlib's `shape_predictor` learns from the same photos, cut and turned by the face mesh as facespace
does, and from their mirror images where the scheme has twins. It runs under the Python named by
FACESPACE_BENCH_DLIB. Its time is that of training alone; facespace's includes reading the photos,
finding the faces and cross-validation. Times are of the CPU. Errors are mean distances per point,
in percent of the distance between the pupils.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import facespace as fs
from benchmarks.harness import Row, data, duration, race
from facespace.arrays import Floats, Points
from facespace.imaging.similarity import apply
from facespace.landmarks.detection.face_mesh import KEPT, eye_centers
from facespace.landmarks.detection.search import find_face
from facespace.landmarks.finder.mesh_start import frame_faces
from facespace.landmarks.finder.model import HEAD_FILE, crop_of
from facespace.landmarks.review import review_shapes
from facespace.landmarks.scheme import scheme_of
from facespace.parallel import serial_blas

_DLIB = """
import sys, time, dlib, numpy as np
given = np.load(sys.argv[1])
box = dlib.rectangle(*given["box"].tolist())
shapes = np.rint(given["shapes"]).astype(int).tolist()
marks = [[dlib.full_object_detection(box, [dlib.point(*p) for p in shape])] for shape in shapes]
options = dlib.shape_predictor_training_options()
options.num_threads = 0
start = time.process_time()
predictor = dlib.train_shape_predictor(list(given["train"]), marks, options)
elapsed = time.process_time() - start
found = [[(p.x, p.y) for p in predictor(crop, box).parts()] for crop in given["test"]]
np.savez(sys.argv[2], found=found, seconds=elapsed)
"""


def run() -> Iterator[Row]:
    london = fs.open_photos(data("london/neutral_front"))
    ucla = fs.open_photos(
        data("ucla_cs276a/face"), landmarks=data("ucla_cs276a/landmark_87"), skip_bad=True
    )
    yield from _bundled(london)
    yield _review(london)
    fifth, last = np.arange(len(london)) % 5 == 0, np.arange(len(ucla)) >= 150
    # dlib takes most of the time, so its two trainings run beside ours.
    with ThreadPoolExecutor() as pool:
        races = [
            _learning("London's 189 points, every fifth photo", london, fifth, 2.8, pool),
            _learning("UCLA's 87 points, first:150", ucla, last, None, pool),
        ]
        for finish in races:
            yield from finish()


def _bundled(london: fs.PhotoSet) -> Iterator[Row]:
    pixels, head = london[0].read(), fs.LandmarkModel.head()
    mesh = find_face(pixels).points[KEPT]
    # The target is for one core, and the waiting threads of OpenCV and BLAS would count as work.
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    with serial_blas:
        times = timeit.repeat(lambda: head.place(pixels, mesh), timer=time.process_time, number=10)
    cv2.setNumThreads(threads)
    added = float(np.median(times)) / 10
    work = "The head finder, beyond the mesh, on a 1350x1350 photo"
    yield Row(work, duration(added), target="15 ms", met=added <= 0.015)
    size = HEAD_FILE.stat().st_size / 1e6
    yield Row("The head finder's file", f"{size:.2f} MB", target="2 MB", met=size < 2)


def _review(london: fs.PhotoSet) -> Row:
    """In each round, a fifth of the files get a moved point and a fifth get two points swapped."""
    rng, good = np.random.default_rng(1), _shapes(london)
    count, called = len(good) // 5, []
    for _ in range(10):
        shapes = rng.permutation(good)
        for shape in shapes[:count]:
            turn, far = rng.uniform(0, 2 * np.pi), np.linalg.norm(shape[0] - shape[1]) / 4
            shape[rng.integers(189)] += far * np.array([np.cos(turn), np.sin(turn)])
        for shape in shapes[count : 2 * count]:
            pair = rng.choice(189, 2, replace=False)
            shape[pair] = shape[pair[::-1]]
        called.append([doubt.doubtful for doubt in review_shapes(shapes)])
    moved, swapped, rest = (
        part.mean() for part in np.split(np.array(called), [count, 2 * count], 1)
    )
    return Row(
        "Doubtful London files: a point moved by 1/4 of the pupil distance; two swapped; good",
        f"{moved:.1%}; {swapped:.1%}; {rest:.1%}",
        target="90%; 90%; at most 5%",
        met=bool(min(moved, swapped) >= 0.9 and rest <= 0.05),
    )


def _learning(
    work: str, photos: fs.PhotoSet, held: Floats, most: float | None, pool: ThreadPoolExecutor
) -> Callable[[], Iterator[Row]]:
    """Start dlib and run facespace. The result waits for dlib, and gives the rows."""
    shapes, images = _shapes(photos), [photo.read() for photo in photos]
    meshes = np.array([find_face(image).points for image in images])
    waiting = _dlib(images, meshes[:, KEPT], shapes, held, pool)
    start = time.process_time()
    model = fs.landmark_model(photos.subset(np.flatnonzero(~held)))
    elapsed = time.process_time() - start
    pupils = shapes[:, :2] if len(model.scheme) == 189 else eye_centers(meshes)
    units = np.linalg.norm(pupils[:, 0] - pupils[:, 1], axis=1)[held]

    def error(misses: Points) -> float:
        return float(100 * (np.linalg.norm(misses, axis=2).mean(axis=1) / units).mean())

    found = [model.place(images[at], meshes[at, KEPT]).points for at in np.flatnonzero(held)]
    ours = error(found - shapes[held])

    def rows() -> Iterator[Row]:
        peer = waiting and waiting.result()
        yield Row(
            f"{work}: error",
            f"{ours:.2f}%",
            f"dlib {error(peer[0]):.2f}%" if peer else "dlib is not installed",
            f"{most}%" if most else "",
            ours <= most if most else None,
        )
        if peer:
            yield race(f"{work}: training", elapsed, {"dlib": peer[1]}, 5 if most else 2)

    return rows


def _dlib(
    images: list[Floats], meshes: Points, shapes: Points, held: Floats, pool: ThreadPoolExecutor
) -> Future[tuple[Points, float]] | None:
    """How dlib misses the held-out points, in their photos' pixels, and its time to train."""
    python = os.environ.get("FACESPACE_BENCH_DLIB", sys.executable)
    if subprocess.run([python, "-c", "import dlib"], capture_output=True).returncode:
        return None
    matrices, size = frame_faces(meshes, shapes)
    crops = np.array([crop_of(*pair, size, False) for pair in zip(images, matrices, strict=True)])
    truth = np.array(list(map(apply, matrices, shapes)))
    train, marks = crops[~held], truth[~held]
    if (twins := scheme_of(truth).listed_twins) is not None:
        train = np.concatenate([train, train[..., ::-1]])
        marks = np.concatenate([marks, marks[:, twins] * (-1, 1) + (size[0] - 1, 0)])
    mean = truth.mean(axis=0)
    box = np.r_[mean.min(axis=0), mean.max(axis=0)].astype(int)

    def train_and_test() -> tuple[Points, float]:
        with tempfile.TemporaryDirectory() as folder:
            given, result = Path(folder, "given.npz"), Path(folder, "result.npz")
            np.savez(given, train=train, shapes=marks, test=crops[held], box=box)
            subprocess.run([python, "-c", _DLIB, given, result], check=True)
            with np.load(result) as outcome:
                zooms = np.hypot(*matrices[held, 0, :2].T)[:, None, None]
                return (outcome["found"] - truth[held]) / zooms, float(outcome["seconds"])

    return pool.submit(train_and_test)


def _shapes(photos: fs.PhotoSet) -> Points:
    return np.array([photo.landmarks.points for photo in photos])
