import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import facespace as fs
from facespace.imaging import similarity
from facespace.landmarks.masks import FEATHER, SHRINK, face_mask
from facespace.landmarks.regions import REGIONS
from facespace.landmarks.scheme import ibug_scheme, mesh_scheme, webmorph_scheme

SIZE = (240, 280)
# For each region, points of WebMorph's scheme that lie in it, and points that do not.
MARKS = {
    "face": ([0, 55, 174, 165], [117, 151, 183]),
    "head": ([0, 139, 110, 174], [183, 146]),
    "neck": ([(129, 183, 184)], [174, 0, 117]),
    "ears": ([(117, 110), (122, 113)], [165, 0, 183]),
    "eyes": ([0, 1, 18, 27], [73, 55, 165]),
    "brows": ([(73, 83), (80, 86)], [0, 1, 139]),
    "nose": ([53, 55], [0, 90]),
    "mouth": ([87, 93, 96], [55, 175]),
    "upper": ([0, 73], [55, 96, 151]),
    "lower": ([55, 96, 175], [0, 183]),
    "oval": ([0, 96, 73], [117, 151, 183]),
}


def shape_of(scheme, seed=None):
    shape = scheme.mean_shape - scheme.mean_shape.mean(axis=0)
    shape = shape * 50 / np.ptp(shape[scheme.eyes].mean(axis=1)[:, 0])
    if seed is not None:
        shape = shape + 2.5 * np.sin(
            shape[:, ::-1] / 25 + np.random.default_rng(seed).uniform(0, 6, 2)
        )
    return np.add(shape, (120, 130))


def picture(points, level=None, seed=0):
    noise = np.random.default_rng(seed).integers(60, 200, SIZE[::-1], np.uint8)
    return fs.Stimulus(
        "made.png", noise if level is None else 0 * noise + level, fs.Landmarks(points)
    )


def shown(points, region, **options):
    return (
        fs.mask(picture(points, 255), region=region, background="black", **options)[0].image / 255
    )


def under(image, points, marks):
    places = np.array([points[np.ravel(mark)].mean(axis=0) for mark in marks])
    return map_coordinates(image, places.T[::-1], order=1)


@pytest.mark.parametrize("region", REGIONS)
@pytest.mark.parametrize("degrees", [0, 30])
def test_a_region_holds_its_part_and_no_other(region, degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    points = (shape_of(webmorph_scheme()) - 125) @ [[cosine, sine], [-sine, cosine]] + 125
    inside, outside = MARKS[region]
    weights = shown(points, region)
    assert (
        under(weights, points, inside).min() > 0.95 and under(weights, points, outside).max() < 0.05
    )
    assert np.allclose(weights + shown(points, region, invert=True), 1, atol=1e-6)


@pytest.mark.parametrize("scheme", [mesh_scheme, ibug_scheme])
def test_the_parts_of_other_schemes_lie_in_order(scheme):
    points = shape_of(scheme())
    masks = [shown(points, region) for region in ("brows", "eyes", "nose", "mouth")]
    rows = [np.average(np.arange(SIZE[1]), weights=each.sum(axis=1)) for each in masks]
    assert (np.diff(rows) > 8).all() and under(masks[1], points, scheme().eyes).min() == 1
    assert all(abs(each[:, 1:] - each[:, :0:-1]).sum() < 0.15 * each.sum() for each in masks)
    with pytest.raises(fs.FacespaceError, match="do not mark the ears"):
        shown(points, "eyes,ears")


def test_regions_join_without_a_seam():
    points = shape_of(webmorph_scheme())
    face = face_mask(points, SIZE, shrink=SHRINK, feather=FEATHER)
    assert np.allclose(shown(points, "face"), face, atol=1e-6)
    assert abs(shown(points, ["upper", "Lower"]) - face).mean() < 1e-4
    assert under(shown(points, "face, ears,neck"), points, [110, 113, 128, 129]).min() == 1


@pytest.mark.parametrize("scheme", [webmorph_scheme, mesh_scheme])
def test_a_composite_has_the_top_of_one_face_and_the_bottom_of_the_other(scheme):
    first, second = picture(shape_of(scheme(), 1)), picture(shape_of(scheme(), 2) * 0.9 + 20, 250)
    composite = fs.morph(first, second, 2, region="lower")[1]
    eyes, mouth = scheme().eyes.ravel(), scheme().regions["mouth"]
    top = int(first.points[eyes, 1].mean())
    assert np.array_equal(composite.pixels[:top], first.pixels[:top])
    assert np.allclose(under(composite.image, composite.points, mouth), 250)
    assert similarity.misfit(composite.points[mouth], second.points[mouth]) < 1e-6


def test_a_morph_of_the_face_keeps_the_hair():
    first, second = (picture(shape_of(webmorph_scheme(), seed), seed=seed) for seed in (1, 2))
    frames = fs.morph(first, second, 3, region="face")
    far = face_mask(first.points, SIZE, shrink=-0.35, feather=0) == 0
    assert np.array_equal(frames[0].pixels, first.pixels)
    assert np.array_equal(frames[2].pixels[far], first.pixels[far])
    assert frames[2].steps[-1]["region"] == ["face"]
    rest = fs.morph(first, picture(second.points, 250), 2, region="face", invert=True)[1].pixels
    assert (rest[far] == 250).all() and np.array_equal(
        rest[110:160, 100:140], first.pixels[110:160, 100:140]
    )


@pytest.mark.parametrize("method", ["ratio", "difference"])
def test_a_transform_of_the_eyes_leaves_the_rest(method):
    scheme = webmorph_scheme()
    face = picture(shape_of(scheme))
    ends = picture(shape_of(scheme, 1), 100), picture(shape_of(scheme, 2), 160)
    whole = fs.transform(face, *ends)[0]
    part = fs.transform(face, *ends, region="eyes", color_method=method)[0]
    eyes = scheme.regions["left eye"] + scheme.regions["right eye"]
    assert np.allclose(part.points[eyes], whole.points[eyes])
    assert np.array_equal(part.points[87:], face.points[87:])
    rows = np.flatnonzero((part.pixels != face.pixels).any(axis=1))
    assert face.points[71:83, 1].min() < rows.min() and rows.max() < face.points[55, 1]
    assert 20 < (part.image - face.image)[shown(part.points, "eyes") == 1].mean() < 40
