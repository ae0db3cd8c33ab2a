import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes
from scipy.ndimage import center_of_mass

from facespace.errors import FacespaceError
from facespace.imaging import similarity
from facespace.imaging.drawing import draw_points
from facespace.imaging.resample import warp_affine
from facespace.landmarks.masks import face_mask
from facespace.landmarks.missing import fill_missing

SHAPE = np.random.default_rng(0).normal(100, 30, (20, 2))


def pose(angle=0.0, scale=1.0, x=0.0, y=0.0):
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, x], [sin, cos, y]])


@given(st.floats(-3.1, 3.1), st.floats(0.1, 10), st.floats(-500, 500))
def test_a_planted_similarity_is_found_despite_missing_points(angle, scale, shift):
    planted = pose(angle, scale, shift, 7)
    source, target = SHAPE.copy(), similarity.apply(planted, SHAPE)
    source[2], target[5, 0] = np.nan, np.nan
    found = similarity.fit_similarity(source, target)
    assert np.allclose(found, planted)
    assert np.allclose(similarity.compose(similarity.invert(found), planted), np.eye(2, 3))


def test_rotation_and_scale_agree_with_scipy():
    target = similarity.apply(pose(0.7, 2), SHAPE) + np.random.default_rng(1).normal(0, 9, (20, 2))
    centered = SHAPE - SHAPE.mean(axis=0)
    rotation, trace = orthogonal_procrustes(centered, target - target.mean(axis=0))
    expected = rotation.T * trace / (centered**2).sum()
    assert np.allclose(similarity.fit_similarity(SHAPE, target)[:, :2], expected)


def test_the_procrustes_mean_has_the_average_pose_and_does_not_shrink():
    centered = SHAPE - SHAPE.mean(axis=0)
    poses = [pose(-0.8, 1, 10, 0), pose(0.2, 2, 20, 30), pose(1.2, 3, 60, 0)]
    shapes = np.array([similarity.apply(each, centered) for each in poses] + [SHAPE * np.nan])
    shapes[0, 3] = np.nan
    expected = similarity.apply(pose(0.2, 2, 30, 10), centered)
    assert np.allclose(similarity.procrustes_mean(shapes), expected)


@pytest.mark.parametrize("scale", [0.13, 0.5, 0.9, 2.5])
def test_resampling_puts_each_pixel_where_the_matrix_says(scale):
    ramp = np.add.outer(np.arange(300.0) * 2, np.arange(400.0)).astype(np.float32)
    matrix = pose(0.2, scale)
    matrix[:, 2] = (8, 6) - matrix[:, :2] @ (200, 150)
    grid = np.dstack(np.meshgrid(np.arange(16), np.arange(12)))
    expected = similarity.apply(similarity.invert(matrix), grid) @ (1, 2)
    assert np.allclose(warp_affine(ramp, matrix, (16, 12)), expected, atol=max(0.2, 3 / 64 / scale))


def test_shrinking_does_not_alias_and_the_edge_is_replicated():
    stripes = np.tile(np.array([0, 255], np.uint8), (400, 200))
    small = warp_affine(stripes, pose(scale=0.11, x=10), (60, 44))
    assert small.dtype == np.uint8 and abs(small.astype(int) - 128).max() < 20


@pytest.mark.parametrize("partial", [3, 30])
def test_missing_points_come_from_the_shape_model(partial, caplog):
    rng = np.random.default_rng(0)
    shapes = SHAPE + np.tensordot(rng.normal(size=(40, 2)), rng.normal(0, 4, (2, 20, 2)), 1)
    shapes = np.array([similarity.apply(pose(rng.normal(), 1.5, 9), each) for each in shapes])
    holed = shapes.copy()
    holed[np.arange(partial), rng.integers(20, size=partial)] = np.nan
    missing = np.isnan(holed)
    filled = fill_missing(holed)
    assert np.array_equal(filled[~missing], shapes[~missing])
    # The mean shape alone would be off by about 7.
    assert abs(filled - shapes)[missing].mean() < 0.7
    assert f"{partial} missing landmarks" in caplog.text


def test_a_point_that_no_face_has_is_named():
    shapes = np.array([SHAPE, SHAPE])
    shapes[:, 7] = np.nan
    with pytest.raises(FacespaceError, match="Landmark 7"):
        fill_missing(shapes)


def test_the_mask_is_feathered_within_a_rounded_outline():
    square = np.array([[50.0, 20], [250, 20], [250, 220], [50, 220], [150, 100], [np.nan, np.nan]])
    mask = face_mask(square, (300, 240))
    assert mask.shape == (240, 300) and mask.dtype == np.float32
    assert (mask[40:200, 70:230] == 1).all() and not mask[:, :46].any()
    assert mask[22, 52] == 0 and abs(np.diff(mask[120])).max() < 0.3
    assert set(np.unique(face_mask(square, (300, 240), feather=0))) == {0, 1}


def test_the_webmorph_mask_leaves_out_ears_neck_and_hair(data):
    points = np.loadtxt(data / "london/neutral_front/001_03.tem", skiprows=1, max_rows=189)
    x, y = points.round().astype(int).T
    values = face_mask(points, (1350, 1350))[y, x]
    assert (values[[0, 1, 55, 90]] == 1).all() and not values[[117, 122, 151, 183]].any()


def test_points_are_drawn_on_a_copy():
    image = np.zeros((20, 30), np.uint8)
    drawn = draw_points(image, np.array([[22.0, 5], [np.nan, np.nan], [1e12, 3]]))
    assert np.allclose(center_of_mass(drawn[..., 1]), (5, 22), atol=0.2)
    assert not image.any() and not drawn[10:].any()
