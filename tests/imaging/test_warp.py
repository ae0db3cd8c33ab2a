from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import ConvexHull, Delaunay

from facespace.errors import FacespaceError
from facespace.imaging.mesh import Mesh, build_hull_mesh, build_mesh, signed_areas
from facespace.imaging.similarity import procrustes_mean
from facespace.imaging.warp import Warper, warp

SIZE = (83, 61)
seeds = st.integers(0, 10_000)
# OpenCV 4 rounds each position to 1/32 of a pixel.
MISPLACED = 1 / 64 if cv2.__version__.startswith("4.") else 0


def scattered(rng, count=25):
    return rng.uniform((12, 10), (70, 50), (count, 2))


def lattice(rng, jitter):
    return np.mgrid[15:70:13, 12:52:12].reshape(2, -1).T + rng.uniform(-jitter, jitter, (20, 2))


def noise(rng, *channels, dtype=np.uint8):
    return rng.uniform(0, 255, (*SIZE[::-1], *channels)).astype(dtype)


def plain_map(mesh, source, target):
    """Source (x, y) by searching each triangle for its pixels; NaN outside the mesh."""
    width, height = mesh.size
    pixels = np.dstack(
        [*np.meshgrid(np.arange(width), np.arange(height)), np.ones((height, width))]
    )
    found = np.full((height, width, 2), np.nan)
    origins, vertices = mesh.vertices(source), mesh.vertices(target)
    for triangle in mesh.triangles:
        weights = pixels @ np.linalg.inv(np.column_stack([vertices[triangle], np.ones(3)]))
        inside = (weights >= -1e-9).all(axis=2)
        found[inside] = weights[inside] @ origins[triangle]
    return found


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("way", ["to_mean", "from_mean", "between"])
@pytest.mark.parametrize("follow", [False, True])
def test_agrees_with_a_plain_search_and_scipy_sampling(dtype, channels, way, follow):
    rng = np.random.default_rng(0)
    mesh = build_mesh(lattice(rng, 1), SIZE, follow=follow)
    assert mesh.pinned != follow
    image, first, second = noise(rng, *channels, dtype=dtype), lattice(rng, 1), lattice(rng, 1) + 2
    shapes, source, target = {
        "to_mean": ([first], first, mesh.mean_shape),
        "from_mean": ([first], mesh.mean_shape, first),
        "between": ([first, second], first, second),
    }[way]
    assert mesh.folded_share(target) == 0
    warped = getattr(Warper(mesh), way)(image, *shapes)
    found = plain_map(mesh, source, target)
    inside = np.isfinite(found[..., 0])
    planes = np.moveaxis(np.atleast_3d(image).astype(float), 2, 0)
    expected = [map_coordinates(p, found[inside].T[::-1], order=1, mode="nearest") for p in planes]
    assert warped.dtype == dtype and warped.shape == image.shape and inside.mean() > 0.9
    error = abs(np.atleast_3d(warped)[inside].T - np.array(expected)).max()
    assert error < (0.52 if dtype == np.uint8 else 0.02) + 2 * 255 * MISPLACED


@given(seeds, st.sampled_from([np.uint8, np.uint16, np.float32, np.float64]))
def test_identity_is_exact(seed, dtype):
    rng = np.random.default_rng(seed)
    image, points = noise(rng, 3, dtype=dtype), scattered(rng)
    warped = warp(image, points, points)
    assert np.array_equal(warped, image) and not np.shares_memory(warped, image)


@given(seeds, st.sampled_from([1, 10, 1e3, 1e7]), st.booleans())
def test_flat_stays_flat_under_any_warp(seed, spread, rounded):
    rng = np.random.default_rng(seed)
    source = scattered(rng)
    target = source + rng.normal(0, spread, source.shape)
    target = target.round() if rounded else target
    assert (warp(np.full(SIZE[::-1], 201, np.uint8), source, target) == 201).all()
    assert np.allclose(warp(np.full((*SIZE[::-1], 3), 77.3), source, target), 77.3, atol=1e-4)


@given(seeds, st.integers(-30, 30), st.integers(-20, 20))
def test_a_shift_moves_the_whole_image_and_replicates_the_edge(seed, right, down):
    rng = np.random.default_rng(seed)
    image, points = noise(rng), scattered(rng)
    padded = np.pad(image, 30, mode="edge")
    expected = padded[30 - down :, 30 - right :][: SIZE[1], : SIZE[0]]
    assert np.array_equal(warp(image, points, np.add(points, (right, down))), expected)


def test_bands_of_a_large_image_join_up():
    rng = np.random.default_rng(0)
    source, target = lattice(rng, 2) * 11, lattice(rng, 2) * 11
    ramps = np.indices((651, 940), np.float32)[::-1]
    warper = Warper(build_mesh(source, (940, 651)))
    expected = warper.coordinates(source, target).clip(0, [[[939]], [[650]]])
    assert np.allclose(
        [warper.between(r, source, target) for r in ramps], expected, atol=1e-3 + MISPLACED
    )


def test_quarter_turns_and_mirrors():
    rng = np.random.default_rng(0)
    image, points = noise(rng)[:, :61], rng.uniform(5, 55, (20, 2))
    x, y = points.T
    assert np.array_equal(warp(image, points, np.column_stack([60 - x, y])), image[:, ::-1])
    assert np.array_equal(warp(image, points, np.column_stack([y, 60 - x])), np.rot90(image))
    assert np.array_equal(warp(image, points, 60 - points), image[::-1, ::-1])


@given(seeds, st.sampled_from([1, 2, 5]))
def test_each_landmark_carries_its_pixel(seed, jitter):
    rng = np.random.default_rng(seed)
    image, source, target = noise(rng), lattice(rng, jitter).round(), lattice(rng, jitter).round()
    before, after = (tuple(points.astype(int).T[::-1]) for points in (source, target))
    assert np.array_equal(warp(image, source, target)[after], image[before])


def test_shapes_whose_diagonals_differ_share_one_mesh():
    wide = np.array([[10.0, 30], [41, 12], [72, 30], [41, 48]])
    tall = np.array([[24.0, 30], [41, 4], [58, 30], [41, 56]])
    ramp = np.add.outer(np.arange(SIZE[1]) * 2.0, np.arange(SIZE[0])) + 1
    there = warp(ramp, wide, tall)
    assert there.min() >= 1
    assert np.allclose(
        warp(there, tall, wide)[22:39, 30:53], ramp[22:39, 30:53], atol=0.01 + 6 * MISPLACED
    )


@given(seeds)
def test_coincident_and_collinear_points_leave_no_stray_pixel(seed):
    """An affine map of the plane must come out whole, however flat the triangles that carry it."""
    rng = np.random.default_rng(seed)
    mean = lattice(rng, 1)
    target = lattice(rng, 0)
    target[5], target[10] = target[6], (target[9] + target[15]) / 2
    mesh = build_mesh(mean, SIZE)
    x, y = Warper(mesh).coordinates(target * (1.1, 0.9) + 3, target)
    columns, rows = np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1]))
    inner = np.s_[24:37, 28:55]
    assert np.allclose(x[inner], columns[inner] * 1.1 + 3, atol=1e-3)
    assert np.allclose(y[inner], rows[inner] * 0.9 + 3, atol=1e-3)


def test_a_mesh_of_coincident_or_collinear_points_keeps_its_indices():
    line = np.column_stack([[10.0, 20, 20, 50, 70], [10, 15, 15, 30, 40]])
    mesh = build_mesh(line, SIZE)
    assert np.array_equal(mesh.mean_shape, line)
    assert signed_areas(mesh.vertices(line), mesh.triangles).min() > 0
    image = noise(np.random.default_rng(0))
    assert np.array_equal(warp(image, line, line + 1)[1:, 1:], image[:-1, :-1])


@given(seeds, st.sampled_from([build_mesh, build_hull_mesh]), st.sampled_from([1, 10, 30]))
def test_triangles_tile_the_border_exactly(seed, build, grain):
    points = np.vstack([(scattered(np.random.default_rng(seed)) / grain).round() * grain, (0, 0)])
    mesh = build(points, SIZE)
    areas = signed_areas(mesh.vertices(points), mesh.triangles)
    assert areas.min() > 1e-6 and np.isclose(areas.sum(), ConvexHull(mesh.border).volume)
    assert (mesh.edges[1] == 0).sum() == len(mesh.border)


def test_the_mesh_is_delaunay():
    mesh = build_mesh(scattered(np.random.default_rng(0)), SIZE)
    expected = Delaunay(mesh.vertices(mesh.mean_shape)).simplices
    assert set(map(frozenset, mesh.triangles)) == set(map(frozenset, expected))


def test_a_point_outside_the_image_is_not_clamped():
    ramp = np.tile(np.arange(SIZE[0], dtype=float), (SIZE[1], 1))
    source = np.array([[0.0, -40], [0, 100], [80, -40], [80, 100], [40, 30]])
    assert np.allclose(warp(ramp, source, source * (2, 1))[30], ramp[30] / 2, atol=1e-3)


def test_a_fold_is_squeezed_not_torn():
    """At a tear, neighbors stay far apart in the source however fine the pixels."""
    mean = lattice(np.random.default_rng(1), 1)
    folded = mean.copy()
    folded[9] += (21, 5)

    def largest_step(zoom):
        mesh = build_mesh(mean * zoom, (SIZE[0] * zoom, SIZE[1] * zoom))
        assert mesh.folded_share(folded * zoom) > 0.02
        found = Warper(mesh).coordinates(mean * zoom, folded * zoom) / zoom
        return max(abs(np.diff(found, axis=axis)).max() for axis in (1, 2))

    assert largest_step(16) < largest_step(2) / 6


def test_missing_points_are_left_out_and_inputs_untouched():
    rng = np.random.default_rng(0)
    image, source, target = noise(rng), lattice(rng, 2), lattice(rng, 2)
    source[4] = np.nan
    for array in (image, source, target):
        array.flags.writeable = False
    expected = warp(image, np.delete(source, 4, 0), np.delete(target, 4, 0))
    assert np.array_equal(warp(image, source, target), expected)


def test_threads_and_a_stored_mesh_give_the_same_pixels():
    rng = np.random.default_rng(0)
    mesh, image = build_mesh(scattered(rng), SIZE), noise(rng, 3)
    shapes = mesh.mean_shape + rng.normal(0, 2, (12, 25, 2))
    again = Warper(Mesh.from_arrays(mesh.to_arrays("mesh."), "mesh."))
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda points: again.to_mean(image, points), shapes))
    assert np.array_equal(threaded, [Warper(mesh).to_mean(image, points) for points in shapes])


@pytest.mark.parametrize(
    ("image", "source", "target", "words"),
    [
        (np.zeros((9, 9)), np.eye(2), np.ones((3, 2)), "same order"),
        (np.zeros((9, 9)), np.ones((3, 2)), np.ones((3, 2)), "two distinct"),
        (np.zeros((9, 9)), np.full((2, 2), np.nan), np.eye(2), "two distinct"),
        (np.zeros(9), np.eye(2), np.eye(2), "not an image"),
        (np.zeros((3, 9, 9)), np.eye(2), np.eye(2), "not an image"),
        (np.zeros((1, 40_000)), np.eye(2), np.eye(2), "too large"),
    ],
)
def test_bad_input_is_explained(image, source, target, words):
    with pytest.raises(FacespaceError, match=words):
        warp(image, source, target)


def test_london_shapes_go_to_the_mean_and_back(data):
    files = sorted((data / "london/neutral_front").glob("*.tem"))
    shapes = np.array([np.loadtxt(file, skiprows=1, max_rows=189) for file in files]) / 4
    warper = Warper(build_mesh(procrustes_mean(shapes), (338, 338)))
    image = gaussian_filter(np.random.default_rng(0).normal(128, 900, (338, 338)), 6)
    for points in shapes:
        back = warper.from_mean(warper.to_mean(image, points), points)
        assert abs(back - image)[90:260, 110:230].mean() < 0.5
