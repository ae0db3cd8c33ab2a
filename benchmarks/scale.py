"""Large sets.

100 eigenfaces of 128x128 faces, fitted by `facespace fit` from start to exit. Memory is what the
process allocated, without the files that it mapped. `IncrementalPCA` takes the same time for each
batch, so it is timed on a few batches of each size and type, and the quickest is scaled up. Each
Dask worker has one thread, and the time includes reading the JPEGs.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import facespace as fs
from benchmarks.crowd import crowd
from benchmarks.harness import FACESPACE, Row, Usage, duration, process, race

FACES = 100_000
SIDE = 128
COMPONENTS = 100
FOLDERS = 10


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_faces(folder)
        peer = incremental_pca(np.load(folder / "tenth.npy").reshape(-1, SIDE**2))
        sources = {
            "a .npy file": (folder / "all.npy", folder / "tenth.npy"),
            "JPEGs": (folder / "photos", folder / "photos" / "0"),
        }
        for kind, (whole, tenth) in sources.items():
            large, small = fit(whole, folder), fit(tenth, folder)
            yield race(f"{FACES:,} faces from {kind}", large.seconds, peer, 5)
            memory = large.allocated_mb
            yield Row("Its memory", f"{memory:.0f} MB", "", "under 1,500 MB", memory < 1500)
            growth = large.seconds / small.seconds
            took = f"{growth:.1f} times {duration(small.seconds)}"
            yield Row("Its time over that of a tenth", took, "", "at most 12", growth <= 12)
        yield exactness(folder / "tenth.npy", folder)
        yield two_workers(folder / "photos" / "0")
        yield from other_commands(folder)


def write_faces(folder: Path) -> None:
    faces = np.lib.format.open_memmap(folder / "all.npy", "w+", np.uint8, (FACES, SIDE, SIDE))
    for part in range(FOLDERS):
        (folder / "photos" / str(part)).mkdir(parents=True)
    for index, face in enumerate(crowd(FACES, SIDE, SIDE)):
        faces[index] = face
        Image.fromarray(face).save(folder / f"photos/{index * FOLDERS // FACES}/{index}.jpg")
    faces.flush()
    np.save(folder / "tenth.npy", faces[: FACES // FOLDERS])


def fit(data: Path, folder: Path) -> Usage:
    options = ["--components", COMPONENTS, "--json", "--overwrite"]
    return process([FACESPACE, "fit", data, "-o", folder / "model.facespace", *options])


def other_commands(folder: Path) -> Iterator[Row]:
    """On the JPEGs, whose folders serve as labels."""
    photos, model = folder / "photos", folder / "model.facespace"
    some = [photos / str(part) for part in range(3)]
    commands = {
        "`project`": ["project", model, photos, "-o", folder / "scores.csv"],
        "`fit --method fisher`": ["fit", photos, "--method", "fisher", "-o", folder / "fisher"],
        "`evaluate` on 50 eigenfaces, `last:20%`": [
            "evaluate",
            photos,
            "--components",
            50,
            "--split",
            "last:20%",
        ],
        "`report`": ["report", photos, "-o", folder / "report"],
        f"`fit --method appearance` on {len(some) * FACES // FOLDERS:,}, finding landmarks": [
            "fit",
            *some,
            "--method",
            "appearance",
            "-o",
            folder / "appearance",
        ],
    }
    for work, words in commands.items():
        usage = process([FACESPACE, *words])
        yield Row(work, f"{duration(usage.seconds)}, {usage.allocated_mb:.0f} MB")


def incremental_pca(rows: np.ndarray) -> dict[str, float]:
    from sklearn.decomposition import IncrementalPCA

    times = {}
    for dtype in ("uint8", "float32"):
        for size in (100, 200, 400):
            peer = IncrementalPCA(COMPONENTS).partial_fit(rows[:size].astype(dtype))
            start = time.perf_counter()
            for batch in np.split(rows[size : size + 800].astype(dtype), 800 // size):
                peer.partial_fit(batch)
            name = f"IncrementalPCA, batches of {size} as {dtype}, scaled up from 800 faces:"
            times[name] = (time.perf_counter() - start) * FACES / 800
    quickest = min(times, key=times.__getitem__)
    return {quickest: times[quickest]}


def exactness(path: Path, folder: Path) -> Row:
    """Against ARPACK on the float64 rows."""
    from scipy.sparse.linalg import eigsh

    rows = np.load(path).reshape(-1, SIDE**2).astype(np.float64)
    rows -= rows.mean(axis=0)
    truth = eigsh(rows @ rows.T, COMPONENTS, return_eigenvectors=False) / (len(rows) - 1)
    variances = json.loads(fit(path, folder).output)["variances"]
    error = float(np.abs(variances / np.sort(truth)[::-1] - 1).max())
    work = f"Worst variance of {len(rows):,} faces, against ARPACK in float64"
    return Row(work, f"{error:.0e}", "", "1e-4", error <= 1e-4)


def two_workers(photos: Path) -> Row:
    from distributed import Client, LocalCluster

    times = []
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            start = time.perf_counter()
            fs.eigenfaces(fs.load(photos, client=client), components=COMPONENTS)
            times.append(time.perf_counter() - start)
    one, two = times
    work = f"{FACES // FOLDERS:,} JPEGs on two Dask workers"
    return Row(work, f"{duration(two)} ({one / two:.1f}x)", f"one worker {duration(one)}")
