"""One skin: on drawn heads whose skin is known pixel for pixel, and on London's photos."""

from functools import cache

import cv2
import numpy as np
import pytest

import facespace as fs
from facespace.landmarks.masks import convex_hull, face_outline, fill
from facespace.landmarks.scheme import webmorph_scheme
from facespace.landmarks.skin import skin_matte

PALE, TAN, DARK = (225, 180, 160), (170, 120, 90), (75, 48, 38)
SIZE = (220, 240)
MEAN = webmorph_scheme().mean_shape
POINTS = np.add((MEAN - MEAN[:2].mean(axis=0)) * 40 / np.ptp(MEAN[:2, 0]), (110, 90))
CHEEK, NECK, EAR = POINTS[165], POINTS[183:185].mean(axis=0), POINTS[[117, 110]].mean(axis=0)
CHEST, HAIR = np.add(NECK, (0, 35)), POINTS[[139, 151]].mean(axis=0)
SHIRT, WALL = (40, 225), (25, 120)


@cache
def head(tone, shirt=(60, 90, 160), wall=(200, 205, 200), seed=0):
    """A head with hair, ears, a neck and an open collar, and where its skin is."""
    random = np.random.default_rng(seed)
    hair, skin = np.zeros((2, *SIZE[::-1]), np.uint8)
    fill(hair, [convex_hull(POINTS[147:156])])
    collar = np.array(
        [
            POINTS[126],
            POINTS[132],
            np.add(NECK, (34, 15)),
            np.add(NECK, (0, 60)),
            np.add(NECK, (-34, 15)),
        ]
    )
    ears = [POINTS[[109, *range(115, 120), 111, 164]], POINTS[[112, *range(120, 125), 114, 167]]]
    fill(skin, [face_outline(POINTS), collar, *ears])
    image = np.full((*SIZE[::-1], 3), wall, float)
    image[int(NECK[1]) + 12 :] = shirt
    image[hair > 0] = random.normal(0, 14, ((hair > 0).sum(), 1)) + np.array([60, 45, 35])
    shade = np.where(np.arange(SIZE[1]) > POINTS[129, 1], 0.85, 1)[:, None, None]
    image[skin > 0] = (shade * tone * np.ones_like(image))[skin > 0]
    image = cv2.GaussianBlur(image, (0, 0), 0.6) + random.normal(0, 1, image.shape)
    points = POINTS + random.normal(0, 0.1, POINTS.shape)
    face = fs.Stimulus("head.png", image.clip(0, 255).astype(np.uint8), fs.Landmarks(points))
    return face, skin


def at(image, place):
    x, y = np.rint(place).astype(int).clip(1, np.subtract(image.shape[1::-1], 2))
    return np.asarray(image, float)[y - 1 : y + 2, x - 1 : x + 2].mean(axis=(0, 1))


@pytest.mark.parametrize("tone", [PALE, TAN, DARK])
@pytest.mark.parametrize("shirt", [(250, 250, 250), (128, 128, 128), (20, 20, 25), (170, 30, 40)])
def test_the_skin_is_found_whatever_its_tone_and_the_clothes(tone, shirt):
    face, skin = head(tone, shirt)
    matte, edge = skin_matte(face.image, face.points), np.ones((9, 9))
    assert matte[cv2.erode(skin, edge) > 0].mean() > 0.98
    assert matte[cv2.dilate(skin, edge) == 0].mean() < 0.004


def test_the_skin_is_found_on_a_tilted_head():
    face, skin = head(TAN)
    turn = cv2.getRotationMatrix2D((110, 110), 35, 0.8)
    image, skin = (cv2.warpAffine(each, turn, SIZE, borderMode=1) for each in (face.image, skin))
    matte = skin_matte(image, face.points @ turn[:, :2].T + turn[:, 2])
    assert abs(matte - skin / 255).mean() < 0.015


@pytest.mark.parametrize(("own", "other"), [(PALE, DARK), (DARK, PALE), (TAN, PALE)])
def test_a_color_transform_gives_all_skin_one_tone_and_tints_nothing_else(own, other):
    face = head(own, seed=1)[0]
    ends = head(own, (250, 250, 250))[0], head(other, (20, 90, 20), (90, 90, 140))[0]
    result = fs.transform(face, *ends, color=1)[0]
    assert result.steps[-1]["color_method"] == "ratio"
    for place in CHEEK, NECK, EAR, CHEST:
        assert np.allclose(at(result.image, place), at(ends[1].image, place), rtol=0.2)
    for place in SHIRT, WALL, HAIR:
        assert np.allclose(at(result.image, place), at(face.image, place), atol=0.5)


def test_a_caricature_of_color_takes_the_neck_along():
    result = fs.caricature(head(DARK)[0], head(PALE, seed=1)[0], color=-1)[0]
    assert np.allclose(at(result.image, CHEEK), PALE, atol=2)
    assert np.allclose(at(result.image, NECK), at(head(PALE)[0].image, NECK), rtol=0.12)


def test_the_difference_is_added_within_the_face_alone():
    face, ends = head(TAN)[0], (head(DARK, seed=1)[0], head(PALE, seed=2)[0])
    result = fs.transform(face, *ends, color=0.2, color_method="difference")[0]
    assert result.steps[-1]["color_method"] == "difference"
    assert np.allclose(at(result.image, CHEEK), TAN + 0.2 * np.subtract(PALE, DARK), atol=1.5)
    assert np.array_equal(at(result.image, NECK), at(face.image, NECK))


def test_a_morph_of_a_region_can_match_the_skin():
    pale, dark = head(PALE)[0], head(DARK, (250, 250, 250), seed=1)[0]
    whole = fs.morph(pale, dark, 2, region="face", match_skin=True)[1].image
    assert np.allclose(at(whole, NECK), at(dark.image, NECK), rtol=0.2)
    assert np.allclose(at(whole, SHIRT), at(pale.image, SHIRT), atol=0.5)
    half = fs.morph(pale, dark, 2, region="lower", match_skin=True)[1].image
    assert np.allclose(at(half, POINTS[174]), PALE, atol=4)


@cache
def model_of(*tones):
    faces = [
        head(tone, (40 * seed, 90, 250 - 50 * seed), seed=seed)[0]
        for seed, tone in enumerate(tones)
    ]
    images, points = [face.image for face in faces], [face.points for face in faces]
    return fs.appearance_model(fs.FaceSet.from_arrays(images, landmarks=points), mask="face")


def test_a_model_of_three_photos_rebuilds_one_skin_and_keeps_it_in_its_file(tmp_path):
    model, face = model_of(PALE, TAN, (200, 150, 125)), head(DARK)[0]
    scores = model.project(fs.FaceSet.from_arrays([face.image], landmarks=[face.points]))[0]
    rebuilt = model.reconstruct(scores)
    for place in NECK, EAR, CHEST:
        ratio = at(rebuilt, place).sum() / at(rebuilt, CHEEK).sum()
        assert ratio == pytest.approx(at(face.image, place).sum() / sum(DARK), rel=0.1)
    for place in SHIRT, WALL:
        assert np.allclose(at(rebuilt, place), at(model.mean_image, place), atol=0.5)
    fs.save(model, tmp_path / "model")
    assert np.array_equal(fs.load_model(tmp_path / "model").reconstruct(scores), rebuilt)
    scores[: model.shape.components] = 0
    drawn = model.drawn_appearance.reconstruct(scores[model.shape.components :])
    assert np.allclose(drawn.reshape(rebuilt.shape), model.reconstruct(scores), atol=0.01)


def test_random_faces_have_tones_among_the_real_ones():
    model = model_of(PALE, TAN, DARK, (200, 150, 125))

    def reds(**options):
        return [at(face.image, CHEEK)[0] for face in fs.synthesize(model, 30, **options)]

    assert DARK[0] - 2 < min(reds()) < 110 and 210 < max(reds()) < PALE[0] + 2
    assert max(reds(normal=True)) > 255


def test_held_out_london_faces_are_rebuilt_with_their_own_neck(data):
    faces = fs.load(data / "london/neutral_front", color=True, size=(156, 192))

    def levels(image, points):
        necks = [0.7 * points[side] + 0.3 * points[129] for side in (183, 184)]
        return [np.mean([at(image, x) for x in part]) for part in (necks, points[[165, 168]])]

    own = np.array(list(map(levels, faces.images, faces.landmarks)))
    held_out = own[:, 1].argsort()[[0, 1, 2, 3, 4, -5, -4, -3, -2, -1]]
    model = fs.appearance_model(faces[np.setdiff1d(np.arange(len(faces)), held_out)])
    scores = model.project(faces[held_out])
    shapes = model.reconstruct_landmarks(scores)
    rebuilt = np.array(list(map(levels, model.reconstruct(scores), shapes)))
    errors = np.divide(*rebuilt.T) / np.divide(*own[held_out].T) - 1
    assert abs(errors).max() < 0.3, errors
