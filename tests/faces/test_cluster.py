"""A real scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from pictures import face_folder, noise, sample, snapshot, write
from PIL import Image
from spectra import assert_exact

import facespace as fs
from facespace.linear import pca

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        details = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", details)
        deadline = time.monotonic() + 120
        while not (details.exists() and details.read_text().rstrip().endswith("}")):
            assert self.scheduler.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(details.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def _start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)

    def fill(self):
        while len(self.workers) < 2:
            options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
            self.workers.append(self._start("worker", self.address, *options))
        self.client.wait_for_workers(2, 120)

    def kill_worker(self):
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def close(self):
        self.client.close()
        while self.workers:
            self.kill_worker()
        self.scheduler.kill()
        self.scheduler.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(running):
    running.fill()
    return running


@pytest.fixture(scope="module")
def small():
    return sample().images[:, ::5, ::5]


def assert_same(model, local):
    np.testing.assert_allclose(model.variances, local.variances, rtol=1e-4)
    np.testing.assert_allclose(model.basis, local.basis, atol=1e-4 * np.abs(local.basis).max())
    np.testing.assert_allclose(model.mean, local.mean, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
@pytest.mark.parametrize("count", [60, 400], ids=["gram", "scatter"])
def test_a_dask_array_needs_no_cluster(small, count, dtype):
    images = small[:count, :16, :16].astype(dtype)
    lazy = da.from_array(images, chunks=(25, 9, 16))
    model = fs.eigenfaces(lazy, components=10)
    assert_same(model, fs.eigenfaces(images, components=10))
    np.testing.assert_allclose(model.project(lazy), model.project(images), atol=1e-3)
    labels = sample().labels[:count]
    assert_same(fs.fisherfaces(lazy, labels), fs.fisherfaces(images, labels))
    assert_same(fs.random_projection(lazy), fs.random_projection(images))


@pytest.mark.parametrize("first", ["pass", "sys.modules['distributed'] = None"])
def test_a_dask_array_works_without_the_distributed_package(first):
    script = (
        f"import sys; {first}; import dask.array as da, facespace as fs\n"
        "assert fs.eigenfaces(da.eye(9, chunks=4)).components == 8"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_dask_array_of_unknown_length_is_refused():
    lazy = da.ones((9, 4))
    with pytest.raises(fs.FacespaceError, match="compute_chunk_sizes"):
        fs.eigenfaces(lazy[lazy[:, 0] > 0])


def test_products_run_on_both_workers(cluster, small):
    with cluster.client.as_current(), distributed.get_task_stream(cluster.client) as stream:
        model = fs.eigenfaces(da.from_array(small, chunks=(25, -1, -1)), components=10)
    assert_same(model, fs.eigenfaces(small, components=10))
    assert len({task["worker"] for task in stream.data if "apply" in str(task["key"])}) == 2


def test_workers_read_and_align(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(6):
        photo = snapshot(sample().images[7 * number], degrees=3 * number)
        write(tmp_path / "photos" / f"p{number % 2}" / f"{number}.png", photo)
    write(tmp_path / "photos" / "p0" / "wall.png", np.full((300, 400), 90, np.uint8))
    Path("photos/p1/empty.png").touch()
    local = fs.load("photos", size=(40, 48), skip_bad=True)
    remote = fs.load("photos", size=(40, 48), skip_bad=True, client=cluster.client)
    assert remote.preparation.aligned
    assert remote.names == local.names
    assert [name for name, _ in remote.skipped] == ["p1/empty.png", "p0/wall.png"]
    assert np.abs(remote.images.astype(int) - local.images).max() <= 1
    np.testing.assert_allclose(remote.landmarks, local.landmarks, atol=1e-2)
    with pytest.raises(fs.FacespaceError, match=r"empty\.png.*skip_bad"):
        fs.load("photos", client=cluster.client)


def test_notes_from_workers_reach_the_user(cluster, tmp_path, caplog):
    face_folder(tmp_path, people=2, each=2)
    write(tmp_path / "s1" / "dark.png", np.zeros((112, 92), np.uint8))
    assert len(fs.load(tmp_path, align="always", client=cluster.client)) == 5
    assert caplog.text.count("No face was found in s1/dark.png") == 1


def test_a_deep_image_makes_the_whole_set_float(cluster, tmp_path):
    for number in range(9):
        write(tmp_path / f"{number}.png", noise(number))
    Image.fromarray(noise(9).astype(np.uint16) * 200).save(tmp_path / "9.png")
    remote = fs.load(tmp_path, client=cluster.client)
    assert remote.images.dtype == np.float32
    assert np.array_equal(remote.images, fs.load(tmp_path).images)


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_workers_read_arrays(cluster, small, tmp_path, suffix):
    path = tmp_path / f"faces{suffix}"
    if suffix == ".npy":
        np.save(path, small[:40] / 255)
    else:
        pytest.importorskip("scipy.io").savemat(path, {"faces": small[:40].transpose(1, 2, 0)})
    assert np.array_equal(fs.load(path, client=cluster.client).images, fs.load(path).images)


def test_commands_take_a_scheduler(cluster, cli, tmp_path):
    folder = face_folder(tmp_path / "faces")
    remote = ["--scheduler", cluster.address]
    fit = [
        "fit",
        folder,
        "-o",
        tmp_path / "m.facespace",
        "--split",
        "first:3",
        "--json",
        "--overwrite",
    ]
    assert cli(*fit, *remote).json["variances"] == pytest.approx(cli(*fit).json["variances"])
    evaluate = ["evaluate", folder, "--method", "eigen", "--components", 2, "--json"]
    assert cli(*evaluate, *remote).json["correct"] == cli(*evaluate).json["correct"]


@pytest.mark.parametrize("moment", [("Reading photos", 1), ("Refining the axes, pass 2", 0)])
def test_a_killed_worker_changes_nothing(cluster, small, tmp_path, monkeypatch, moment):
    monkeypatch.setattr(pca, "DIRECT_SIDE", 0)
    images = np.vstack([small, small[:, :, ::-1], np.roll(small, 1, axis=1)])[:1111]
    np.save(tmp_path / "faces.npy", images)

    def sabotage(task, done, _total):
        if (task, done) == moment:
            cluster.kill_worker()

    with fs.on_progress(sabotage):
        model = fs.eigenfaces(fs.load(tmp_path / "faces.npy", client=cluster.client), components=9)
    assert len(cluster.workers) == 1
    assert_same(model, fs.eigenfaces(images, components=9))
    assert_exact(model.subspace, images.reshape(len(images), -1))


def test_trouble_with_the_cluster_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("facespace.faces.cluster.CONNECT_SECONDS", 0.3)
    monkeypatch.setattr("facespace.faces.cluster.WORKER_SECONDS", 0.2)
    write(tmp_path / "1.png", noise())
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        closed = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        for address in (closed, "nonsense://127.0.0.1"):
            run = cli("info", tmp_path, "--scheduler", address)
            assert run.code == 2
            assert "No Dask scheduler answers" in run.err
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as idle,
        distributed.Client(idle, set_as_default=False) as client,
        pytest.raises(fs.FacespaceError, match="no workers"),
    ):
        fs.load(tmp_path, client=client)


def test_a_closed_client_is_named(cluster, small, tmp_path):
    np.save(tmp_path / "faces.npy", small[:20])
    with distributed.Client(cluster.address, set_as_default=False) as client:
        faces = fs.load(tmp_path / "faces.npy", client=client)
    with pytest.raises(fs.FacespaceError, match="connection to the Dask scheduler was lost"):
        fs.eigenfaces(faces)
